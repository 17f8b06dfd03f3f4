//! The rules of `vector-combine`: work moves between lanes and whole vectors, to wherever it is cheaper.

mod lanes;
mod shuffles;

use mcc_ir::{Opcode, Value};

use super::Combiner;

impl Combiner<'_, '_> {
    pub(super) fn simplify_vector(&mut self, inst: Value) -> Option<Value> {
        match self.function.op(inst) {
            Opcode::ExtractElement => {
                self.known_lane(inst).or_else(|| self.load_one_lane(inst)).or_else(|| self.compute_one_lane(inst))
            }
            Opcode::InsertElement => self.insertion_as_shuffle(inst),
            Opcode::Shuffle => self.merge_shuffles(inst).or_else(|| self.narrow_select_shuffle(inst)),
            op if op.is_lanewise() && op.is_speculatable() && op.operand_count() == Some(2) => {
                self.compute_before_extracting(inst).or_else(|| self.compute_before_splatting(inst))
            }
            _ => None,
        }
    }
}
