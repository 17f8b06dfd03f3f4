//! Removing repeated vector operations from a block. A vectorizer spreads a mask over the pairs anew for each access,
//! and leaves it to the back end to notice.

use mcc_ir::{Block, Function, Operation, Value};
use rustc_hash::FxHashMap;

/// Makes the equal operations on two vectors one.
pub fn remove_repeats(function: &mut Function, block: Block) {
    let mut seen: FxHashMap<(Operation, [Value; 2]), Value> = FxHashMap::default();
    let mut cursor = function.first_inst(block);
    while let Some(inst) = cursor {
        cursor = function.next(inst);
        let node = &function[inst];
        if node.ty.is_vector() && node.op.is_speculatable() && function.operands(inst).len() == 2 {
            let first = *seen.entry((node.operation(), function.args(inst))).or_insert(inst);
            if first != inst {
                function.replace(inst, first);
            }
        }
    }
}
