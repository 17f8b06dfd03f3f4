//! The heading of a module, and the declarations of its globals.

use std::fmt::{self, Display};

use super::attributes::{group_reference, parameter_attributes};
use super::constant::{aliasee, constant, typed_constant};
use super::metadata::attachment;
use crate::syntax::{list, quoted, symbol};
use crate::types::ellipsis;
use crate::{
    Compound, Constant, Convention, FunctionHeader, Global, GlobalFlags, GlobalId, GlobalKind, Linkage, Module, Result,
    TlsModel, Value, Visibility,
};

/// The layout that a module without one is read with.
const DEFAULT_LAYOUT: &[u8] =
    b"e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32";

/// Prints all that precedes the globals.
pub(super) fn print_heading(module: &Module<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if let Some(name) = &module.source_filename {
        writeln!(f, "source_filename = {}", quoted(name))?;
    }
    writeln!(
        f,
        "target datalayout = {}",
        quoted(module.data_layout.as_ref().map_or(DEFAULT_LAYOUT, |layout| &layout.0))
    )?;
    if let Some((triple, _)) = &module.triple {
        writeln!(f, "target triple = {}", quoted(triple))?;
    }
    for assembly in &module.assembly {
        let target = &module[assembly.target].strings;
        let properties =
            list(target.iter().map(|(key, value)| format!("{}: {}", key.replace('-', "_"), quoted(value.as_bytes()))));
        let properties = if target.is_empty() { String::new() } else { format!("({properties})") };
        writeln!(f, "module asm{properties} {}", quoted(&assembly.text))?;
    }
    writeln!(f)?;
    for &ty in &module.named_types {
        write!(f, "{} = type ", module.types.display(ty))?;
        match module.types.compound(ty) {
            Some(Compound::Struct { fields, packed, .. }) => module.types.print_fields(fields, *packed, f)?,
            _ => f.write_str("opaque")?,
        }
        writeln!(f)?;
    }
    module
        .comdats
        .iter()
        .try_for_each(|comdat| writeln!(f, "{} = comdat {}", symbol('$', &comdat.name), comdat.kind.keyword()))
}

/// Prints any global but a defined function.
pub(super) fn print_declaration(module: &Module<'_>, id: GlobalId) -> Result<String> {
    let global = &module[id];
    let initializer = global.definition.map(|_| module.read_initializer(id)).transpose()?;
    Ok(print_without_body(module, global, initializer.as_ref()))
}

/// Prints an external declaration in place of the definition `id`.
pub(super) fn print_as_external(module: &Module<'_>, id: GlobalId) -> String {
    let mut global =
        Global { linkage: Linkage::External, definition: None, attachments: <_>::default(), ..module[id].clone() };
    global.function_mut().into_iter().for_each(|header| header.personality = None);
    print_without_body(module, &global, None)
}

fn print_without_body(module: &Module<'_>, global: &Global<'_>, initializer: Option<&Constant>) -> String {
    let text = fmt::from_fn(|f| match global.function() {
        Some(header) => print_function_header(module, global, &[], header, f),
        None => print_variable(module, global, initializer, f),
    });
    format!("{text}\n")
}

/// Formats `keyword` if `is_present` is `true`.
fn optional(is_present: bool, keyword: &str) -> &str {
    if is_present { keyword } else { "" }
}

/// Prints the linkage, preemption, visibility and storage class of a global, each followed by a space.
fn print_linkage(global: &Global<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    if global.linkage != Linkage::External || global.definition.is_none() && global.function().is_none() {
        write!(f, "{} ", global.linkage.keyword())?;
    }
    f.write_str(optional(global.dso_local && !global.linkage.is_local(), "dso_local "))?;
    if global.visibility != Visibility::Default {
        write!(f, "{} ", global.visibility.keyword())?;
    }
    f.write_str(optional(global.flags.contains(GlobalFlags::DLLIMPORT), "dllimport "))?;
    f.write_str(optional(global.flags.contains(GlobalFlags::DLLEXPORT), "dllexport "))
}

/// Formats `unnamed_addr` and the address space, each after a space.
fn address_properties(global: &Global<'_>, default_address_space: u32) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str(optional(global.unnamed_addr, " unnamed_addr"))?;
        f.write_str(optional(global.flags.contains(GlobalFlags::LOCAL_UNNAMED_ADDR), " local_unnamed_addr"))?;
        let address_space = global.pointer_type.address_space();
        if address_space == default_address_space { Ok(()) } else { write!(f, " addrspace({address_space})") }
    })
}

