//! The immediates that assembly writes as words. The first of each list is the one that may be left out.

use std::fmt::{self, Write};

use super::codec::Names;

#[rustfmt::skip]
pub(crate) const BARRIERS: &Names = &[
    ("sy", 15), ("st", 14), ("ld", 13), ("ish", 11), ("ishst", 10), ("ishld", 9),
    ("nsh", 7), ("nshst", 6), ("nshld", 5), ("osh", 3), ("oshst", 2), ("oshld", 1),
];

pub(crate) const FULL_SYSTEM: &Names = &[("sy", 15)];

#[rustfmt::skip]
pub(crate) const PREFETCHES: &Names = &[
    ("pldl1keep", 0), ("pldl1strm", 1), ("pldl2keep", 2), ("pldl2strm", 3), ("pldl3keep", 4), ("pldl3strm", 5),
    ("plil1keep", 8), ("plil1strm", 9), ("plil2keep", 10), ("plil2strm", 11), ("plil3keep", 12), ("plil3strm", 13),
    ("pstl1keep", 16), ("pstl1strm", 17), ("pstl2keep", 18), ("pstl2strm", 19), ("pstl3keep", 20), ("pstl3strm", 21),
];

#[rustfmt::skip]
pub(crate) const SVE_PREFETCHES: &Names = &[
    ("pldl1keep", 0), ("pldl1strm", 1), ("pldl2keep", 2), ("pldl2strm", 3), ("pldl3keep", 4), ("pldl3strm", 5),
    ("pstl1keep", 8), ("pstl1strm", 9), ("pstl2keep", 10), ("pstl2strm", 11), ("pstl3keep", 12), ("pstl3strm", 13),
];

/// The SVE pattern that counts every element.
pub const PATTERN_ALL: u32 = 31;

#[rustfmt::skip]
pub(crate) const PATTERNS: &Names = &[
    ("all", PATTERN_ALL), ("pow2", 0), ("vl1", 1), ("vl2", 2), ("vl3", 3), ("vl4", 4), ("vl5", 5), ("vl6", 6),
    ("vl7", 7), ("vl8", 8), ("vl16", 9), ("vl32", 10), ("vl64", 11), ("vl128", 12), ("vl256", 13), ("mul4", 29),
    ("mul3", 30),
];

/// The fields op0:op1:CRn:CRm:op2 as one number.
const fn fields(op0: u32, op1: u32, crn: u32, crm: u32, op2: u32) -> u32 {
    op0 << 14 | op1 << 11 | crn << 7 | crm << 3 | op2
}

/// The system registers that every assembler knows at any architecture level, so that mcc prints their names.
#[rustfmt::skip]
const BASE_REGISTERS: &Names = &[
    ("nzcv", fields(3, 3, 4, 2, 0)), ("daif", fields(3, 3, 4, 2, 1)),
    ("fpcr", fields(3, 3, 4, 4, 0)), ("fpsr", fields(3, 3, 4, 4, 1)),
    ("tpidr_el0", fields(3, 3, 13, 0, 2)), ("tpidrro_el0", fields(3, 3, 13, 0, 3)),
    ("tpidr_el1", fields(3, 0, 13, 0, 4)), ("tpidr_el2", fields(3, 4, 13, 0, 2)), ("tpidr_el3", fields(3, 6, 13, 0, 2)),
];

pub(crate) const SYSTEM_REGISTERS: &str = include_str!("system_registers.txt");

/// Returns the rest of the line of `table` that starts with `key` and a space. The first line is a comment.
///
/// The large tables of names are text, which needs no relocations or initialization at start-up.
pub(crate) fn find_line(table: &'static str, key: &str) -> Option<&'static str> {
    let pattern = format!("\n{key} ");
    table[memchr::memmem::find(table.as_bytes(), pattern.as_bytes())? + pattern.len()..].lines().next()
}

/// The operand of `Mrs` and `Msr` for a name in any case, which may be of the form `s3_3_c4_c2_0`.
pub fn system_register(name: &str) -> Option<u32> {
    let name = name.to_ascii_lowercase();
    let common = BASE_REGISTERS.iter().find(|known| known.0 == name).map(|known| known.1);
    common.or_else(|| parse_generic_name(&name)).or_else(|| parse_generic_name(find_line(SYSTEM_REGISTERS, &name)?))
}

fn parse_generic_name(name: &str) -> Option<u32> {
    let mut parts = name.split('_');
    let mut part = |prefix, limit| parts.next()?.strip_prefix(prefix)?.parse().ok().filter(|&number| number < limit);
    let register = fields(part("s", 4)?, part("", 8)?, part("c", 16)?, part("c", 16)?, part("", 8)?);
    parts.next().is_none().then_some(register)
}

pub(super) fn write_system_register(out: &mut dyn Write, register: u32) -> fmt::Result {
    if let Some((name, _)) = BASE_REGISTERS.iter().find(|known| known.1 == register) {
        return out.write_str(name);
    }
    let [op0, op1, crn, crm, op2] =
        [(14, 3), (11, 7), (7, 15), (3, 15), (0, 7)].map(|(at, mask)| register >> at & mask);
    write!(out, "s{op0}_{op1}_c{crn}_c{crm}_{op2}")
}
