//! The rows of the line table, and the address ranges of the scopes.

use mcc_ir::{DebugLoc, Function, Module, Value};
use oxc_index::IndexVec;

use super::scopes::Scopes;
use super::timeline::Timeline;
use super::{Row, Scope, ScopeId};
use crate::encode::INST_BYTES;

/// Fills `rows` for a function whose code starts at offset `entry`. Its scopes get their ranges on the way.
pub fn find_rows(
    module: &Module<'_>,
    function: &Function,
    timeline: &Timeline,
    entry: u32,
    scopes: &mut Scopes,
    rows: &mut Vec<Row>,
) {
    let changes = changes(function, timeline);
    rows.clear();
    rows.push(Row { offset: entry, position: scopes.opening, ends_prologue: false });
    let mut open_scopes = OpenScopes { current: ScopeId::ROOT };
    scopes.tree[ScopeId::ROOT].ranges.push(entry..timeline.size());
    let mut in_prologue = true;
    for (offset, location) in changes {
        let site = scopes.resolve_location(module, function, location);
        open_scopes.move_to(&mut scopes.tree, site.scope, offset);
        // Code with no line of its own must not end the prologue.
        let ends_prologue = in_prologue && site.position.line != 0;
        in_prologue &= !ends_prologue;
        if ends_prologue || !in_prologue && rows.last().is_none_or(|row| row.position != site.position) {
            rows.push(Row { offset, position: site.position, ends_prologue });
        }
    }
    open_scopes.move_to(&mut scopes.tree, ScopeId::ROOT, timeline.size());
}

/// The offsets at which the location changes.
///
/// Copies, spills and the like have none. They prepare for the next instruction of their block, and so take its
/// location. An IR instruction without one continues the line before it, unless its block has had none yet. All before
/// the function's first location is its prologue.
fn changes(function: &Function, timeline: &Timeline) -> Vec<(u32, DebugLoc)> {
    let mut changes: Vec<(u32, DebugLoc)> = Vec::with_capacity(function.debug.locations().len());
    let (mut current_block, mut has_line, mut unplaced_from) = (None, false, None);
    let mut last = (Value::NONE, None);
    for (position, origin) in timeline.origins().enumerate() {
        let offset = position as u32 * INST_BYTES;
        if let Some((_, block)) = origin
            && current_block.replace(block) != Some(block)
        {
            (has_line, unplaced_from) = (false, None);
        }
        let value = origin.map_or(Value::NONE, |origin| origin.0);
        if value != last.0 {
            last =
                (value, value.some().map(|value| function.origin(value).location).filter(|&it| it != DebugLoc::NONE));
        }
        let Some(location) = last.1 else {
            unplaced_from = unplaced_from.or(Some(offset)).filter(|_| value == Value::NONE || !has_line);
            continue;
        };
        let start = unplaced_from.take().filter(|_| !changes.is_empty()).unwrap_or(offset);
        if changes
            .last()
            .is_none_or(|last| function.debug.get_location(last.1) != function.debug.get_location(location))
        {
            changes.push((start, location));
        }
        has_line = true;
    }
    changes
}

/// The scope of the code so far. The last range of that, and of each around it, is still open.
struct OpenScopes {
    current: ScopeId,
}

impl OpenScopes {
    fn move_to(&mut self, tree: &mut IndexVec<ScopeId, Scope>, scope: ScopeId, offset: u32) {
        let (mut left, mut entered) = (std::mem::replace(&mut self.current, scope), scope);
        while left != entered {
            if tree[left].depth >= tree[entered].depth {
                tree[left].ranges.last_mut().expect("the scope was entered").end = offset;
                left = tree[left].parent;
            } else {
                tree[entered].ranges.push(offset..offset);
                entered = tree[entered].parent;
            }
        }
    }
}