/// Prints the section, partition, comdat and alignment of a global, each after `separator`.
fn print_placement(
    module: &Module<'_>,
    global: &Global<'_>,
    separator: &str,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let strings = [
        ("section", global.section.as_deref()),
        ("partition", global.partition.as_deref()),
        ("code_model", global.code_model.as_deref()),
    ];
    for (keyword, string) in strings {
        string.map_or(Ok(()), |string| write!(f, "{separator}{keyword} {}", quoted(string)))?;
    }
    if let Some(comdat) = global.comdat {
        write!(f, "{separator}comdat({})", symbol('$', &module.comdats[comdat].name))?;
    }
    global.align.map_or(Ok(()), |align| write!(f, "{separator}align {}", align.bytes()))
}

fn print_variable(
    module: &Module<'_>,
    global: &Global<'_>,
    initializer: Option<&Constant>,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    write!(f, "{} = ", global.display_name())?;
    let is_variable = matches!(global.kind, GlobalKind::Variable { .. });
    let keywords = fmt::from_fn(|f| {
        print_linkage(global, f)?;
        match global.thread_local {
            Some(TlsModel::GeneralDynamic) => f.write_str("thread_local")?,
            Some(model) => write!(f, "thread_local({})", model.keyword())?,
            None => {}
        }
        // An alias has the address space of its aliasee.
        address_properties(global, if is_variable { 0 } else { global.pointer_type.address_space() }).fmt(f)?;
        f.write_str(optional(global.flags.contains(GlobalFlags::EXTERNALLY_INITIALIZED), " externally_initialized"))?;
        f.write_str(match global.kind {
            GlobalKind::Variable { constant: true } => " constant",
            GlobalKind::Variable { constant: false } => " global",
            GlobalKind::IFunc => " ifunc",
            _ => " alias",
        })
    });
    keywords.to_string().split_whitespace().try_for_each(|keyword| write!(f, "{keyword} "))?;
    module.types.display(global.value_type).fmt(f)?;
    match initializer {
        Some(initializer) if is_variable => write!(f, " {}", constant(module, global.value_type, initializer))?,
        Some(target) => write!(f, ", {}", aliasee(module, global.pointer_type, target))?,
        None => {}
    }
    print_placement(module, global, ", ", f)?;
    let mut sanitizers = GlobalFlags::SANITIZER_KEYWORDS.iter().filter(|entry| global.flags.contains(entry.0));
    sanitizers.try_for_each(|entry| write!(f, ", {}", entry.1))?;
    global.attachments().iter().try_for_each(|&it| write!(f, ", {}", attachment(module, it)))?;
    group_reference(global.variable_attributes).fmt(f)
}

/// Prints a function from `define` or `declare` up to any body. A definition has `arguments`.
pub(super) fn print_function_header(
    module: &Module<'_>,
    global: &Global<'_>,
    arguments: &[Value],
    personality_owner: &FunctionHeader,
    f: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let (types, signature) = (&module.types, module.types.signature(global.value_type));
    let header = global.function().expect("the global is a function");
    let attachments =
        fmt::from_fn(|f| global.attachments().iter().try_for_each(|&it| write!(f, " {}", attachment(module, it))));
    if global.definition.is_some() {
        f.write_str("define ")?
    } else {
        write!(f, "declare{attachments} ")?
    }
    print_linkage(global, f)?;
    if header.convention != Convention::C {
        write!(f, "{} ", header.convention)?;
    }
    let params = list(header.params.iter().enumerate().map(|(index, param)| {
        let name = arguments.get(index).map(|argument| format!("%v{}", argument.index())).unwrap_or_default();
        format!("{} {}{name}", types.display(param.ty), parameter_attributes(module, param.attributes.set))
            .trim_end()
            .to_owned()
    }));
    let result_attributes = parameter_attributes(module, header.result.set);
    write!(
        f,
        "{result_attributes}{} {}({params}{})",
        types.display(signature.result),
        global.display_name(),
        ellipsis(signature)
    )?;
    write!(
        f,
        "{}{}",
        address_properties(global, types.data_layout().program_address_space),
        group_reference(header.attributes)
    )?;
    print_placement(module, global, " ", f)?;
    if let Some(align) = header.preferred_align {
        write!(f, " prefalign({})", align.bytes())?;
    }
    if let Some(collector) = &header.collector {
        write!(f, " gc {}", quoted(collector))?;
    }
    for (keyword, data) in
        [("prefix", &header.prefix), ("prologue", &header.prologue), ("personality", &personality_owner.personality)]
    {
        data.as_ref().map_or(Ok(()), |data| write!(f, " {keyword} {}", typed_constant(module, data.0, &data.1)))?;
    }
    if global.definition.is_some() { attachments.fmt(f) } else { Ok(()) }
}
