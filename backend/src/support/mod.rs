//! What mcc does with each attribute, module flag, named metadata list and attachment that LLVM 23 knows.
//!
//! The [`table`] lists each as honored, irrelevant or refused, and the checks here enforce the refusals. A name that is
//! not listed means nothing to LLVM's code generator either: front ends use such names for their own passes.

pub(crate) mod table;

use mcc_ir::metadata::{Attachment, Metadata};
use mcc_ir::{AttributeSet, Error, Function, Module, Result, Value};

use self::table::Treatment;

fn find_treatment(rows: &[(&[&str], Treatment)], name: &[u8]) -> Option<Treatment> {
    rows.iter().find(|row| row.0.iter().any(|listed| listed.as_bytes() == name)).map(|row| row.1)
}

/// Returns `true` if `rows` refuse `name` when it has `value`.
fn is_refused(rows: &[(&[&str], Treatment)], name: &[u8], value: &str) -> bool {
    match find_treatment(rows, name) {
        Some(Treatment::Refused) => true,
        Some(Treatment::RefusedUnless(values)) => !values.contains(&value),
        _ => false,
    }
}

/// Checks the flags and the named metadata of a module.
pub fn check_module(module: &Module<'_>) -> Result<()> {
    for flag in module.named_metadata("llvm.module.flags").map(|id| module.node(id)) {
        let name = flag.operand(1).string().unwrap_or_default();
        let value = match flag.operand(2) {
            Metadata::String(string) => String::from_utf8_lossy(string).into_owned(),
            other => other.number().map(|number| number.to_string()).unwrap_or_default(),
        };
        if is_refused(table::MODULE_FLAGS, name, &value) {
            let name = name.escape_ascii();
            return Err(Error::new(
                flag.position,
                format!("the module flag \"{name}\" is not supported with the value {value:?}"),
            ));
        }
    }
    match module.named_metadata.iter().find(|list| is_refused(table::NAMED_METADATA, &list.name, "")) {
        Some(list) => {
            Err(Error::new(list.position, format!("the metadata `!{}` is not supported", list.name.escape_ascii())))
        }
        None => Ok(()),
    }
}

/// Checks the attributes of a function that is defined. An error is a message.
pub fn check_attributes(attributes: &AttributeSet) -> Result<(), String> {
    if let Some((kind, _)) =
        attributes.keywords.iter().find(|entry| table::classify_keyword(entry.0) == Treatment::Refused)
    {
        return Err(format!("the attribute {} is not supported", kind.keyword()));
    }
    match attributes.strings.iter().find(|(key, value)| is_refused(table::STRING_ATTRIBUTES, key.as_bytes(), value)) {
        Some((key, value)) => Err(format!("the attribute {key:?}={value:?} is not supported")),
        None => Ok(()),
    }
}

/// Checks the garbage collector of a function, the attachments of it and its instructions, and the attributes of its
/// calls.
pub fn check_function(module: &Module<'_>, function: &Function) -> Result<()> {
    let global = &module[function.id];
    if let Some(collector) =
        module.header(function.id).collector.as_ref().filter(|name| is_refused(table::COLLECTORS, name, ""))
    {
        return Err(Error::new(
            global.position,
            format!("the garbage collector \"{}\" is not supported", collector.escape_ascii()),
        ));
    }
    let instructions = || function.blocks().flat_map(|block| function.insts(block));
    let is_unsupported = |attachment: &&Attachment| table::REFUSED_ATTACHMENTS.contains(&attachment.kind);
    if let Some(attachment) = function.all_attachments().iter().chain(global.attachments()).find(is_unsupported) {
        let has_it = |&inst: &Value| function.attachments(function.origin(inst).attachments).contains(attachment);
        let position = instructions().find(has_it).map_or(global.position, |inst| function.origin(inst).position);
        let name = module.get_attachment_name(attachment.kind).escape_ascii();
        return Err(Error::new(position, format!("the attachment `!{name}` is not supported")));
    }
    for call in instructions().take_while(|_| !function.bundles.is_empty()).filter(|&inst| function.op(inst).is_call())
    {
        let attributes = &module[function.call_site(call).attributes];
        if function.call_bundles(call).iter().any(|bundle| *bundle.tag == *b"deopt")
            && let Some(key) = table::REFUSED_WITH_DEOPT.iter().find(|key| attributes.string(key).is_some())
        {
            let message = format!("the attribute {key:?} is not supported on a call with a \"deopt\" bundle");
            return Err(Error::new(function.origin(call).position, message));
        }
    }
    Ok(())
}
