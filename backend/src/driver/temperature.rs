//! Which functions are hot or cold. A linker groups each kind by the prefix of its sections.

use mcc_aarch64::mir;
use mcc_ir::metadata::{AttachmentKind, MetadataNode};
use mcc_ir::{AttributeKind, FunctionFlags, GlobalId, Module};

/// The shares of all executions, in millionths, that the hot blocks and the blocks that are not cold account for.
const HOT_CUTOFF: u64 = 990_000;
const COLD_CUTOFF: u64 = 999_999;

/// The execution counts at which a block of a profiled module is hot and cold.
#[derive(Clone, Copy, Debug)]
pub struct ProfileThresholds {
    min_hot_count: u64,
    max_cold_count: u64,
}

impl ProfileThresholds {
    /// Reads the module flag `ProfileSummary`, if there is one.
    pub fn read(module: &Module<'_>) -> Option<ProfileThresholds> {
        let summary = module.node(module.flag_value("ProfileSummary")?.node()?);
        let details =
            get_children(module, summary).find(|field| field.operand(0).string() == Some(b"DetailedSummary"))?;
        let rows = module.node(details.operand(1).node()?);
        let find_count = |cutoff| {
            get_children(module, rows).find(|row| row.operand(0).number() >= Some(cutoff))?.operand(1).number()
        };
        Some(ProfileThresholds { min_hot_count: find_count(HOT_CUTOFF)?, max_cold_count: find_count(COLD_CUTOFF)? })
    }
}

fn get_children<'m>(module: &'m Module<'_>, list: &'m MetadataNode) -> impl Iterator<Item = &'m MetadataNode> {
    list.operands().filter_map(|operand| Some(module.node(operand.node()?)))
}

/// Returns the section prefix of the function `id`, whose code is `function`. As in llc, the attribute `hot` overrides
/// the profile, and a hot profile overrides the attribute `cold`.
pub fn choose_section_prefix(
    module: &Module<'_>,
    id: GlobalId,
    function: &mir::Function,
    thresholds: Option<ProfileThresholds>,
) -> Option<&'static str> {
    let attributes = module.attributes(id);
    let profile = thresholds.and_then(|thresholds| Some((estimate_max_count(module, id, function)?, thresholds)));
    let has_hot_attribute = attributes.keywords.iter().any(|keyword| keyword.0 == AttributeKind::Hot);
    if has_hot_attribute || profile.is_some_and(|(count, thresholds)| count >= thresholds.min_hot_count) {
        return Some("hot");
    }
    let has_cold_profile = profile.is_some_and(|(count, thresholds)| count <= thresholds.max_cold_count);
    (has_cold_profile || attributes.flags.contains(FunctionFlags::COLD)).then_some("unlikely")
}

/// Returns the execution count of the most frequent block of `function`, if the profile has its entry count.
fn estimate_max_count(module: &Module<'_>, id: GlobalId, function: &mir::Function) -> Option<u64> {
    let profile = module.node(module[id].get_attachment(AttachmentKind::PROF)?);
    let is_measured = |&count: &u64| profile.operand(0).string() == Some(b"function_entry_count") && count != u64::MAX;
    let entry_count = profile.operand(1).number().filter(is_measured)?;
    let max_frequency = function.blocks.iter().map(|block| block.frequency).fold(1.0, f32::max);
    Some((entry_count as f64 * f64::from(max_frequency)) as u64)
}
