//! Instructions that the IR names by their row of the table.
//!
//! The IR operands are the row's inputs in order. A constant stands for an immediate, and a list of registers takes as
//! many operands, or gives as many results. A scalar moves to the register file that the row wants.

use mcc_aarch64::mir::{Inst, InstFlags, Operand, Reg, RegClass};
use mcc_aarch64::table::{Arrangement, Op, Register, Role};
use mcc_ir::{Opcode, Type, Value};
use smallvec::SmallVec;

use super::selection::Selection;
use super::{class_of, class_of_arrangement};
use crate::representation::RegisterFile;

fn tuple_class(arrangement: Arrangement, length: u8) -> RegClass {
    if arrangement.is_scalable() { RegClass::ScalableTuple(length) } else { RegClass::QuadTuple(length) }
}

impl Selection<'_, '_> {
    /// How a value fills its lanes, if it is an intrinsic's load of narrower elements. It extends the sign if that is
    /// what its only user, the next instruction, asks for.
    pub(super) fn load_extension(&self, value: Value) -> Option<Opcode> {
        let (function, node) = (self.function, &self.function[value]);
        let (op, arrangement) =
            (node.op == Opcode::MachineAccess && node.ty.is_scalable()).then(|| Op::unpack(node.payload))?;
        (node.ty.bits() == 8 << op.lane_size_log2(arrangement)).then_some(())?;
        op.sign_extending(arrangement)?;
        let extends_sign = |next| function.op(next) == Opcode::SExt && function.operands(next) == [value];
        Some(if node.uses == 1 && function.next(value).is_some_and(extends_sign) { Opcode::SExt } else { Opcode::ZExt })
    }

    pub(super) fn select_machine(&mut self, inst: Value) {
        let (mut op, arrangement) = Op::unpack(self.function[inst].payload);
        if self.load_extension(inst) == Some(Opcode::SExt) {
            op = op.sign_extending(arrangement).expect("the load has a signed version");
        }
        if arrangement.is_scalable() && self.select_contiguous(inst, op, arrangement) {
            return;
        }
        let function = self.function;
        let is_data = |value: Value| function.ty(value).is_scalable() && function.ty(value).bits() > 1;
        match *function.operands(inst) {
            // Merging into an arbitrary register would wait for whatever wrote it last.
            [inactive, mask, source]
                if op.roles().tied.is_some()
                    && function.is_undefined(inactive)
                    && is_data(inactive)
                    && is_data(source) =>
            {
                self.emit_row(inst, op, &[source, mask, source], &[]);
            }
            ref inputs => self.emit_row(inst, op, inputs, &[]),
        }
    }

    /// Emits `op` for the results of `inst`. Its last operands are `ready`, and those before come from `inputs`.
    pub(super) fn emit_row(&mut self, inst: Value, op: Op, mut inputs: &[Value], ready: &[Operand]) {
        let (arrangement, types) = (Op::unpack(self.function[inst].payload).1, self.result_types(inst));
        let mut operands = SmallVec::<Operand, 6>::new();
        // The results that the instruction does not write directly: where each is, and its place in a tuple.
        let mut indirect = SmallVec::<(u32, Reg, Option<u32>), 4>::new();
        let mut results = 0;
        for position in 0..usize::from(op.roles().count) - ready.len() {
            let own_arrangement = op.operand_arrangement(arrangement, position);
            let Some(register) = op.register_operand(position) else {
                let number = inputs.split_off_first().and_then(|&input| self.function.as_signed(input));
                operands.push((number.expect("an immediate is a constant") as i32).into());
                continue;
            };
            let count = register.list.max(1);
            let reg = if matches!(register.role, Role::Use | Role::Tied(_)) {
                let values = inputs.split_off(..usize::from(count)).expect("a row has its operands");
                self.shared_predicate(op, arrangement, register, values[0])
                    .unwrap_or_else(|| self.machine_input(values, register, own_arrangement))
            } else if count > 1 {
                let tuple = self.new_reg(tuple_class(own_arrangement, count));
                indirect.extend((0..count.into()).map(|index| (results + index, tuple, Some(index))));
                results += u32::from(count);
                tuple
            } else {
                results += 1;
                match types.get(results as usize - 1) {
                    Some(&ty) if is_in_file(ty, register, own_arrangement) => self.member(inst, results - 1),
                    ty => {
                        let reg = self.new_reg(if register.is_predicate() {
                            RegClass::Predicate
                        } else {
                            class_of_arrangement(own_arrangement)
                        });
                        indirect.extend(ty.map(|_| (results - 1, reg, None)));
                        reg
                    }
                }
            };
            operands.push(reg.into());
        }
        operands.extend(ready);
        let flags = if self.function[inst].is_volatile() { InstFlags::ORDERED } else { InstFlags::empty() };
        self.emit(Inst { flags, ..Inst::new(op, arrangement, &operands) });
        for (result, from, place) in indirect {
            let (to, ty) = (self.member(inst, result), types[result as usize]);
            match place {
                Some(index) => emit!(self, Op::Member, super::copy_arrangement(class_of(ty)), to, from, index),
                None => self.transfer(to, from, ty),
            }
        }
    }

    fn machine_input(&mut self, values: &[Value], register: Register, arrangement: Arrangement) -> Reg {
        if values.len() > 1 {
            let members: SmallVec<Reg, 4> = values.iter().map(|&value| self.reg(value)).collect();
            return self.join(&members, arrangement);
        }
        let (ty, from) = (self.function.ty(values[0]), self.reg(values[0]));
        if is_in_file(ty, register, arrangement) {
            return from;
        }
        let moved = if ty.is_float() || ty.is_vector() {
            Type::int(ty.total_bits())
        } else if ty.bits() <= 32 {
            Type::FLOAT
        } else {
            Type::DOUBLE
        };
        let to = self.new_reg(class_of(moved));
        self.transfer(to, from, moved);
        to
    }

    /// Consecutive registers that hold these, each of this arrangement.
    pub(super) fn join(&mut self, members: &[Reg], arrangement: Arrangement) -> Reg {
        let tuple = self.new_reg(tuple_class(arrangement, members.len() as u8));
        let operands: SmallVec<Operand, 5> =
            std::iter::once(tuple).chain(members.iter().copied()).map(Operand::from).collect();
        self.emit(Inst::new(Op::Join, super::copy_arrangement(class_of_arrangement(arrangement)), &operands));
        tuple
    }
}

fn is_in_file(ty: Type, register: Register, arrangement: Arrangement) -> bool {
    register.is_predicate() || (RegisterFile::of(ty) == RegisterFile::General) == arrangement.is_general()
}
