//! The arrangements and forms that the SVE families share.
//!
//! A row whose name has `Pred` merges into its tied input under a governing predicate, which follows that input.

pub(super) use Arrangement::{W, X, ZB, ZD, ZH, ZQ, ZS};
pub(super) use View::{Bits, Element, Fixed, General, Narrow, Paired, Quartered, Same, Wide};

use super::*;

/// Every size of element up to 64 bits, given the bits for each.
pub(super) const fn sized([b, h, s, d]: [u32; 4]) -> Arrangements {
    Arrangements::new(&[(ZB, b), (ZH, h), (ZS, s), (ZD, d)])
}

pub(super) const BHSD: Arrangements = sized([0, 1 << 22, 2 << 22, 3 << 22]);
pub(super) const BHS: Arrangements = BHSD.only(&[ZB, ZH, ZS]);
pub(super) const HSD: Arrangements = BHSD.only(&[ZH, ZS, ZD]);
pub(super) const SD: Arrangements = BHSD.only(&[ZS, ZD]);
/// Any size, for an instruction that sees only bits.
pub(super) const BITS: Arrangements = sized([0; 4]);
pub(super) const ONLY_B: Arrangements = BITS.only(&[ZB]);
pub(super) const ONLY_H: Arrangements = BITS.only(&[ZH]);
pub(super) const ONLY_S: Arrangements = BITS.only(&[ZS]);
pub(super) const ONLY_D: Arrangements = BITS.only(&[ZD]);
pub(super) const ONLY_Q: Arrangements = Arrangements::new(&[(ZQ, 0)]);
/// The sizes of an instruction with a lane, whose index takes over the bits that halfwords do not need.
pub(super) const LANES: Arrangements = HSD.and(&[(ZH, 0)]);
/// The leading bit of a shift's amount gives the size of the elements.
pub(super) const SHIFTS: Arrangements = sized([1 << 19, 1 << 20, 1 << 22, 1 << 23]);
pub(super) const PREDICATED_SHIFTS: Arrangements = sized([1 << 8, 1 << 9, 1 << 22, 1 << 23]);
pub(super) const COMPLEX_LANES: Arrangements = Arrangements::new(&[(ZH, 0), (ZS, 1 << 22)]);

pub(super) const PREFIXABLE: Effects = Effects::PREFIXABLE;

/// A predicate that governs, out of all sixteen.
pub(super) const fn governing(at: u8) -> Spec {
    input(at).narrowed(4).style(Style::BarePredicate)
}

/// The usual governing predicate, p0 to p7.
pub(super) const PG: Spec = governing(10).narrowed(3);
pub(super) const PD: Spec = RD.narrowed(4).style(Style::Predicate);
pub(super) const PN: Spec = RN.narrowed(4).style(Style::Predicate);
pub(super) const PM: Spec = RM.narrowed(4).style(Style::Predicate);
pub(super) const LEFT: Spec = imm(Codec::BitIndex(1), bits(22, 22).then(20, 16));
pub(super) const RIGHT: Spec = imm(Codec::RightShift, bits(22, 22).then(20, 16));
pub(super) const PREDICATED_LEFT: Spec = imm(Codec::BitIndex(1), bits(22, 22).then(9, 5));
pub(super) const PREDICATED_RIGHT: Spec = imm(Codec::RightShift, bits(22, 22).then(9, 5));

/// A result that overwrites its first input.
pub(super) const fn destructive(syntax: &'static str, rest: &[Spec]) -> Form {
    form(syntax, &[RD, TIED]).and(rest).with(PREFIXABLE)
}

/// A result that keeps its old value in inactive lanes and has one other input, of another arrangement.
pub(super) const fn merging(input: View) -> Form {
    destructive("$0, $2/m, $3", &[PG, RN.view(input)])
}

pub(super) const fn predicated_imm(immediate: Spec) -> Form {
    destructive("$0, $2/m, $1, #$3", &[PG, immediate])
}

pub(super) const fn shift(input: View, amount: Spec) -> Form {
    form("$0, $1, #$2", &[RD, RN.view(input), amount])
}

pub(super) const fn reduction(result: View) -> Form {
    form("$0, $1, $2", &[RD.view(result), PG, RN])
}

pub(super) const fn accumulating(inputs: View) -> Form {
    accumulate(inputs).with(PREFIXABLE)
}

/// A register with elements of the arrangement `elements`. The index leaves room for z0-z15 if they are `widest`, else
/// z0-z7.
const fn indexed(elements: View, widest: Arrangement) -> Spec {
    RM.view(elements).narrowed(3).except(widest, bits(19, 16))
}

pub(super) const LANE: [Spec; 3] =
    [RN, indexed(Same, ZD), imm(Codec::LaneNumber, bits(22, 22).then(20, 19)).except(ZD, bits(20, 20))];
pub(super) const NARROW_LANE: [Spec; 3] = [
    RN.view(Narrow),
    indexed(Narrow, ZS),
    imm(Codec::LaneNumber, bits(20, 19).then(11, 11)).view(Narrow).except(ZS, bits(20, 20).then(11, 11)),
];
const GROUP: Spec = imm(Codec::LaneNumber, bits(20, 19)).except(ZD, bits(20, 20));
pub(super) const DOT_LANE: [Spec; 3] = [RN.view(Quartered), indexed(Quartered, ZH), GROUP];
pub(super) const PAIR_LANE: [Spec; 3] = [RN.view(Narrow), indexed(Narrow, ZS), GROUP];
pub(super) const COMPLEX_LANE: [Spec; 3] = [RN, indexed(Same, ZS), GROUP.view(Paired)];

pub(super) const fn by_lane(inputs: [Spec; 3]) -> Form {
    form("$0, $1, $2[$3]", &[RD]).and(&inputs)
}

pub(super) const fn accumulate_lane(inputs: [Spec; 3]) -> Form {
    destructive("$0, $2, $3[$4]", &inputs)
}

pub(super) const QUARTER_TURNS: Spec = imm(Codec::Unsigned(90), bits(11, 10));

pub(super) const fn rotated_lane(inputs: [Spec; 3]) -> Form {
    destructive("$0, $2, $3[$4], #$5", &inputs).and(&[QUARTER_TURNS])
}

pub(super) const PREDICATED: Form = destructive("$0, $2/m, $1, $3", &[PG, RN]);
pub(super) const MULTIPLY_ADD: Form = destructive("$0, $2/m, $3, $4", &[PG, RN, RM]);
pub(super) const COMPARE: Form = form("$0, $1/z, $2, $3", &[PD, PG, RN, RM]).having(ZEROES_INACTIVE);
pub(super) const COMPARE_SWAPPED: Form = form("$0, $1/z, $2, $3", &[PD, PG, RM, RN]).having(ZEROES_INACTIVE);
