//! The keywords within attribute arguments, with the numbers that LLVM gives them.
//!
//! In a table of sets, a keyword that stands for several bits precedes those for its parts.

/// The components of `allockind`.
pub const ALLOC_KINDS: &[(&str, u64)] =
    &[("alloc", 1), ("realloc", 2), ("free", 4), ("uninitialized", 8), ("zeroed", 16), ("aligned", 32)];

/// The components of `captures`.
pub const CAPTURE_COMPONENTS: &[(&str, u64)] =
    &[("address", 3), ("address_is_null", 1), ("provenance", 12), ("read_provenance", 4), ("none", 0)];

/// The modes of `denormal_fpenv`, indexed by their numbers.
pub const DENORMAL_MODES: &[(&str, u64)] = &[("ieee", 0), ("preservesign", 1), ("positivezero", 2), ("dynamic", 3)];

/// The classes of `nofpclass`.
#[rustfmt::skip]
pub const FLOAT_CLASSES: &[(&str, u64)] = &[
    ("all", 0x3ff), ("nan", 0x3), ("snan", 0x1), ("qnan", 0x2), ("inf", 0x204), ("ninf", 0x4), ("pinf", 0x200),
    ("zero", 0x60), ("nzero", 0x20), ("pzero", 0x40), ("sub", 0x90), ("nsub", 0x10), ("psub", 0x80),
    ("norm", 0x108), ("nnorm", 0x8), ("pnorm", 0x100),
];

/// The kinds of access in `memory`, indexed by their numbers.
pub const MEMORY_ACCESSES: &[(&str, u64)] = &[("none", 0), ("read", 1), ("write", 2), ("readwrite", 3)];

/// The bits of `memory` for what pointer arguments point to.
pub const ARGUMENT_MEMORY: u64 = 0x3;
/// The bits of `memory` for what the module cannot name.
pub const INACCESSIBLE_MEMORY: u64 = 0xc;
/// The bits of `memory` for `errno`.
pub const ERRNO_MEMORY: u64 = 0x30;
/// The bits of `memory` for what no other location covers.
pub const OTHER_MEMORY: u64 = 0xc0;
/// The bits of `memory` for the two locations of target state.
pub const TARGET_MEMORY: u64 = 0xf00;
/// The bits of `memory` that permit reading. Multiplied by an access, this gives that access to every location.
pub const READ_MEMORY: u64 = 0x555;
/// All the bits of `memory`.
pub const ALL_MEMORY: u64 = 0xfff;

/// The named locations of `memory`, with their bits.
pub const MEMORY_LOCATIONS: &[(&str, u64)] = &[
    ("argmem", ARGUMENT_MEMORY),
    ("inaccessiblemem", INACCESSIBLE_MEMORY),
    ("errnomem", ERRNO_MEMORY),
    ("target_mem0", 0x300),
    ("target_mem1", 0xc00),
];
