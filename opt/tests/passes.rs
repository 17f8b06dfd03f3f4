//! Runs each file of `passes/`. Its first line names the passes, or `default`. Comments above each function say what
//! must come out:
//!
//! - `; has: a | b | c`: lines with these texts, in this order;
//! - `; lacks: a | b`: no line with any of these texts.

mod support;

use std::fs;
use std::path::Path;

use mcc_opt::{Optimizer, Pipeline};

fn faults(expectations: &str, printed: &str) -> Vec<String> {
    let lists = |key: &'static str| {
        expectations.lines().filter_map(move |line| line.strip_prefix(key)).map(|list| list.split(" | "))
    };
    let body = || printed.lines().skip_while(|line| !line.starts_with("define")).skip(1);
    assert!(lists("; has: ").chain(lists("; lacks: ")).next().is_some(), "nothing is expected of\n{printed}");
    let missing = lists("; has: ").filter_map(|mut list| {
        let mut lines = body();
        list.find(|text| !lines.any(|line| line.contains(text)))
            .map(|text| format!("`{text}` is missing from\n{printed}"))
    });
    let present = lists("; lacks: ").flatten().filter(|text| body().any(|line| line.contains(text)));
    missing.chain(present.map(|text| format!("`{text}` is in\n{printed}"))).collect()
}

/// The comment lines that look like directives but that no check reads: misspelt, misplaced or after the last function.
fn find_unread_directives(text: &str) -> Vec<&str> {
    let last_definition = text.rfind("\ndefine ").expect("the file defines a function");
    let is_directive = |line: &&str| {
        let name = line.trim_start().strip_prefix(';').and_then(|comment| comment.split_once(':'));
        name.is_some_and(|(name, _)| name.trim().chars().all(|c| c.is_ascii_alphabetic() || c == '-'))
    };
    let is_read = |line: &&str| line.starts_with("; has: ") || line.starts_with("; lacks: ");
    let unknown = text[..last_definition].lines().skip(1).filter(|line| !is_read(line));
    unknown.chain(text[last_definition..].lines()).filter(is_directive).collect()
}

#[test]
fn unread_directives_are_found() {
    let text = "; passes: licm\n; Two words: prose.\n; has: a\n; lack: b\n;has: c\ndefine void @f()\n; has: d\n";
    assert_eq!(find_unread_directives(text), ["; lack: b", ";has: c", "; has: d"]);
}

#[test]
fn passes_do_what_their_files_expect() {
    let mut all = Vec::new();
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/passes")).unwrap() {
        let path = entry.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        all.extend(
            find_unread_directives(&text).iter().map(|line| format!("{}: `{line}` is not read", path.display())),
        );
        let pipeline = match text.lines().next().unwrap().strip_prefix("; passes: ").unwrap() {
            "default" => Pipeline::CodeGeneration,
            names => Pipeline::Passes(names.split(',').map(|name| name.parse().unwrap()).collect()),
        };
        let module = mcc_reader::read_module(text.as_bytes()).unwrap();
        let mut optimizer = Optimizer::new(&module);
        for (mut function, expectations) in support::bodies(&module).into_iter().zip(text.split("\ndefine ")) {
            support::optimize(&mut optimizer, &module, &mut function, &pipeline).unwrap();
            let faults = faults(expectations, &support::print(&module, &function));
            all.extend(faults.iter().map(|fault| format!("{}: {fault}", path.display())));
        }
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}
