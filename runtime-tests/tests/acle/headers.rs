//! The functions that clang's ACLE headers declare.

use std::collections::HashSet;

/// A function or macro of a header.
#[derive(Clone, Debug)]
pub struct Prototype {
    pub name: String,
    pub result: String,
    /// The type of each parameter; empty where a macro does not say, which is for addresses and immediates.
    pub parameters: Vec<String>,
}

/// `result name(type a, type b)`, where the parameters have names if `named`.
fn declaration(text: &str, named: bool) -> Option<Prototype> {
    let (head, rest) = text.split_once('(')?;
    let (result, name) = head.trim().rsplit_once(' ')?;
    let parameters = rest.split_once(')')?.0.split(',').map(str::trim).filter(|&it| it != "void" && !it.is_empty());
    let parameters = parameters.map(|it| if named { it.rsplit_once(' ').map_or(it, |pair| pair.0) } else { it });
    Some(Prototype { name: name.into(), result: result.into(), parameters: parameters.map(String::from).collect() })
}

/// A macro, which copies each parameter `__pN` that has a type into a variable, and has its result in `__ret`.
fn macro_definition<'a>(first: &str, body: impl Iterator<Item = &'a str> + Clone) -> Option<Prototype> {
    let (name, rest) = first.strip_prefix("#define ")?.split_once('(')?;
    let type_where = |declares: &dyn Fn(&str) -> bool| {
        let mut declarations = body.clone().filter_map(|line| line.trim().split_once(' '));
        declarations.find(|(ty, rest)| ty.ends_with("_t") && declares(rest)).map(|(ty, _)| ty.to_owned())
    };
    let parameters = rest.split_once(')')?.0.split(", ");
    let parameters = parameters.map(|it| type_where(&|rest| rest.contains(&format!("= {it};"))).unwrap_or_default());
    let result = type_where(&|rest| rest.starts_with("__ret")).unwrap_or("void".into());
    Some(Prototype { name: name.into(), result, parameters: parameters.collect() })
}

/// What `arm_neon.h` or `arm_fp16.h` declares, without the repeats for big-endian targets.
pub fn neon(header: &str) -> Vec<Prototype> {
    let lines: Vec<&str> = header.lines().collect();
    let mut seen = HashSet::new();
    let prototypes = lines.iter().enumerate().filter_map(|(index, line)| match line.strip_prefix("__ai ") {
        Some(rest) => declaration(rest.split_once("))) ")?.1, true),
        None => macro_definition(line, lines[index + 1..].iter().copied().take_while(|line| line.ends_with('\\'))),
    });
    prototypes.filter(|it| it.name.starts_with('v') && seen.insert(it.name.clone())).collect()
}

/// What `arm_sve.h` declares under names that are not overloaded.
pub fn sve(header: &str) -> Vec<Prototype> {
    let pairs = header.lines().zip(header.lines().skip(1));
    pairs
        .filter(|(first, _)| first.starts_with("__ai __attr"))
        .filter_map(|(_, line)| declaration(line, false))
        .collect()
}
