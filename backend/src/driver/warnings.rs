//! The checks that warn: forbidden calls, large frames, `.warning` directives, and unknown processors and features.

use mcc_aarch64::asm::Assembly;
use mcc_aarch64::features::Subtarget;
use mcc_ir::{AttributeSetId, Block, Error, Function, GlobalId, Module, Result, SourceOffset};
use rustc_hash::FxHashSet;

use super::demangle::demangle;
use crate::{Options, WarningGroup};

/// A warning, before the `-W` flags are applied to it.
#[derive(Debug)]
pub struct Warning {
    pub group: WarningGroup,
    /// `None` for a warning about the options.
    pub position: Option<SourceOffset>,
    pub message: String,
}

const ERROR_ATTRIBUTE: &str = "dontcall-error";
const WARNING_ATTRIBUTE: &str = "dontcall-warn";

/// Returns the messages of the `.warning` directives of `assembly`, which is at `position`.
pub fn list_assembly_warnings(assembly: &Assembly, position: SourceOffset) -> impl Iterator<Item = Warning> {
    let messages = assembly.warnings.iter().cloned();
    messages.map(move |message| Warning { group: WarningGroup::InlineAsm, position: Some(position), message })
}

/// Returns `true` if any function of `module` must not be called.
pub fn has_forbidden_functions(module: &Module<'_>) -> bool {
    (0..module.attribute_set_count())
        .map(|index| &module[AttributeSetId::new(index)])
        .any(|set| set.string(ERROR_ATTRIBUTE).or(set.string(WARNING_ATTRIBUTE)).is_some())
}

/// Reports the calls in `blocks` of functions that have `"dontcall-error"` or `"dontcall-warn"`.
pub fn check_calls(
    module: &Module<'_>,
    function: &Function,
    blocks: &[Block],
    warnings: &mut Vec<Warning>,
) -> Result<()> {
    for call in blocks.iter().flat_map(|&block| function.insts(block)).filter(|&inst| function.op(inst).is_call()) {
        let Some((callee, 0)) = function.as_global(function.operands(call)[0]) else { continue };
        if module[callee].function().is_none() {
            continue;
        }
        let describe = |attribute, kind| {
            let note = module.attributes(callee).string(attribute)?;
            let name = demangle(&module[callee].name);
            let separator = if note.is_empty() { "" } else { ": " };
            Some(format!("call to '{name}' declared with '{kind}' attribute{separator}{note}"))
        };
        let position = function.origin(call).position;
        if let Some(message) = describe(ERROR_ATTRIBUTE, "error") {
            return Err(Error::new(position, message));
        }
        if let Some(message) = describe(WARNING_ATTRIBUTE, "warning") {
            warnings.push(Warning { group: WarningGroup::AttributeWarning, position: Some(position), message });
        }
    }
    Ok(())
}

/// Compares `frame_size`, in bytes, with the `"warn-stack-size"` of `function`.
pub fn check_frame_size(module: &Module<'_>, function: GlobalId, frame_size: u64) -> Result<Option<Warning>> {
    let Some(text) = module.attributes(function).string("warn-stack-size") else { return Ok(None) };
    let global = &module[function];
    let invalid =
        |_| Error::new(global.position, format!("\"warn-stack-size\" requires an unsigned integer, found '{text}'"));
    let limit: u64 = text.parse().map_err(invalid)?;
    Ok((frame_size > limit).then(|| {
        let name = demangle(&global.name);
        let message = format!("stack frame size ({frame_size}) exceeds limit ({limit}) in '{name}'");
        Warning { group: WarningGroup::FrameLargerThan, position: Some(global.position), message }
    }))
}

/// Reports each unknown feature or processor once: for the options, or else at the first definition that names it.
pub fn check_target_names(module: &Module<'_>, options: &Options) -> Vec<Warning> {
    let (mut warnings, mut seen_names) = (Vec::new(), FxHashSet::default());
    let mut warn = |position, kind: &'static str, name| {
        if seen_names.insert((kind, name)) {
            let message = format!("unknown target {kind} '{name}' is ignored");
            warnings.push(Warning { group: WarningGroup::UnknownTarget, position, message });
        }
    };
    for name in options.features.iter().flat_map(|changes| Subtarget::find_unknown_features(changes)) {
        warn(None, "feature", name);
    }
    let (mut is_checked, mut previous_features) = (vec![false; module.attribute_set_count()], "");
    for global in module.globals.iter().filter(|global| global.definition.is_some()) {
        let Some(header) = global.function() else { continue };
        if std::mem::replace(&mut is_checked[header.attributes.index()], true) {
            continue;
        }
        let attributes = &module[header.attributes];
        if let Some(cpu) =
            attributes.string("target-cpu").filter(|cpu| !cpu.is_empty() && !Subtarget::is_known_processor(cpu))
        {
            warn(Some(global.position), "processor", cpu);
        }
        // Nearly every function of a module has the same list.
        if let Some(features) = attributes.string("target-features").filter(|&list| list != previous_features) {
            Subtarget::find_unknown_features(features).for_each(|name| warn(Some(global.position), "feature", name));
            previous_features = features;
        }
    }
    warnings
}
