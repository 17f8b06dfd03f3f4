//! What follows from knowing every use of a global with local linkage.

use mcc_ir::{GlobalFlags, GlobalId, GlobalKind, Module};
use oxc_index::IndexVec;

use super::read_queue::{Contents, PreparedDefinition};
use super::references::{ConstantArguments, UseKind};
use crate::analysis::globals::{GlobalFacts, VariableFacts, is_interposable};

/// All the uses of one global.
#[derive(Clone, Default, Debug)]
pub(super) struct GlobalUses {
    pub(super) call_count: u32,
    is_written: bool,
    /// Whether code that the optimizer does not see may use it.
    pub(super) escapes: bool,
    /// The arguments on which all its calls agree.
    pub(super) constant_arguments: Option<ConstantArguments>,
}

pub(super) type Definitions = IndexVec<GlobalId, Option<PreparedDefinition>>;

pub(super) fn collect_uses(module: &Module<'_>, definitions: &Definitions) -> IndexVec<GlobalId, GlobalUses> {
    // Code finds what is in a named section through the section's bounds.
    let is_visible = |global: &mcc_ir::Global<'_>| {
        !global.linkage.is_local() || global.section.is_some() && global.function().is_none()
    };
    let mut all: IndexVec<GlobalId, GlobalUses> = module
        .globals
        .iter()
        .map(|global| GlobalUses { escapes: is_visible(global), ..GlobalUses::default() })
        .collect();
    for references in definitions.iter().flatten().map(|definition| &definition.references) {
        for &(id, kind) in &references.uses {
            let Some(uses) = all.get_mut(id) else { continue };
            match kind {
                UseKind::Call => uses.call_count += 1,
                UseKind::Load => uses.escapes |= module[id].function().is_some(),
                UseKind::Store => uses.is_written = true,
                UseKind::Escape => uses.escapes = true,
            }
        }
        for (callee, arguments) in &references.local_calls {
            let Some(uses) = all.get_mut(*callee) else { continue };
            let agreed = uses.constant_arguments.get_or_insert_with(|| arguments.clone());
            agreed.iter_mut().zip(arguments).filter(|pair| *pair.0 != *pair.1).for_each(|pair| *pair.0 = None);
        }
    }
    all
}

/// Finds the variables that never change or never escape.
pub(super) fn analyze_variables(
    module: &Module<'_>,
    definitions: &Definitions,
    uses: &IndexVec<GlobalId, GlobalUses>,
) -> GlobalFacts {
    let analyze = |(id, definition): (GlobalId, &Option<PreparedDefinition>)| {
        let (GlobalKind::Variable { constant }, Some(PreparedDefinition { contents: Contents::Value(value), .. })) =
            (&module[id].kind, definition)
        else {
            return VariableFacts::default();
        };
        let is_definitive = !is_interposable(module, id)
            && !module[id].flags.contains(GlobalFlags::EXTERNALLY_INITIALIZED)
            && module[id].linkage != mcc_ir::Linkage::Appending;
        let is_unescaped = is_definitive && !uses[id].escapes;
        let never_changes = is_definitive && *constant || is_unescaped && !uses[id].is_written;
        VariableFacts { contents: never_changes.then(|| value.clone()), is_unescaped }
    };
    GlobalFacts { variables: definitions.iter_enumerated().map(analyze).collect() }
}
