//! NEON loads and stores of lists of registers: whole, one lane of each, or replicated.

use AddressMode::{Base, Post, PostRegister};
use View::Exact;

use super::neon::*;
use super::*;

/// Every vector, given the bits for each size of element and for 128 bits.
const fn vectors([b, h, s, d]: [u32; 4], q: u32) -> Arrangements {
    Arrangements::new(&[
        (V8B, b),
        (V16B, q | b),
        (V4H, h),
        (V8H, q | h),
        (V2S, s),
        (V4S, q | s),
        (V1D, d),
        (V2D, q | d),
    ])
}

const WHOLE: Arrangements = vectors([0, 1 << 10, 2 << 10, 3 << 10], Q);
const INTERLEAVED: Arrangements = WHOLE.only(&[V8B, V16B, V4H, V8H, V2S, V4S, V2D]);
const LANES: Arrangements = vectors([0, 1 << 14, 1 << 15, 1 << 15 | 1 << 10], 0);

const INDEX: Spec = imm(Codec::Lane, bits(30, 30).then(12, 10)).view(Full);

/// Completes an access to `count` pieces with what follows its base. The syntaxes are for each mode.
const fn finish(start: Form, mode: AddressMode, piece: View, count: u8, syntaxes: [&'static str; 3]) -> Form {
    let form = match mode {
        Base => start.written(syntaxes[0]),
        Post => start.and(&[imm(Codec::SizeOf(count), Field::NONE).view(piece)]).written(syntaxes[1]),
        _ => start.and(&[RM.is(Arrangement::X).last(None)]).written(syntaxes[2]),
    };
    form.accessing(mode, piece, count)
}

const fn load(mode: AddressMode, piece: View, count: u8) -> Form {
    let base: &[Spec] = if matches!(mode, Base) { &[BASE] } else { &[NEW_BASE, BASE.tied(1)] };
    let start = form("", &[RD.view(Exact).list(count)]).and(base).with(READS_MEMORY);
    finish(start, mode, piece, count, ["$0, [$1]", "$0, [$2], #$3", "$0, [$2], $3"])
}

const fn store(mode: AddressMode, count: u8) -> Form {
    let data = RT.view(Exact).list(count);
    let specs: &[Spec] = if matches!(mode, Base) { &[data, BASE] } else { &[NEW_BASE, BASE.tied(0), data] };
    finish(form("", specs).with(WRITES_MEMORY), mode, Exact, count, ["$0, [$1]", "$2, [$1], #$3", "$2, [$1], $3"])
}

/// The one tie that a row can have is taken by the data, so writing the base back is hidden.
const fn load_lane(mode: AddressMode, count: u8) -> Form {
    let data = RD.view(Exact).style(Style::Lane).list(count);
    let hidden = if matches!(mode, Base) { PURE } else { Effects::HIDDEN_REGISTERS };
    let start = form("", &[data, data.tied(0), INDEX, BASE]).with(READS_MEMORY.union(hidden));
    finish(start, mode, Element, count, ["$0[$2], [$3]", "$0[$2], [$3], #$4", "$0[$2], [$3], $4"])
}

const fn store_lane(mode: AddressMode, count: u8) -> Form {
    let data = RT.view(Exact).style(Style::Lane).list(count);
    let specs: &[Spec] =
        if matches!(mode, Base) { &[data, INDEX, BASE] } else { &[NEW_BASE, BASE.tied(0), data, INDEX] };
    let syntaxes = ["$0[$1], [$2]", "$2[$3], [$1], #$4", "$2[$3], [$1], $4"];
    finish(form("", specs).with(WRITES_MEMORY), mode, Element, count, syntaxes)
}

family! {
    needs [NEON];
    VLd1             "ld1"  0x0c407000 load(Base, Exact, 1) WHOLE;
    ^VLd1Post        "ld1"  0x0cdf7000 load(Post, Exact, 1) WHOLE;
    ^VLd1PostReg     "ld1"  0x0cc07000 load(PostRegister, Exact, 1) WHOLE;
    VLd1x2           "ld1"  0x0c40a000 load(Base, Exact, 2) WHOLE = "neon.ld1x2";
    ^VLd1x2Post      "ld1"  0x0cdfa000 load(Post, Exact, 2) WHOLE;
    ^VLd1x2PostReg   "ld1"  0x0cc0a000 load(PostRegister, Exact, 2) WHOLE;
    VLd1x3           "ld1"  0x0c406000 load(Base, Exact, 3) WHOLE = "neon.ld1x3";
    ^VLd1x3Post      "ld1"  0x0cdf6000 load(Post, Exact, 3) WHOLE;
    ^VLd1x3PostReg   "ld1"  0x0cc06000 load(PostRegister, Exact, 3) WHOLE;
    VLd1x4           "ld1"  0x0c402000 load(Base, Exact, 4) WHOLE = "neon.ld1x4";
    ^VLd1x4Post      "ld1"  0x0cdf2000 load(Post, Exact, 4) WHOLE;
    ^VLd1x4PostReg   "ld1"  0x0cc02000 load(PostRegister, Exact, 4) WHOLE;
    VLd2             "ld2"  0x0c408000 load(Base, Exact, 2) INTERLEAVED = "neon.ld2";
    ^VLd2Post        "ld2"  0x0cdf8000 load(Post, Exact, 2) INTERLEAVED;
    ^VLd2PostReg     "ld2"  0x0cc08000 load(PostRegister, Exact, 2) INTERLEAVED;
    VLd3             "ld3"  0x0c404000 load(Base, Exact, 3) INTERLEAVED = "neon.ld3";
    ^VLd3Post        "ld3"  0x0cdf4000 load(Post, Exact, 3) INTERLEAVED;
    ^VLd3PostReg     "ld3"  0x0cc04000 load(PostRegister, Exact, 3) INTERLEAVED;
    VLd4             "ld4"  0x0c400000 load(Base, Exact, 4) INTERLEAVED = "neon.ld4";
    ^VLd4Post        "ld4"  0x0cdf0000 load(Post, Exact, 4) INTERLEAVED;
    ^VLd4PostReg     "ld4"  0x0cc00000 load(PostRegister, Exact, 4) INTERLEAVED;
    VLd1Lane         "ld1"  0x0d400000 load_lane(Base, 1) LANES;
    ^VLd1LanePost    "ld1"  0x0ddf0000 load_lane(Post, 1) LANES;
    ^VLd1LanePostReg "ld1"  0x0dc00000 load_lane(PostRegister, 1) LANES;
    VLd2Lane         "ld2"  0x0d600000 load_lane(Base, 2) LANES = "neon.ld2lane";
    ^VLd2LanePost    "ld2"  0x0dff0000 load_lane(Post, 2) LANES;
    ^VLd2LanePostReg "ld2"  0x0de00000 load_lane(PostRegister, 2) LANES;
    VLd3Lane         "ld3"  0x0d402000 load_lane(Base, 3) LANES = "neon.ld3lane";
    ^VLd3LanePost    "ld3"  0x0ddf2000 load_lane(Post, 3) LANES;
    ^VLd3LanePostReg "ld3"  0x0dc02000 load_lane(PostRegister, 3) LANES;
    VLd4Lane         "ld4"  0x0d602000 load_lane(Base, 4) LANES = "neon.ld4lane";
    ^VLd4LanePost    "ld4"  0x0dff2000 load_lane(Post, 4) LANES;
    ^VLd4LanePostReg "ld4"  0x0de02000 load_lane(PostRegister, 4) LANES;
    VLd1r            "ld1r" 0x0d40c000 load(Base, Element, 1) WHOLE;
    ^VLd1rPost       "ld1r" 0x0ddfc000 load(Post, Element, 1) WHOLE;
    ^VLd1rPostReg    "ld1r" 0x0dc0c000 load(PostRegister, Element, 1) WHOLE;
    VLd2r            "ld2r" 0x0d60c000 load(Base, Element, 2) WHOLE = "neon.ld2r";
    ^VLd2rPost       "ld2r" 0x0dffc000 load(Post, Element, 2) WHOLE;
    ^VLd2rPostReg    "ld2r" 0x0de0c000 load(PostRegister, Element, 2) WHOLE;
    VLd3r            "ld3r" 0x0d40e000 load(Base, Element, 3) WHOLE = "neon.ld3r";
    ^VLd3rPost       "ld3r" 0x0ddfe000 load(Post, Element, 3) WHOLE;
    ^VLd3rPostReg    "ld3r" 0x0dc0e000 load(PostRegister, Element, 3) WHOLE;
    VLd4r            "ld4r" 0x0d60e000 load(Base, Element, 4) WHOLE = "neon.ld4r";
    ^VLd4rPost       "ld4r" 0x0dffe000 load(Post, Element, 4) WHOLE;
    ^VLd4rPostReg    "ld4r" 0x0de0e000 load(PostRegister, Element, 4) WHOLE;

    VSt1             "st1"  0x0c007000 store(Base, 1) WHOLE;
    ^VSt1Post        "st1"  0x0c9f7000 store(Post, 1) WHOLE;
    ^VSt1PostReg     "st1"  0x0c807000 store(PostRegister, 1) WHOLE;
    VSt1x2           "st1"  0x0c00a000 store(Base, 2) WHOLE = "neon.st1x2";
    ^VSt1x2Post      "st1"  0x0c9fa000 store(Post, 2) WHOLE;
    ^VSt1x2PostReg   "st1"  0x0c80a000 store(PostRegister, 2) WHOLE;
    VSt1x3           "st1"  0x0c006000 store(Base, 3) WHOLE = "neon.st1x3";
    ^VSt1x3Post      "st1"  0x0c9f6000 store(Post, 3) WHOLE;
    ^VSt1x3PostReg   "st1"  0x0c806000 store(PostRegister, 3) WHOLE;
    VSt1x4           "st1"  0x0c002000 store(Base, 4) WHOLE = "neon.st1x4";
    ^VSt1x4Post      "st1"  0x0c9f2000 store(Post, 4) WHOLE;
    ^VSt1x4PostReg   "st1"  0x0c802000 store(PostRegister, 4) WHOLE;
    VSt2             "st2"  0x0c008000 store(Base, 2) INTERLEAVED = "neon.st2";
    ^VSt2Post        "st2"  0x0c9f8000 store(Post, 2) INTERLEAVED;
    ^VSt2PostReg     "st2"  0x0c808000 store(PostRegister, 2) INTERLEAVED;
    VSt3             "st3"  0x0c004000 store(Base, 3) INTERLEAVED = "neon.st3";
    ^VSt3Post        "st3"  0x0c9f4000 store(Post, 3) INTERLEAVED;
    ^VSt3PostReg     "st3"  0x0c804000 store(PostRegister, 3) INTERLEAVED;
    VSt4             "st4"  0x0c000000 store(Base, 4) INTERLEAVED = "neon.st4";
    ^VSt4Post        "st4"  0x0c9f0000 store(Post, 4) INTERLEAVED;
    ^VSt4PostReg     "st4"  0x0c800000 store(PostRegister, 4) INTERLEAVED;
    VSt1Lane         "st1"  0x0d000000 store_lane(Base, 1) LANES;
    ^VSt1LanePost    "st1"  0x0d9f0000 store_lane(Post, 1) LANES;
    ^VSt1LanePostReg "st1"  0x0d800000 store_lane(PostRegister, 1) LANES;
    VSt2Lane         "st2"  0x0d200000 store_lane(Base, 2) LANES = "neon.st2lane";
    ^VSt2LanePost    "st2"  0x0dbf0000 store_lane(Post, 2) LANES;
    ^VSt2LanePostReg "st2"  0x0da00000 store_lane(PostRegister, 2) LANES;
    VSt3Lane         "st3"  0x0d002000 store_lane(Base, 3) LANES = "neon.st3lane";
    ^VSt3LanePost    "st3"  0x0d9f2000 store_lane(Post, 3) LANES;
    ^VSt3LanePostReg "st3"  0x0d802000 store_lane(PostRegister, 3) LANES;
    VSt4Lane         "st4"  0x0d202000 store_lane(Base, 4) LANES = "neon.st4lane";
    ^VSt4LanePost    "st4"  0x0dbf2000 store_lane(Post, 4) LANES;
    ^VSt4LanePostReg "st4"  0x0da02000 store_lane(PostRegister, 4) LANES;
}
