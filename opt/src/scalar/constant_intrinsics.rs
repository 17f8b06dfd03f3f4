//! `llvm.is.constant` and `llvm.objectsize`. Each is folded as soon as the answer is known, and gets its cautious answer
//! once the function will not be inlined any more. `_FORTIFY_SOURCE` and the Linux kernel depend on that order.

use mcc_ir::{AttributeKind, Build, Function, GlobalKind, IntPredicate, Intrinsic, Module, Opcode, Type, Value};

use crate::Context;
use crate::analysis::globals::is_interposable;

/// How many steps of address arithmetic and selects are followed.
const MAX_DEPTH: u32 = 8;
/// The most values that one query visits.
const MAX_STEPS: u32 = 32;

fn is_constant_intrinsic(function: &Function, inst: Value) -> bool {
    function.op(inst) == Opcode::Call
        && matches!(function.call_site(inst).intrinsic, Some(Intrinsic::IsConstant | Intrinsic::ObjectSize))
}

pub(crate) fn has_constant_intrinsics(function: &Function) -> bool {
    (0..function.value_count()).any(|index| is_constant_intrinsic(function, Value::new(index)))
}

/// Replaces each remaining call by its final answer.
pub(crate) fn run(context: &mut Context<'_, '_>) {
    let function = &mut *context.function;
    for call in (0..function.value_count()).map(Value::new) {
        if is_constant_intrinsic(function, call) {
            let mut builder = function.build(function.insert_point_before(call).expect("a call is not a pad"), call);
            let answer = fold_call(context.module, &mut builder, call).unwrap_or_else(|| {
                let wants_upper_bound =
                    builder.function.operands(call).get(2).is_some_and(|&it| builder.function.as_bits(it) == Some(0));
                builder.int(builder.ty(call), -i64::from(wants_upper_bound))
            });
            function.replace(call, answer);
        }
    }
}

/// Returns the result of a call of either intrinsic, if no later inlining can change it.
pub(crate) fn fold_call(module: &Module<'_>, builder: &mut impl Build, call: Value) -> Option<Value> {
    let (function, ty) = (builder.function(), builder.ty(call));
    let argument = function.operand(call, 1);
    if function.call_site(call).intrinsic == Some(Intrinsic::IsConstant) {
        return matches!(function.op(argument), Opcode::Const | Opcode::WideConst).then(|| builder.int(ty, 1));
    }
    let is_set =
        |index: usize| function.operands(call).get(index).is_some_and(|&flag| function.as_bits(flag) == Some(1));
    let mut query = SizeQuery { module, wants_lower_bound: is_set(2), is_dynamic: is_set(4), steps: 0 };
    // Checking first leaves no instructions behind when the answer is unknown.
    query.is_known(function, argument, MAX_DEPTH).then(|| {
        let (size, offset) = query.build(builder, argument);
        let remaining = builder.binary(Opcode::USubSat, size, offset);
        builder.resize(Opcode::ZExt, remaining, ty)
    })
}

struct SizeQuery<'a, 'm> {
    module: &'a Module<'m>,
    wants_lower_bound: bool,
    /// Whether the answer may be computed at run time.
    is_dynamic: bool,
    steps: u32,
}

impl SizeQuery<'_, '_> {
    /// Returns a constant and up to two values whose product is the size of the object that starts at `pointer`.
    fn find_size_factors(&self, function: &Function, pointer: Value) -> Option<(u64, [Option<Value>; 2])> {
        let types = &self.module.types;
        let get_size = |ty| types.layout(ty).filter(|layout| !layout.scalable).map(|layout| layout.size);
        match function.op(pointer) {
            Opcode::Alloca => Some((
                get_size(function.allocations[function[pointer].payload as usize].ty)?,
                [Some(function.operand(pointer, 0)), None],
            )),
            Opcode::Global => {
                let (id, _) = function.as_global(pointer)?;
                let is_final = self.module[id].definition.is_some() && !is_interposable(self.module, id);
                let is_variable = matches!(self.module[id].kind, GlobalKind::Variable { .. });
                Some((get_size(self.module[id].value_type).filter(|_| is_final && is_variable)?, [None; 2]))
            }
            Opcode::Call | Opcode::Invoke => {
                let callee =
                    function.as_global(function.operand(pointer, 0)).and_then(|(id, _)| self.module[id].function());
                let sets =
                    [function.call_site(pointer).attributes].into_iter().chain(callee.map(|header| header.attributes));
                let indices = sets.filter_map(|set| self.module[set].get_int(AttributeKind::AllocSize)).next()?;
                let get_argument = |index: u32| {
                    let argument = *function.operands(pointer).get(index as usize + 1)?;
                    Some(function.resolve(argument))
                        .filter(|&it| function.ty(it).is_int() && !function.ty(it).is_vector())
                };
                let count = if indices as u32 == u32::MAX { None } else { Some(get_argument(indices as u32)?) };
                Some((1, [Some(get_argument((indices >> 32) as u32)?), count]))
            }
            _ => None,
        }
    }

    fn is_known(&mut self, function: &Function, pointer: Value, depth: u32) -> bool {
        self.steps += 1;
        let is_dynamic = self.is_dynamic;
        let is_usable = |value: Value| is_dynamic || function.as_bits(value).is_some();
        match function.op(pointer) {
            _ if depth == 0 || self.steps > MAX_STEPS || function.ty(pointer) != Type::PTR => false,
            Opcode::PtrAdd => {
                is_usable(function.operand(pointer, 1))
                    && self.is_known(function, function.operand(pointer, 0), depth - 1)
            }
            Opcode::Select => (1..3).all(|index| self.is_known(function, function.operand(pointer, index), depth - 1)),
            _ => self
                .find_size_factors(function, pointer)
                .is_some_and(|found| found.1.into_iter().flatten().all(is_usable)),
        }
    }

    /// Computes the size of the object that `pointer` points into, and the offset of `pointer` in it.
    fn build(&self, builder: &mut impl Build, pointer: Value) -> (Value, Value) {
        let function = builder.function();
        match function.op(pointer) {
            Opcode::PtrAdd => {
                let ([base, index], scale) = (function.args(pointer), function[pointer].payload);
                let ((size, offset), index) =
                    (self.build(builder, base), builder.resize(Opcode::SExt, index, Type::I64));
                let step = builder.binary_imm(Opcode::Mul, index, scale.into());
                (size, builder.binary(Opcode::Add, offset, step))
            }
            Opcode::Select => {
                let [mut condition, yes, no] = function.args(pointer);
                let (yes, no) = (self.build(builder, yes), self.build(builder, no));
                if !self.is_dynamic {
                    let [x, y] = [yes, no].map(|(size, offset)| builder.binary(Opcode::USubSat, size, offset));
                    condition =
                        builder.icmp(if self.wants_lower_bound { IntPredicate::Ult } else { IntPredicate::Ugt }, x, y);
                }
                (builder.select(condition, yes.0, no.0), builder.select(condition, yes.1, no.1))
            }
            _ => {
                let (constant, factors) = self.find_size_factors(function, pointer).expect("the size is known");
                let offset = function.as_global(pointer).map_or(0, |global| global.1);
                let size =
                    factors.into_iter().flatten().fold(builder.int(Type::I64, constant as i64), |size, factor| {
                        let factor = builder.resize(Opcode::ZExt, factor, Type::I64);
                        builder.binary(Opcode::Mul, factor, size)
                    });
                (size, builder.int(Type::I64, offset))
            }
        }
    }
}
