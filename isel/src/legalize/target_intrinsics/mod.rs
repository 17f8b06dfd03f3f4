//! The `llvm.aarch64.*` intrinsics. Most are one row of the instruction table, which knows their names. The files here
//! hold those that are generic operations, which optimise better as such, and those that no row fits as they stand.

mod neon;
mod sve;
mod system;

use mcc_aarch64::table::{Arrangement, Effects, Implementation, Input, IntrinsicArgument, Op, find_intrinsic};
use mcc_ir::{Build, Opcode, Operation, Type, Value};
use smallvec::SmallVec;

use super::{Lowering, Parts};

/// The type in which a row takes or gives a value. A vector of one doubleword is a scalar in a vector register.
fn register_type(ty: Type) -> Type {
    if ty.is_vector() && !ty.is_scalable() && ty.lanes() == 1 && ty.bits() == 64 { Type::DOUBLE } else { ty }
}

impl Lowering<'_, '_> {
    /// Lowers a call of the intrinsic that has this name between `llvm.aarch64.` and its types, if mcc knows it.
    pub(super) fn lower_target_intrinsic(&mut self, name: &str, call: Operation, args: &[Value]) -> Option<Value> {
        let special = match name.split_once('.') {
            Some(("neon", rest)) => self.lower_neon_intrinsic(rest, call.ty, args),
            Some(("sve", rest)) => {
                self.require_sve();
                self.lower_acle(rest, call, args).or_else(|| self.lower_sve_intrinsic(rest, call.ty, args))
            }
            Some(("sme", _)) => Some(self.unsupported("SME", call.ty)),
            _ => self.lower_system_intrinsic(name, call, args),
        };
        special.or_else(|| self.row_of(name, call.ty, args))
    }

    fn result_types(&self, ty: Type) -> SmallVec<Type, 4> {
        if ty == Type::VOID {
            SmallVec::new()
        } else if ty.is_compound() {
            self.part_types(ty)
        } else {
            [ty][..].into()
        }
    }

    /// The result of the row that implements an intrinsic for these types, if there is one.
    fn row_of(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let describe = |&arg: &Value| IntrinsicArgument { ty: self.ty(arg), constant: self.uniform_integer(arg) };
        let arguments: SmallVec<IntrinsicArgument, 8> = args.iter().map(describe).collect();
        let Implementation { op, arrangement, inputs } = find_intrinsic(name, &self.result_types(ty), &arguments)?;
        let operand = |input| match input {
            Input::Argument(position) => args[position],
            Input::Number(number) => self.int(Type::I64, number),
        };
        let operands: Parts = inputs.into_iter().map(operand).collect();
        Some(self.row(op, arrangement, ty, &operands))
    }

    /// The result of a row, if the processor has it.
    fn row(&mut self, op: Op, arrangement: Arrangement, ty: Type, operands: &[Value]) -> Value {
        if let Some(features) = self.context.subtarget.lacks(op, arrangement) {
            self.refuse(format!("this intrinsic needs the target feature {features}"));
        }
        if self.has_failed() {
            return self.function.poison(ty);
        }
        let operands: Parts =
            operands.iter().map(|&operand| self.bitcast(operand, register_type(self.ty(operand)))).collect();
        let has_effects = op.effects().intersects(Effects::READS_MEMORY | Effects::WRITES_MEMORY | Effects::ORDERED);
        let operation = Operation::new(if has_effects { Opcode::MachineAccess } else { Opcode::Machine }, ty);
        let types = self.result_types(ty);
        let held: SmallVec<Type, 4> = types.iter().map(|&ty| register_type(ty)).collect();
        let results = self.emit_tuple(operation.with_payload(op.pack(arrangement)), &held, &operands);
        let results: Parts = results.into_iter().zip(types).map(|(result, ty)| self.bitcast(result, ty)).collect();
        match results[..] {
            _ if ty.is_compound() => self.assemble(ty, results),
            [only] => only,
            _ => self.nothing(),
        }
    }

    /// The integer that a value is, in every lane that is defined.
    fn uniform_integer(&self, value: Value) -> Option<i64> {
        let function = &*self.function;
        let lanes = if function.op(value) == Opcode::Aggregate { function.operands(value) } else { &[value] };
        let mut defined =
            lanes.iter().filter(|&&lane| !function.is_undefined(lane)).map(|&lane| function.as_signed(lane));
        let first = defined.next()?.filter(|_| function.ty(value).is_int());
        first.filter(|_| defined.all(|other| other == first))
    }

    /// Whether there are arguments, and all have this type.
    fn all_have_type(&self, args: &[Value], ty: Type) -> bool {
        !args.is_empty() && args.iter().all(|&arg| self.ty(arg) == ty)
    }
}
