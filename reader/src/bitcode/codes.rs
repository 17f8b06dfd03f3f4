//! The numbers of the blocks and records of LLVM's bitcode, and of the enumerations within records.

use mcc_ir::{Flags, Opcode, Type};

pub mod block {
    pub const BLOCK_INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const USE_LISTS: u64 = 18;
    pub const MODULE_PATHS: u64 = 19;
    pub const THIN_LTO_SUMMARY: u64 = 20;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const ATTACHMENT_KINDS: u64 = 22;
    pub const STRING_TABLE: u64 = 23;
    pub const FULL_LTO_SUMMARY: u64 = 24;
    pub const SYNC_SCOPES: u64 = 26;
}

pub mod module {
    pub const VERSION: u64 = 1;
    pub const TRIPLE: u64 = 2;
    pub const DATA_LAYOUT: u64 = 3;
    pub const ASM: u64 = 4;
    pub const SECTION_NAME: u64 = 5;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const COLLECTOR_NAME: u64 = 11;
    pub const COMDAT: u64 = 12;
    pub const VALUE_NAMES_OFFSET: u64 = 13;
    pub const ALIAS: u64 = 14;
    pub const SOURCE_FILENAME: u64 = 16;
    pub const HASH: u64 = 17;
    pub const IFUNC: u64 = 18;
    pub const ASM_PROPERTY: u64 = 19;
    pub const GUIDS: u64 = 20;
}

pub mod ty {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const DOUBLE: u64 = 4;
    pub const LABEL: u64 = 5;
    pub const OPAQUE: u64 = 6;
    pub const INTEGER: u64 = 7;
    pub const TYPED_POINTER: u64 = 8;
    pub const HALF: u64 = 10;
    pub const ARRAY: u64 = 11;
    pub const VECTOR: u64 = 12;
    pub const X86_FP80: u64 = 13;
    pub const FP128: u64 = 14;
    pub const PPC_FP128: u64 = 15;
    pub const METADATA: u64 = 16;
    pub const X86_MMX: u64 = 17;
    pub const STRUCT: u64 = 18;
    pub const NAME: u64 = 19;
    pub const NAMED_STRUCT: u64 = 20;
    pub const FUNCTION: u64 = 21;
    pub const TOKEN: u64 = 22;
    pub const BFLOAT: u64 = 23;
    pub const X86_AMX: u64 = 24;
    pub const POINTER: u64 = 25;
    pub const TARGET: u64 = 26;
    pub const BYTE: u64 = 27;
}

pub mod constant {
    pub const SET_TYPE: u64 = 1;
    pub const NULL: u64 = 2;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const WIDE_INTEGER: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const STRING: u64 = 8;
    pub const C_STRING: u64 = 9;
    pub const BINARY: u64 = 10;
    pub const CAST: u64 = 11;
    pub const GEP_WITHOUT_FLAGS: u64 = 12;
    pub const SELECT: u64 = 13;
    pub const EXTRACT_ELEMENT: u64 = 14;
    pub const INSERT_ELEMENT: u64 = 15;
    pub const SHUFFLE: u64 = 16;
    pub const COMPARE: u64 = 17;
    pub const RESIZING_SHUFFLE: u64 = 19;
    pub const INBOUNDS_GEP: u64 = 20;
    pub const BLOCK_ADDRESS: u64 = 21;
    pub const DATA: u64 = 22;
    pub const GEP_WITH_RANGE_INDEX: u64 = 24;
    pub const UNARY: u64 = 25;
    pub const POISON: u64 = 26;
    pub const DSO_LOCAL_EQUIVALENT: u64 = 27;
    pub const NO_CFI: u64 = 29;
    pub const INLINE_ASM: u64 = 30;
    pub const GEP_WITH_RANGE: u64 = 31;
    pub const GEP: u64 = 32;
    pub const PTRAUTH: u64 = 33;
    pub const PTRAUTH_WITH_SYMBOL: u64 = 34;
    pub const BYTE: u64 = 35;
    pub const WIDE_BYTE: u64 = 36;
}

/// The records of debug-information nodes are listed with their fields in `metadata::nodes`.
pub mod metadata {
    pub const VALUE: u64 = 2;
    pub const TUPLE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_TUPLE: u64 = 5;
    pub const LOCATION: u64 = 7;
    pub const NAMED_NODE: u64 = 10;
    pub const EXPRESSION: u64 = 29;
    pub const STRINGS: u64 = 35;
    pub const GLOBAL_ATTACHMENTS: u64 = 36;
    pub const INDEX_OFFSET: u64 = 38;
    pub const INDEX: u64 = 39;
    pub const ARGUMENT_LIST: u64 = 46;
}

