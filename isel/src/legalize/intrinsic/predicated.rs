//! The `llvm.vp` family. Inactive lanes of a result are poison, so most are their plain operation on all lanes; only
//! those that can trap, touch memory or combine lanes heed the mask and the length. The masked divisions are here too.

use mcc_ir::Opcode::{self, *};
use mcc_ir::{Align, Build, FloatPredicate, IntPredicate, Operation, Type, Value};

use super::lanewise_named;
use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    /// `name` is what follows `vp.`.
    pub(super) fn lower_predicated(&mut self, name: &str, op: Operation, args: &[Value]) -> Option<Value> {
        let (&length, args) = args.split_last().filter(|&(&length, _)| self.ty(length) == Type::I32)?;
        if let ("select" | "merge", &[mask, yes, no]) = (name, args) {
            let mask = if name == "merge" { self.active_lanes(mask, length)? } else { mask };
            return self.are_all(op.ty, &[yes, no]).then(|| self.select(mask, yes, no));
        }
        let (&mask, args) = args.split_last()?;
        let active = self.active_lanes(mask, length)?;
        let lanes = self.ty(mask);
        if args
            .iter()
            .map(|&arg| self.ty(arg))
            .chain([op.ty])
            .any(|ty| ty.is_compound() || ty.is_vector() && ty.with_element(Type::I1) != lanes)
        {
            return None;
        }
        match name.strip_prefix("reduce.") {
            Some(operation) => self.reduce_active(operation, args, active),
            None => self.access_active(name, op, args, active).or_else(|| self.compute_all(name, op, args, active)),
        }
    }

    /// Lowers the intrinsic `name` if it is `masked.udiv`, `masked.sdiv`, `masked.urem` or `masked.srem` with valid
    /// types.
    pub(super) fn lower_masked_division(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let (name @ ("udiv" | "sdiv" | "urem" | "srem"), &[x, y, mask]) = (name.strip_prefix("masked.")?, args) else {
            return None;
        };
        self.divide_active_lanes(name, ty, [x, y], mask)
    }

    /// Emits the division or remainder instruction `name`, with a divisor of one in the inactive lanes.
    fn divide_active_lanes(&mut self, name: &str, ty: Type, [x, y]: [Value; 2], active: Value) -> Option<Value> {
        let is_mask = ty.is_vector() && self.ty(active) == ty.with_element(Type::I1);
        (is_mask && ty.is_int() && self.are_all(ty, &[x, y])).then_some(())?;
        let one = self.int(ty, 1);
        let divisor = self.select(active, y, one);
        Some(self.binary(lanewise_named(name, 2)?, x, divisor))
    }

    fn active_lanes(&mut self, mask: Value, length: Value) -> Option<Value> {
        let (ty, zero) = (Some(self.ty(mask)).filter(|ty| ty.is_vector() && ty.bits() == 1)?, self.int(Type::I32, 0));
        let within = self.op(ActiveLaneMask, ty, &[zero, length]);
        Some(self.binary(And, mask, within))
    }

    fn access_active(&mut self, name: &str, op: Operation, args: &[Value], active: Value) -> Option<Value> {
        let (data, mut address) = match (name, args) {
            ("load" | "gather" | "strided.load", &[address, ..]) if op.ty.is_vector() => (None, address),
            ("store" | "scatter" | "strided.store", &[data, address, ..]) if self.ty(data).is_vector() => {
                (Some(data), address)
            }
            _ => return None,
        };
        if name.starts_with("strided") {
            let (stride, offsets) =
                (self.resize(SExt, *args.last()?, Type::I64), self.ty(active).with_element(Type::I64));
            let (strides, steps) = (self.splat(offsets, stride), self.op(StepVector, offsets, &[]));
            let (bases, offsets) =
                (self.splat(offsets.with_element(self.ty(address)), address), self.binary(Mul, steps, strides));
            address = self.ptr_add(bases, offsets, 1);
        }
        let scattered = Some(self.ty(address)).filter(|ty| ty.is_pointer())?.is_vector();
        let stated = self.function.call_site_at(op.payload).1[usize::from(data.is_some())].attributes.align;
        let access = |opcode| Operation::new(opcode, op.ty).with_align(stated.unwrap_or(Align::ONE));
        Some(match data {
            Some(data) => self.emit(access(if scattered { Scatter } else { MaskedStore }), &[address, data, active]),
            None => {
                let inactive = self.function.poison(op.ty);
                self.emit(access(if scattered { Gather } else { MaskedLoad }), &[address, active, inactive])
            }
        })
    }

    fn compute_all(&mut self, name: &str, op: Operation, args: &[Value], active: Value) -> Option<Value> {
        let predicate = args
            .get(2)
            .and_then(|&text| self.context.module.get_leading_string(self.function.get_metadata_argument(text)));
        let predicate = predicate.map(<[u8]>::to_vec);
        Some(match (name, args) {
            ("icmp", &[x, y, _]) if self.are_all(self.ty(x), &[y]) => {
                self.icmp(IntPredicate::from_keyword(&predicate?)?, x, y)
            }
            ("fcmp", &[x, y, _]) if self.are_all(self.ty(x), &[y]) => {
                self.fcmp(FloatPredicate::from_keyword(&predicate?)?, x, y)
            }
            ("is.fpclass", &[x, classes]) => {
                self.emit(Operation::new(IsFpClass, op.ty).with_payload(self.function.as_bits(classes)? as u32), &[x])
            }
            ("abs" | "ctlz" | "cttz", &[x, _]) => self.unary(lanewise_named(name, 1)?, x),
            ("roundtozero", &[x]) => self.unary(FTrunc, x),
            ("lrint" | "llrint", _) => self.lower_math(name, op.ty, args)?,
            ("udiv" | "sdiv" | "urem" | "srem", &[x, y]) => self.divide_active_lanes(name, op.ty, [x, y], active)?,
            _ => {
                let opcode =
                    lanewise_named(name, args.len()).filter(|opcode| opcode.is_cast() || self.are_all(op.ty, args))?;
                self.emit(Operation::new(opcode, op.ty).with_flags(op.flags), args)
            }
        })
    }

    /// Inactive lanes are replaced by something that leaves the result alone.
    fn reduce_active(&mut self, name: &str, args: &[Value], active: Value) -> Option<Value> {
        let &[start, x] = args else { return None };
        let combine: Opcode = match name {
            "fmin" => MinNum,
            "fmax" => MaxNum,
            _ => lanewise_named(name, 2).or_else(|| lanewise_named(name.strip_prefix('f')?, 2))?,
        };
        if !self.ty(x).is_vector() || self.ty(x).element() != self.ty(start) {
            return None;
        }
        let neutral = self.neutral(combine, self.ty(x)).unwrap_or_else(|| self.splat(self.ty(x), start));
        let x = self.select(active, x, neutral);
        if matches!(combine, FAdd | FMul) {
            return Some(
                self.emit(Operation::new(ReduceFrom, self.ty(start)).with_payload(combine as u32), &[start, x]),
            );
        }
        let total = self.reduce(combine, x);
        Some(self.binary(combine, start, total))
    }
}
