//! Copying constants and operations, with the side-table entries that they name, from one function into another.

use smallvec::SmallVec;

use super::{Function, Operation, Value};
use crate::Opcode;

impl Function {
    /// Returns this function's value for the constant `value` of `source`.
    pub fn import_constant(&mut self, source: &Function, value: Value) -> Value {
        let node = &source[value];
        match node.op {
            Opcode::WideConst => self.wide_constant(node.ty, source.wide_bits(value)),
            Opcode::Aggregate => {
                let members: SmallVec<Value, 16> =
                    source.operands(value).iter().map(|&member| self.import_constant(source, member)).collect();
                self.aggregate(node.ty, &members)
            }
            Opcode::InlineAsm => {
                self.inline_asm.push(source.inline_asm[node.payload as usize].clone());
                self.side_table_operand(node.op, node.ty, self.inline_asm.len() as u32 - 1)
            }
            Opcode::Metadata => {
                self.metadata_arguments.push(source.metadata_arguments[node.payload as usize].clone());
                self.side_table_operand(node.op, node.ty, self.metadata_arguments.len() as u32 - 1)
            }
            op => {
                debug_assert!(op.is_constant(), "only a constant is imported, not {op:?}");
                self.intern(op, node.ty, node.payload, node.raw_bits())
            }
        }
    }

    /// Returns the operation for a copy in this function of the instruction `inst` of `source`.
    #[inline]
    pub fn import_operation(&mut self, source: &Function, inst: Value) -> Operation {
        let operation = source[inst].operation();
        operation.with_payload(match operation.op {
            Opcode::Shuffle => self.add_shuffle_mask(source.shuffle_mask(inst)),
            Opcode::Alloca => {
                let allocation = source.allocations[operation.payload as usize];
                self.add_allocation(allocation.ty, allocation.flags)
            }
            op if op.is_call() => {
                let (mut site, first_bundle) = (source.call_site(inst).clone(), self.bundles.len() as u32);
                self.bundles.extend_from_slice(source.call_bundles(inst));
                site.bundles = first_bundle..self.bundles.len() as u32;
                self.add_call_site(site, source.call_arguments(inst))
            }
            _ => operation.payload,
        })
    }

    /// Returns the operation for a copy of `inst`. A call gets a site of its own, so that either may be changed.
    #[inline]
    pub fn copy_operation(&mut self, inst: Value) -> Operation {
        let operation = self[inst].operation();
        if !operation.op.is_call() {
            return operation;
        }
        let arguments: SmallVec<_, 8> = self.call_arguments(inst).into();
        operation.with_payload(self.add_call_site(self.call_site(inst).clone(), &arguments))
    }
}
