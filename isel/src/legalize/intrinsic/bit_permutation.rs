//! `llvm.pext` and `llvm.pdep`, without branches, for integers of any width and for vectors of them.
//!
//! Extraction moves each selected bit right by the number of zeros below it in the mask. Round `i` moves the bits for
//! which bit `i` of that distance is set, by `2^i`. Depositing undoes the same rounds in reverse order.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, Type, Value};

use crate::legalize::Lowering;

/// The powers of two that are less than the element width of `ty`, in ascending order.
fn get_shift_distances(ty: Type) -> impl Iterator<Item = i64> {
    (0..).map(|exponent| 1 << exponent).take_while(move |&distance| distance < i64::from(ty.bits()))
}

impl Lowering<'_, '_> {
    /// Lowers the intrinsic `name` if it is `pext` or `pdep` with valid types.
    pub(super) fn lower_bit_permutation(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let ("pext" | "pdep", &[source, mask]) = (name, args) else { return None };
        (ty.is_int() && self.are_all(ty, args)).then_some(())?;
        let rounds = self.build_extraction_rounds(mask);
        if name == "pext" {
            let selected = self.binary(And, source, mask);
            return Some(rounds.into_iter().fold(selected, |bits, (moved, distance)| {
                let moved = self.binary(And, bits, moved);
                self.move_bits_right(bits, moved, distance)
            }));
        }
        let deposited = rounds.into_iter().rev().fold(source, |bits, (moved, distance)| {
            // bits ^ ((bits ^ bits << distance) & moved) takes the shifted bits where `moved` is set.
            let shifted = self.binary_imm(Shl, bits, distance);
            let difference = self.binary(Xor, bits, shifted);
            let difference = self.binary(And, difference, moved);
            self.binary(Xor, bits, difference)
        });
        Some(self.binary(And, deposited, mask))
    }

    /// Returns, for each round of an extraction under `mask`, the positions of the bits that move and their distance.
    fn build_extraction_rounds(&mut self, mut mask: Value) -> Vec<(Value, i64)> {
        let ty = self.ty(mask);
        // The zeros of the mask that no round has accounted for. Each round halves their number.
        let mut zeros = self.not(mask);
        let build_round = |distance| {
            let has_odd_zero_count = get_shift_distances(ty).fold(zeros, |parity, shift| {
                let shifted = self.binary_imm(Shl, parity, shift);
                self.binary(Xor, parity, shifted)
            });
            let (moved, has_even_zero_count) =
                (self.binary(And, mask, has_odd_zero_count), self.not(has_odd_zero_count));
            mask = self.move_bits_right(mask, moved, distance);
            zeros = self.binary(And, zeros, has_even_zero_count);
            (moved, distance)
        };
        get_shift_distances(ty).map(build_round).collect()
    }

    /// Shifts the subset `moved` of the set bits of `bits` right by `distance`.
    fn move_bits_right(&mut self, bits: Value, moved: Value, distance: i64) -> Value {
        let (kept, shifted) = (self.binary(Xor, bits, moved), self.binary_imm(LShr, moved, distance));
        self.binary(Or, kept, shifted)
    }
}
