//! Prints IR in the textual language of LLVM 22. Only what that cannot express is printed as LLVM 23 spells it.
//!
//! Values are named `%v` and blocks `b` with their ids, so that a dump after one pass can be compared with the next.
//! Functions are printed independently, on any thread; [`numbering`] then numbers the metadata and the attribute groups that
//! they refer to.

mod attributes;
mod call;
mod constant;
mod function;
mod global;
mod instruction;
mod intrinsic;
mod metadata;
mod numbering;

use std::fmt;
use std::io::Write;

use rustc_hash::FxHashSet;

use self::function::{FunctionPrinter, create_location_nodes};
use self::numbering::Numbering;
use crate::metadata::Metadata;
use crate::syntax::list;
use crate::{Function, GlobalId, GlobalKind, Linkage, Module, Result};

/// The text of a function's definition, whose references to metadata and attribute groups are not yet numbered.
#[derive(Debug)]
pub struct PrintedFunction(String);

impl PrintedFunction {
    /// Returns the text by itself, for people to read. It does not define what it refers to.
    pub fn to_text(&self) -> String {
        let mut text = Vec::new();
        Numbering::default().append(&self.0, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    }
}

/// Prints the definition of a function.
pub fn print_function(module: &Module<'_>, function: &Function) -> PrintedFunction {
    let printer = FunctionPrinter { module, function, location_nodes: &create_location_nodes(module, function) };
    PrintedFunction(fmt::from_fn(|f| printer.definition(f)).to_string())
}

/// Prints a whole module. `bodies` holds each defined function, in the order of their ids. This decodes the initializers and
/// the metadata, which is the only way that it can fail.
pub fn print_module(module: &Module<'_>, bodies: impl IntoIterator<Item = PrintedFunction>) -> Result<Vec<u8>> {
    print_live_definitions(module, bodies, |_| true)
}

/// As [`print_module`], but omits the definitions for which `is_live` returns `false`. `bodies` has only the live ones.
pub fn print_live_definitions(
    module: &Module<'_>,
    bodies: impl IntoIterator<Item = PrintedFunction>,
    is_live: impl Fn(GlobalId) -> bool,
) -> Result<Vec<u8>> {
    let is_dropped = |id: GlobalId| module[id].definition.is_some() && !is_live(id);
    let (mut numbering, mut out) = (Numbering::default(), Vec::new());
    numbering.append(&fmt::from_fn(|f| global::print_heading(module, f)).to_string(), &mut out);
    let mut late: Vec<GlobalId> = (module.globals.len()..module.global_count()).map(GlobalId::new).collect();
    late.retain(|&id| !module[id].name.starts_with(b"llvm."));
    late.sort_unstable_by_key(|&id| &module[id].name);
    let mut bodies = bodies.into_iter();
    for id in module.globals.indices().chain(late) {
        let text = match &module[id].kind {
            _ if is_dropped(id) && module[id].linkage != Linkage::AvailableExternally => continue,
            _ if is_dropped(id) => global::print_as_external(module, id),
            GlobalKind::Function(_) if module[id].definition.is_some() => {
                bodies.next().expect("each defined function has a body").0
            }
            // LLVM declares an intrinsic at its first call, and these may have old signatures.
            GlobalKind::Function(header) if header.builtin.is_some() => continue,
            GlobalKind::BlockAddress(_) => continue,
            _ => global::print_declaration(module, id)?,
        };
        numbering.append(&text, &mut out);
    }
    out.push(b'\n');
    for (number, &set) in numbering.groups().iter().enumerate() {
        let _ = writeln!(out, "attributes #{number} = {{ {}}}", attributes::group_contents(module, set));
    }
    for named in &module.named_metadata {
        let nodes = list(named.nodes.iter().map(|&node| metadata::node_reference(node)));
        numbering.append(&format!("{} = !{{{nodes}}}\n", metadata::metadata_name(&named.name)), &mut out);
    }
    let mut declared = FxHashSet::default();
    for number in 0.. {
        let Some(&id) = numbering.nodes().get(number) else { break };
        // Metadata does not keep a global alive, but needs a declaration of it.
        for named in module.node(id).operands().filter_map(Metadata::global) {
            if is_dropped(named) && module[named].linkage != Linkage::AvailableExternally && declared.insert(named) {
                let _ = writeln!(out, "{} = external global i8", module[named].display_name());
            }
        }
        numbering.append(&format!("!{number} = {}\n", metadata::node_contents(module, module.node(id))), &mut out);
    }
    module.check_decoded_metadata().map(|()| out)
}