pub mod function {
    pub const BLOCK_COUNT: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const EXTRACT_ELEMENT: u64 = 6;
    pub const INSERT_ELEMENT: u64 = 7;
    pub const SHUFFLE: u64 = 8;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const SWITCH: u64 = 12;
    pub const INVOKE: u64 = 13;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const VA_ARG: u64 = 23;
    pub const EXTRACT_VALUE: u64 = 26;
    pub const INSERT_VALUE: u64 = 27;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const INDIRECT_BRANCH: u64 = 31;
    pub const SAME_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const LOCATION: u64 = 35;
    pub const FENCE: u64 = 36;
    pub const RESUME: u64 = 39;
    pub const ATOMIC_LOAD: u64 = 41;
    pub const GEP: u64 = 43;
    pub const STORE: u64 = 44;
    pub const ATOMIC_STORE: u64 = 45;
    pub const COMPARE_EXCHANGE: u64 = 46;
    pub const LANDING_PAD: u64 = 47;
    pub const CLEANUP_RETURN: u64 = 48;
    pub const CATCH_RETURN: u64 = 49;
    pub const CATCH_PAD: u64 = 50;
    pub const CLEANUP_PAD: u64 = 51;
    pub const CATCH_SWITCH: u64 = 52;
    pub const BUNDLE: u64 = 55;
    pub const UNARY: u64 = 56;
    pub const CALL_BRANCH: u64 = 57;
    pub const FREEZE: u64 = 58;
    pub const ATOMIC_RMW: u64 = 59;
    pub const BLOCK_ADDRESS_USERS: u64 = 60;
    pub const DEBUG_VALUE: u64 = 61;
    pub const DEBUG_DECLARE: u64 = 62;
    pub const DEBUG_ASSIGN: u64 = 63;
    pub const DEBUG_SIMPLE_VALUE: u64 = 64;
    pub const DEBUG_LABEL: u64 = 65;
    pub const DEBUG_DECLARE_VALUE: u64 = 66;
}

/// The conversions, by their codes.
pub const CASTS: &[Opcode] = {
    use Opcode::*;
    &[
        Trunc,
        ZExt,
        SExt,
        FpToUi,
        FpToSi,
        UiToFp,
        SiToFp,
        FpTrunc,
        FpExt,
        PtrToInt,
        IntToPtr,
        Bitcast,
        AddrSpaceCast,
        PtrToAddr,
    ]
};

/// The code of the first predicate of `icmp`. Those of `fcmp` start at 0.
pub const FIRST_INT_PREDICATE: u64 = 32;

/// Returns the binary operation with the code `code` on operands of type `ty`.
#[inline]
pub fn decode_binary_opcode(code: u64, ty: Type) -> Option<Opcode> {
    use Opcode::*;
    const ON_INTEGERS: [Opcode; 13] = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    const ON_FLOATS: [Option<Opcode>; 7] = [Some(FAdd), Some(FSub), Some(FMul), None, Some(FDiv), None, Some(FRem)];
    if ty.is_float() { *ON_FLOATS.get(code as usize)? } else { ON_INTEGERS.get(code as usize).copied() }
}

/// Returns the flags that the bits `bits` stand for on the instruction `op`.
#[inline]
pub fn decode_flags(op: Opcode, bits: u64) -> Flags {
    use Opcode::*;
    const FAST_MATH: [Flags; 8] = [
        Flags::FAST,
        Flags::NO_NANS,
        Flags::NO_INFINITIES,
        Flags::NO_SIGNED_ZEROS,
        Flags::RECIPROCAL,
        Flags::CONTRACT,
        Flags::APPROXIMATE,
        Flags::REASSOCIATE,
    ];
    let select = |meanings: &[Flags], bits: u64| {
        let present = meanings.iter().enumerate().filter(|(index, _)| bits >> index & 1 != 0);
        present.fold(Flags::empty(), |all, (_, &flags)| all | flags)
    };
    match op {
        _ if bits == 0 => Flags::empty(),
        Add | Sub | Mul | Shl | Trunc => select(&[Flags::NO_UNSIGNED_WRAP, Flags::NO_SIGNED_WRAP], bits),
        // `inbounds` implies `nusw`, which text therefore omits.
        PtrAdd => select(
            &[Flags::IN_BOUNDS, Flags::NO_UNSIGNED_SIGNED_WRAP, Flags::NO_UNSIGNED_WRAP],
            bits & !((bits & 1) << 1),
        ),
        UDiv | SDiv | LShr | AShr => select(&[Flags::EXACT], bits),
        Or => select(&[Flags::DISJOINT], bits),
        ICmp => select(&[Flags::SAME_SIGN], bits),
        ZExt | UiToFp => select(&[Flags::NON_NEGATIVE], bits) | select(&FAST_MATH, bits >> 1),
        _ => select(&FAST_MATH, bits),
    }
}
