//! Gathers and scatters, with as much of the address arithmetic in the instruction as it takes.

use mcc_aarch64::table::{IntrinsicArgument, find_intrinsic};
use mcc_ir::Opcode::*;
use mcc_ir::{Build, Operation, Type, Value};
use smallvec::SmallVec;

use super::memory::access;
use crate::legalize::{Lowering, Parts};
use crate::representation::is_lane_width;

/// The largest multiple of the size of a lane that can be added to a vector of bases.
const LARGEST_STEP: i64 = 31;

/// Addresses as an instruction makes them.
struct Addresses {
    /// What ends the names of the intrinsics that have this mode, by which the table finds their rows.
    mode: &'static str,
    /// A pointer and a vector of offsets, or a vector of pointers and a number.
    operands: [Value; 2],
    /// How many lanes of them fit a register.
    lanes: u32,
}

impl Lowering<'_, '_> {
    pub(super) fn lower_scattered(&mut self, op: Operation, args: &[Value]) -> Value {
        let (mask, data) = if op.op == Gather { (args[1], args[2]) } else { (args[2], args[1]) };
        let ty = self.ty(data);
        if !is_lane_width(ty.bits()) || self.needs_aligned_access() && op.align.bytes() < u64::from(ty.bits() / 8) {
            return self.unsupported(format_args!("this access to `{ty:?}`"), op.ty);
        }
        let Addresses { mode, operands, lanes } = self.addresses(args[0], ty);
        let name = format!("sve.{}{mode}", if op.op == Gather { "ld1.gather" } else { "st1.scatter" });
        let results = (op.op == Gather).then_some(ty.with_lanes(lanes));
        let pieces = (0..ty.lanes()).step_by(lanes as usize).map(|first| {
            let mut inputs = Parts::new();
            inputs.extend((op.op == Scatter).then(|| self.scalable_slice(data, first, lanes)));
            inputs.push(self.mask_slice(mask, first, lanes));
            inputs.extend(
                operands.map(|x| if self.ty(x).is_vector() { self.scalable_slice(x, first, lanes) } else { x }),
            );
            let arguments: SmallVec<_, 4> = inputs
                .iter()
                .map(|&x| IntrinsicArgument { ty: self.ty(x), constant: self.function.as_signed(x) })
                .collect();
            let row = find_intrinsic(&name, results.as_slice(), &arguments).expect("each mode exists for each size");
            self.emit_legal(access(op, row.op, row.arrangement, results.unwrap_or(Type::VOID)), &inputs)
        });
        let pieces: Parts = pieces.collect();
        if op.op == Scatter {
            return self.nothing();
        }
        let loaded = self.end_to_end(ty, &pieces);
        self.merge_inactive(mask, loaded, data)
    }

    fn addresses(&mut self, pointers: Value, data: Type) -> Addresses {
        let (size, (made, operands)) = (data.bits() / 8, self.definition(pointers));
        let from_bases = |this: &mut Self, bases: Value, offset: i64| Addresses {
            mode: ".scalar.offset",
            operands: [bases, this.int(Type::I64, offset)],
            lanes: 2,
        };
        let (PtrAdd, &[bases, index]) = (made.op, &operands[..]) else { return from_bases(self, pointers, 0) };
        let Some([base]) = self.defined_by(bases, Splat) else {
            let offset = self.function.as_signed(index).map(|index| index.wrapping_mul(made.payload.into()));
            let fits = |&offset: &i64| {
                offset % i64::from(size) == 0 && (0..=LARGEST_STEP).contains(&(offset / i64::from(size)))
            };
            let (bases, offset) = offset.filter(fits).map_or((pointers, 0), |offset| (bases, offset));
            return from_bases(self, bases, offset);
        };
        let scaled = size > 1 && made.payload.is_multiple_of(size);
        let factor = made.payload / if scaled { size } else { 1 };
        if let Some((narrow, signed)) =
            self.as_extension(index).filter(|&(narrow, _)| factor == 1 && self.ty(narrow).bits() <= 32)
        {
            let words = self.cast(if signed { SExt } else { ZExt }, narrow, data.with_element(Type::I32));
            let mode = [[".uxtw", ".uxtw.index"], [".sxtw", ".sxtw.index"]][usize::from(signed)][usize::from(scaled)];
            return Addresses {
                mode,
                operands: [base, words],
                lanes: if size < 8 && data.lanes() > 2 { 4 } else { 2 },
            };
        }
        let index = self.binary_imm(Mul, index, factor.into());
        Addresses { mode: if scaled { ".index" } else { "" }, operands: [base, index], lanes: 2 }
    }
}
