//! Type-based alias analysis, on the struct-path tags that clang and flang write.
//!
//! A tag names a base type and an offset in it. Its *path* goes from there through the member at that offset, and the
//! member of that, to a scalar and on through the scalar's parents to the root. Two accesses under one root may alias
//! only if the start of one path lies on the other.

use std::ops::Range;

use mcc_ir::metadata::{AttachmentKind, MetadataId};
use mcc_ir::{Function, Module, Value};
use rustc_hash::FxHashMap;

/// A longer path, or a cycle, says nothing.
const MAX_PATH: usize = 32;

/// A type, and an offset into it.
type Step = (MetadataId, u64);

/// The members of each decoded type node in ascending order of offset, or `None` for a malformed node.
type TypeNodes = FxHashMap<MetadataId, Option<Box<[Step]>>>;

/// The paths of the tags of one module that have been queried. An empty path may alias anything.
#[derive(Default, Debug)]
pub(super) struct TypeTags {
    types: TypeNodes,
    steps: Vec<Step>,
    of_tag: FxHashMap<MetadataId, Range<usize>>,
}

impl TypeTags {
    pub(super) fn may_alias(&mut self, module: &Module<'_>, function: &Function, a: Value, b: Value) -> bool {
        let get_tag = |access| function.get_attachment(function.origin(access), AttachmentKind::TBAA);
        let (Some(a), Some(b)) = (get_tag(a), get_tag(b)) else { return true };
        let (a, b) = (self.get_path(module, a), self.get_path(module, b));
        let (a, b) = (&self.steps[a], &self.steps[b]);
        let (Some(a_root), Some(b_root)) = (a.last(), b.last()) else { return true };
        a_root.0 != b_root.0 || a.contains(&b[0]) || b.contains(&a[0])
    }

    fn get_path(&mut self, module: &Module<'_>, tag: MetadataId) -> Range<usize> {
        let path = self.of_tag.entry(tag).or_insert_with(|| {
            let start = self.steps.len();
            if append_path(module, &mut self.types, tag, &mut self.steps).is_none() {
                self.steps.truncate(start);
            }
            start..self.steps.len()
        });
        path.clone()
    }
}

/// Appends the path of `tag` to `steps`. Returns `None` if the tag or one of its types is malformed.
fn append_path(module: &Module<'_>, types: &mut TypeNodes, tag: MetadataId, steps: &mut Vec<Step>) -> Option<()> {
    let mut operands = module.node(tag).operands();
    let (mut ty, mut offset) = (operands.next()?.node()?, operands.nth(1)?.number()?);
    for _ in 0..MAX_PATH {
        steps.push((ty, offset));
        let members = types.entry(ty).or_insert_with(|| decode_members(module, ty)).as_deref()?;
        let preceding = &members[..members.partition_point(|&(_, start)| start <= offset)];
        let Some(&(member, start)) = preceding.last() else { return (offset == 0).then_some(()) };
        (ty, offset) = (member, offset - start);
    }
    None
}

/// Decodes `!{!"name", member, offset, ...}`. The only member of a scalar type is its parent.
fn decode_members(module: &Module<'_>, ty: MetadataId) -> Option<Box<[Step]>> {
    let mut operands = module.node(ty).operands();
    operands.next()?.string()?;
    let mut members = Vec::new();
    while let Some(member) = operands.next() {
        members.push((member.node()?, operands.next().map_or(Some(0), |offset| offset.number())?));
    }
    members.is_sorted_by_key(|&(_, start)| start).then(|| members.into())
}
