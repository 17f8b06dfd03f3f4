//! Addressing modes, and addresses in the frame.

use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, Operand, Reg, RegClass, Slot, SlotData, SlotKind, Symbol};
use mcc_aarch64::table::{AddressMode, Arrangement, Extend, ExtendKind, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{AllocaFlags, Allocation, Compound, GlobalId, Value};

use super::constant::{LARGEST_ADDEND, PENDING};
use super::selection::Selection;

/// How many constant steps of a pointer are folded into one offset.
const LONGEST_CHAIN: usize = 8;

impl Selection<'_, '_> {
    /// A pointer as a base plus a constant.
    #[inline]
    pub(super) fn split_offset(&self, mut pointer: Value) -> (Value, i64) {
        let mut offset = 0i64;
        for _ in 0..LONGEST_CHAIN {
            pointer = self.root(pointer);
            let Some((base, step)) = self.constant_step(pointer) else { break };
            // Going back to the pointer of the previous round would keep two of them alive.
            if self.is_demanded(pointer)
                && self.function.op(base) == Param
                && self.function[base].block != mcc_ir::Block::ENTRY
            {
                break;
            }
            (pointer, offset) = (base, offset.wrapping_add(step));
        }
        (pointer, offset)
    }

    #[inline]
    fn constant_step(&self, pointer: Value) -> Option<(Value, i64)> {
        let node = &self.function[pointer];
        let [base, index] = (node.op == PtrAdd).then(|| self.args(pointer))?;
        Some((base, self.function.as_signed(index)?.wrapping_mul(node.payload.into())))
    }

    /// The slot and offset that a pointer is, if it is fixed in the frame.
    #[inline]
    pub(super) fn frame_address(&mut self, pointer: Value) -> Option<(Reg, i32)> {
        let (base, offset) = self.split_offset(pointer);
        let offset = i32::try_from(offset).ok()?;
        Some((self.slot_of(base)?.into(), offset))
    }

    /// The slot of an alloca or of the incoming arguments, which is made when it is first needed.
    #[inline]
    pub(super) fn slot_of(&mut self, value: Value) -> Option<Slot> {
        if !matches!(self.function.op(value), Alloca | IncomingArguments) {
            return None;
        }
        self.state.facts[value].slot.or_else(|| {
            let slot = self.describe_slot(value);
            self.state.facts[value].slot = Some(self.out.slots.push(slot));
            self.state.facts[value].slot
        })
    }

    fn describe_slot(&self, value: Value) -> SlotData {
        let (function, node, types) = (self.function, &self.function[value], &self.context.module.types);
        if node.op == IncomingArguments {
            return SlotData { kind: SlotKind::Incoming(0), size: node.payload.into(), align: 16, scalable: false };
        }
        let Allocation { ty, flags } = function.allocations[node.payload as usize];
        let layout = types.layout(ty).expect("legalization refuses allocas without a size");
        let count = function.as_bits(function.operands(value)[0]).expect("a fixed alloca has a constant count");
        let kind = match types.compound(ty) {
            _ if flags.contains(AllocaFlags::STACK_GUARD) => SlotKind::Guard,
            Some(Compound::Array { .. }) => SlotKind::Buffer,
            _ if count > 1 || types.depth(ty) > 1 => SlotKind::Buffer,
            _ => SlotKind::Local,
        };
        SlotData { kind, size: layout.size.saturating_mul(count), align: node.align.bytes(), scalable: layout.scalable }
    }

    /// Completes a load or store in the offset form, whose data operand is set, with the best mode for `pointer`.
    pub(super) fn addressed(&mut self, access: Inst, pointer: Value) -> Inst {
        let (op, arrangement) = (access.op, access.arrangement);
        let (base, offset) = self.split_offset(pointer);
        let at = |op: Op, base: Reg, offset: &[Operand]| {
            let mut inst = access;
            inst.op = op;
            inst.operands[1] = base.into();
            inst.operands[2..][..offset.len()].copy_from_slice(offset);
            inst
        };
        let in_mode = |mode| op.in_mode(mode).expect("ordinary accesses have every mode");
        match self.function.op(base) {
            Alloca | IncomingArguments => {
                if let Some((slot, offset)) = self.frame_address(pointer) {
                    return at(op, slot, &[offset.into()]);
                }
            }
            OutgoingArguments => {
                self.reserve_outgoing(base);
                if let Some(op) = op.with_offset(arrangement, offset) {
                    return at(op, Reg::SP, &[(offset as i32).into()]);
                }
            }
            Global => {
                let (global, start) = self.function.as_global(base).expect("the value is a global");
                let offset = start.wrapping_add(offset);
                let immediate = op.with_offset(arrangement, offset);
                // In a loop, one register with the global's address serves all its fields.
                if self.is_aligned_at(global, offset, op.access_size(arrangement))
                    && (immediate.is_none() || !self.hoists_constants())
                {
                    let symbol = self.symbol(Symbol::Global(global, offset));
                    let page = self.materialize(inst!(Op::Adrp, Arrangement::X, PENDING, symbol), RegClass::General);
                    return at(in_mode(AddressMode::Lo12), page, &[symbol.into()]);
                }
                if let Some((op, inst)) = immediate.zip(self.global_inst(global, 0)) {
                    return at(op, self.materialize(inst, RegClass::General), &[(offset as i32).into()]);
                }
            }
            PtrAdd if offset == 0 => {
                if let Some((base, index, extend)) = self.indexed(base, op.access_size(arrangement)) {
                    return at(in_mode(AddressMode::Register), base, &[index.into(), extend.into()]);
                }
            }
            _ => {}
        }
        if let Some(op) = op.with_offset(arrangement, offset) {
            return at(op, self.reg(base), &[(offset as i32).into()]);
        }
        if self.is_demanded(self.root(pointer)) {
            return at(op, self.reg(pointer), &[0.into()]);
        }
        let (base, index) = (self.reg(base), self.number(Arrangement::X, offset as u64));
        at(in_mode(AddressMode::Register), base, &[index.into(), Extend::plain(ExtendKind::Uxtx).into()])
    }

    pub(super) fn reserve_outgoing(&mut self, area: Value) {
        let frame = &mut self.out.frame;
        frame.outgoing_bytes = frame.outgoing_bytes.max(self.function[area].payload);
    }

    /// Whether `:lo12:` can address an access: the linker scales it by the size.
    fn is_aligned_at(&self, id: GlobalId, offset: i64, size: u32) -> bool {
        let (module, size) = (self.context.module, u64::from(size));
        let global = &module[id];
        let natural = || module.types.layout(global.value_type).map(|layout| layout.align);
        self.context.is_direct(id)
            && !self.context.uses_absolute_addresses()
            && global.thread_local.is_none()
            && matches!(global.kind, mcc_ir::GlobalKind::Variable { .. })
            && (offset as u64) < LARGEST_ADDEND
            && global.align.or_else(natural).is_some_and(|align| align.at_offset(offset as u64).bytes() >= size)
    }

    /// `base + (extend(index) << log2(size))`, or the same unshifted.
    fn indexed(&mut self, pointer: Value, size: u32) -> Option<(Reg, Reg, Extend)> {
        let ([base, index], scale) = (self.args(pointer), self.function[pointer].payload);
        if self.is_demanded(pointer)
            || !self.is_near(pointer)
            || !scale.is_power_of_two()
            || self.function.op(index) == Const
        {
            return None;
        }
        let encode = |field: super::scalar::Field| {
            let shift = field.position + scale.ilog2();
            let kind = match field.width {
                _ if field.reaches(64) => ExtendKind::Uxtx,
                32 => ExtendKind::new(field.signed, 32)?,
                _ => return None,
            };
            (field.start == 0 && (shift == 0 || shift == size.ilog2()))
                .then_some((field.source, Extend::new(kind, shift.into())?))
        };
        let (index, extend) =
            self.operand_field(index).and_then(encode).or_else(|| encode(super::scalar::Field::whole(index, 64)))?;
        Some((self.reg(base), self.reg(index), extend))
    }
}
