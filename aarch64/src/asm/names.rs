//! The names of a module's globals in assembly and in the symbol table.

use mcc_ir::{GlobalId, GlobalKind, Linkage, Module, Name};

use super::cursor::is_name_byte;

/// Returns `name` without the leading byte by which front ends turn off mangling, which ELF does not have.
pub fn strip_escape(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\x01").unwrap_or(name)
}

/// Returns `true` if `name` needs no quotes and cannot equal a generated name, since those all contain a `$`.
pub fn is_plain_name(name: &[u8]) -> bool {
    !name.is_empty() && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.')
}

/// Returns `true` if the symbol of the global `id` is hidden from the linker, and so starts with `.L` in assembly.
pub fn is_temporary(module: &Module<'_>, id: GlobalId) -> bool {
    match module[id].kind {
        GlobalKind::BlockAddress(_) => true,
        GlobalKind::IFunc => false,
        _ => module[id].linkage == Linkage::Private,
    }
}

/// Returns the name of the symbol of the global `id`. That of a temporary lacks its `.L`.
pub fn get_symbol_name<'a>(module: &'a Module<'a>, id: GlobalId) -> Name<'a> {
    let global = &module[id];
    let name = strip_escape(&global.name);
    match global.kind {
        GlobalKind::BlockAddress(function) => {
            format!("block${}${}", function.index(), name.escape_ascii()).into_bytes().into()
        }
        _ if global.numbered => [b"__unnamed_", name].concat().into(),
        _ if global.linkage == Linkage::Private && !is_plain_name(name) => {
            format!("private${}", id.index()).into_bytes().into()
        }
        _ => name.into(),
    }
}

/// Returns the name by which assembly refers to the global `id`, without quotes.
pub fn get_assembly_name(module: &Module<'_>, id: GlobalId) -> Vec<u8> {
    let prefix: &[u8] = if is_temporary(module, id) { b".L" } else { b"" };
    [prefix, &get_symbol_name(module, id)].concat()
}

/// Appends `name` to `out`, in quotes if an assembler requires them.
pub fn write_name(out: &mut Vec<u8>, name: &[u8]) {
    let is_generated = name.starts_with(b".L") && name.iter().all(|&byte| byte.is_ascii() && is_name_byte(byte));
    if is_generated || is_plain_name(name) && !name[0].is_ascii_digit() {
        return out.extend(name);
    }
    out.push(b'"');
    for &byte in name {
        out.extend(matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]));
    }
    out.push(b'"');
}

/// Returns the global that hand-written assembly means by `name`. A private one has `.L` before its name.
pub fn find_global(module: &Module<'_>, name: &[u8]) -> Option<GlobalId> {
    let is_private = |&global: &GlobalId| module[global].linkage == Linkage::Private;
    let private = || name.strip_prefix(b".L").and_then(|name| module.find(name)).filter(is_private);
    module.find(name).or_else(private).or_else(|| module.find(&[b"\x01", name].concat()))
}
