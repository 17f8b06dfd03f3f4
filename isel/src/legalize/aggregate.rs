//! Structures and arrays as values. They are only ever their members, so these operations need no code.

use mcc_ir::{Opcode, Operation, Value};

use super::Lowering;

impl Lowering<'_, '_> {
    pub(super) fn lower_member_access(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let (whole, index) = (args[0], op.payload as usize);
        if op.op == Opcode::InsertValue {
            let mut members = self.parts(whole);
            members[index] = args[1];
            return Some(self.assemble(op.ty, members));
        }
        let is_split = self.state.parts.contains_key(&whole) || self.function.op(whole).is_constant();
        is_split.then(|| self.part(whole, index))
    }
}
