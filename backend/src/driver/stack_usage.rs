//! The report of `-stack-usage-file`, in the format of GCC's `.su` files.

use mcc_ir::metadata::{AttachmentKind, Field};
use mcc_ir::{GlobalId, Module};

use crate::object::Definition;
use crate::{Options, SideFile};

/// Returns a line for each function among `definitions`, if `options` ask for the report.
pub fn create_report(
    module: &Module<'_>,
    options: &Options,
    definitions: &[(GlobalId, Definition)],
) -> Option<SideFile> {
    let path = options.stack_usage_file.clone()?;
    let mut bytes = Vec::new();
    for (id, definition) in definitions {
        let Definition::Function(function) = definition else { continue };
        let qualifier = if function.code.is_frame_dynamic { "dynamic" } else { "static" };
        let usage = format!("\t{}\t{qualifier}\n", function.code.frame_bytes);
        bytes.extend([&format_location(module, *id)[..], b":", &module[*id].name, usage.as_bytes()].concat());
    }
    Some(SideFile { path, bytes })
}

/// Returns the file and line of `function`, or without debug information the name of the module's source file.
fn format_location(module: &Module<'_>, function: GlobalId) -> Vec<u8> {
    if let Some(subprogram) = module[function].get_attachment(AttachmentKind::DBG)
        && let Some((_, file)) = module.get_scope_file(subprogram)
    {
        return [file, format!(":{}", module.node(subprogram).get_number(Field::Line)).as_bytes()].concat();
    }
    module.source_filename.as_deref().unwrap_or_default().to_vec()
}
