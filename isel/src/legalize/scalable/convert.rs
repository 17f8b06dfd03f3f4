//! Conversions. Within a container a lane changes its size where it lies; beyond it, registers are unpacked or packed.

use mcc_aarch64::features::Features;
use mcc_aarch64::table::Op;
use mcc_ir::Opcode::{self, *};
use mcc_ir::{Build, IntPredicate, Kind, Operation, Type, Value};

use super::lanewise::promoted;
use super::{containers, packed};
use crate::legalize::{Lowering, Parts};
use crate::representation::{VECTOR_BITS, container_bits, has_odd_lanes, is_lane_width, is_legal, vector_registers};

impl Lowering<'_, '_> {
    pub(super) fn convert_scalable(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        match op.op {
            ZExt | SExt | AnyExt => self.extend_scalable(op.op, x, to),
            Trunc if to.bits() == 1 => {
                let bit = self.binary_imm(And, x, 1);
                Some(self.icmp_imm(IntPredicate::Ne, bit, 0))
            }
            Trunc if has_odd_lanes(from) || has_odd_lanes(to) => {
                let x = self.relabel(x, promoted(from));
                let x = self.cast(Trunc, x, promoted(to));
                Some(self.relabel(x, to))
            }
            FpTrunc if from.kind() == Kind::Float && to.kind() == Kind::BFloat && self.has(Features::BF16) => {
                self.piece_by_piece(op, &[x])
            }
            FpExt | FpTrunc if from.kind() == Kind::BFloat || to.kind() == Kind::BFloat => {
                Some(self.resize_bfloat(x, to))
            }
            Trunc | FpExt | FpTrunc => self.piece_by_piece(op, &[x]),
            SiToFp | UiToFp => self.scalable_integers_to_floats(op, x),
            _ => self.scalable_floats_to_integers(op, x),
        }
    }

    /// The registers of `x`, as a type that lies in them in the same way.
    fn relabel(&mut self, x: Value, ty: Type) -> Value {
        let registers = self.parts(x);
        self.assemble(ty, registers)
    }

    fn extend_scalable(&mut self, op: Opcode, x: Value, to: Type) -> Option<Value> {
        let from = self.ty(x);
        if from.bits() == 1 {
            let (yes, no) = (self.int(to, if op == SExt { -1 } else { 1 }), self.int(to, 0));
            return Some(self.select(x, yes, no));
        }
        if has_odd_lanes(from) || has_odd_lanes(to) {
            let mut x = self.relabel(x, promoted(from));
            if op != AnyExt {
                let spare = i64::from(promoted(from).bits() - from.bits());
                x = self.binary_imm(Shl, x, spare);
                x = self.binary_imm(if op == SExt { AShr } else { LShr }, x, spare);
            }
            let x = self.cast(op, x, promoted(to));
            return Some(self.relabel(x, to));
        }
        if let Some(extended) = self.extending_load(op, x, to) {
            return Some(extended);
        }
        if is_legal(to) {
            return None;
        }
        if !is_legal(from) {
            let lanes = vector_registers(from).1.lanes();
            return Some(self.in_pieces(to, lanes, &[x], |this, ty, piece| this.cast(op, piece[0], ty)));
        }
        let x = self.cast(op, x, containers(from));
        let half = packed(Type::int(2 * container_bits(from)));
        let rows = if op == SExt { [Op::ZSunpklo, Op::ZSunpkhi] } else { [Op::ZUunpklo, Op::ZUunpkhi] };
        let halves = rows.map(|row| {
            let wide = self.machine(row, half, &[x]);
            self.cast(op, wide, to.with_lanes(half.lanes()))
        });
        Some(self.end_to_end(to, &halves))
    }

    fn scalable_integers_to_floats(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        if to.kind() == Kind::BFloat {
            // Going through a format that is not exact would round twice.
            let exact = match from.bits() {
                ..=24 => Type::FLOAT,
                25..=53 => Type::DOUBLE,
                _ => return Some(self.scalarize(op, &[x])),
            };
            let floats = self.emit(op.with_type(to.with_element(exact)), &[x]);
            return Some(self.cast(FpTrunc, floats, to));
        }
        // Unpacking extends for free, so the integers may as well be as wide as the result.
        let least = if is_legal(to) && from.bits() == 32 { 32 } else { to.bits() };
        let source = from.with_element(Type::int(promoted(from).bits().max(least)));
        if source == from {
            return self.piece_by_piece(op, &[x]);
        }
        let x = self.cast(if op.op == SiToFp { SExt } else { ZExt }, x, source);
        Some(self.emit(op, &[x]))
    }

    fn scalable_floats_to_integers(&mut self, op: Operation, x: Value) -> Option<Value> {
        let (from, to) = (self.ty(x), op.ty);
        if from.kind() == Kind::BFloat {
            return Some(self.in_wider_float(op, &[x]));
        }
        let native = to.with_element(Type::int(promoted(to).bits().max(from.bits().min(32))));
        if native == to {
            return self.piece_by_piece(op, &[x]);
        }
        let wider = self.emit(op.with_type(native), &[x]);
        Some(match op.op {
            FpToSi | FpToUi => self.cast(Trunc, wider, to),
            _ => self.clamp(wider, op.op == FpToSiSat, to),
        })
    }

    pub(super) fn bitcast_scalable(&mut self, x: Value, to: Type) -> Value {
        let from = self.ty(x);
        if from == to {
            return x;
        }
        if !is_lane_width(from.bits()) || !is_lane_width(to.bits()) {
            let slot = self.scalable_temporary(from);
            self.store_aligned(slot, x);
            return self.load_aligned(to, slot);
        }
        if from.lanes() == to.lanes() {
            return self.reinterpret_parts(x, to);
        }
        // Only packed registers hold their bits as memory would.
        let count = from.total_bits().div_ceil(VECTOR_BITS);
        let x = self.scalable_slice(x, 0, count * packed(from).lanes());
        let x = self.reinterpret_parts(x, to.with_lanes(count * packed(to).lanes()));
        self.scalable_slice(x, 0, to.lanes())
    }

    fn reinterpret_parts(&mut self, x: Value, to: Type) -> Value {
        let part = vector_registers(to).1;
        let registers = self.parts(x).into_iter().map(|register| self.reinterpret(register, part)).collect();
        self.assemble(to, registers)
    }

    /// Does an operation that only moves or adds lanes in wider ones, if SVE lacks their width.
    pub(super) fn move_odd_lanes(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let odd =
            args.iter().map(|&arg| self.ty(arg)).chain([op.ty]).find(|&ty| ty.is_scalable() && has_odd_lanes(ty))?;
        let (extension, data) = match op.op {
            Reduce => (super::lanewise::extension_for(op.reduction())?, 1),
            ExtractElement | InsertElement => (AnyExt, args.len() - 1),
            // Slices are whole registers, whatever their lanes hold.
            Deinterleave | PartialReduceAdd => return None,
            _ => (AnyExt, args.len()),
        };
        let element = promoted(odd).element();
        let mut operands = Parts::from(args);
        for operand in &mut operands[..data] {
            *operand = self.cast(extension, *operand, self.ty(*operand).with_element(element));
        }
        let result = self.emit(op.with_type(op.ty.with_element(element)), &operands);
        Some(self.cast(Trunc, result, op.ty))
    }
}
