//! The names by which textual IR spells the numbers in debug-information nodes.

use std::sync::LazyLock;

use gimli::constants::{DwAte, DwCc, DwLang, DwLname, DwMacinfo, DwOp, DwTag, DwVirtuality};
use rustc_hash::FxHashMap;

use super::{DiFlags, SubprogramFlags};

/// The operations that LLVM adds to those of DWARF in a `DIExpression`.
#[allow(missing_docs, reason = "named as in the language, without `DW_OP_LLVM_`")]
pub mod llvm_op {
    pub const FRAGMENT: u64 = 0x1000;
    pub const CONVERT: u64 = 0x1001;
    pub const TAG_OFFSET: u64 = 0x1002;
    pub const ENTRY_VALUE: u64 = 0x1003;
    pub const IMPLICIT_POINTER: u64 = 0x1004;
    pub const ARG: u64 = 0x1005;
    pub const EXTRACT_BITS_SEXT: u64 = 0x1006;
    pub const EXTRACT_BITS_ZEXT: u64 = 0x1007;
}

/// The enumerators that gimli does not have.
#[rustfmt::skip]
const LLVM_ENUMERATORS: &[(&str, u64)] = &[
    ("DW_OP_LLVM_fragment", llvm_op::FRAGMENT), ("DW_OP_LLVM_convert", llvm_op::CONVERT),
    ("DW_OP_LLVM_tag_offset", llvm_op::TAG_OFFSET), ("DW_OP_LLVM_entry_value", llvm_op::ENTRY_VALUE),
    ("DW_OP_LLVM_implicit_pointer", llvm_op::IMPLICIT_POINTER), ("DW_OP_LLVM_arg", llvm_op::ARG),
    ("DW_OP_LLVM_extract_bits_sext", llvm_op::EXTRACT_BITS_SEXT),
    ("DW_OP_LLVM_extract_bits_zext", llvm_op::EXTRACT_BITS_ZEXT),
    ("DW_TAG_LLVM_ptrauth_type", 0x4300), ("DW_TAG_LLVM_annotation", 0x6000),
    ("DW_CC_BORLAND_stdcall", 0xb1), ("DW_CC_BORLAND_pascal", 0xb2), ("DW_CC_BORLAND_msfastcall", 0xb3),
    ("DW_CC_BORLAND_thiscall", 0xb5), ("DW_CC_LLVM_vectorcall", 0xc0), ("DW_CC_LLVM_Win64", 0xc1),
    ("DW_CC_LLVM_X86_64SysV", 0xc2), ("DW_CC_LLVM_AAPCS", 0xc3), ("DW_CC_LLVM_AAPCS_VFP", 0xc4),
    ("DW_CC_LLVM_IntelOclBicc", 0xc5), ("DW_CC_LLVM_SpirFunction", 0xc6), ("DW_CC_LLVM_DeviceKernel", 0xc7),
    ("DW_CC_LLVM_OpenCLKernel", 0xc7), ("DW_CC_LLVM_Swift", 0xc8), ("DW_CC_LLVM_PreserveMost", 0xc9),
    ("DW_CC_LLVM_PreserveAll", 0xca), ("DW_CC_LLVM_X86RegCall", 0xcb), ("DW_CC_LLVM_M68kRTD", 0xcc),
    ("DW_CC_LLVM_PreserveNone", 0xcd), ("DW_CC_LLVM_RISCVVectorCall", 0xce), ("DW_CC_LLVM_SwiftTail", 0xcf),
    ("DW_CC_LLVM_RISCVVLSCall", 0xd0),
    ("DW_APPLE_ENUM_KIND_Closed", 0), ("DW_APPLE_ENUM_KIND_Open", 1),
    ("DW_LLVM_LANG_DIALECT_simt", 1), ("DW_LLVM_LANG_DIALECT_tile", 2),
    ("CSK_MD5", 1), ("CSK_SHA1", 2), ("CSK_SHA256", 3),
    ("NoDebug", 0), ("FullDebug", 1), ("LineTablesOnly", 2), ("DebugDirectivesOnly", 3),
    ("Default", 0), ("GNU", 1), ("None", 2), ("Apple", 3),
    ("Binary", 0), ("Decimal", 1), ("Rational", 2),
    ("false", 0), ("true", 1),
];

/// Returns gimli's name for `number` among the enumerators that start with `prefix`.
fn get_standard_name(prefix: &str, number: u64) -> Option<&'static str> {
    match prefix {
        "DW_TAG_" => DwTag(number.try_into().ok()?).static_string(),
        "DW_LANG_" => DwLang(number.try_into().ok()?).static_string(),
        "DW_LNAME_" => DwLname(number.try_into().ok()?).static_string(),
        "DW_ATE_" => DwAte(number.try_into().ok()?).static_string(),
        "DW_CC_" => DwCc(number.try_into().ok()?).static_string(),
        "DW_OP_" => DwOp(number.try_into().ok()?).static_string(),
        "DW_MACINFO_" => DwMacinfo(number.try_into().ok()?).static_string(),
        "DW_VIRTUALITY_" => DwVirtuality(number.try_into().ok()?).static_string(),
        _ => None,
    }
}

/// Returns the name of `number` among the enumerators that start with `prefix`, such as `DW_TAG_`.
pub fn get_enumerator_name(prefix: &str, number: u64) -> Option<&'static str> {
    let extension = LLVM_ENUMERATORS.iter().find(|entry| entry.1 == number && entry.0.starts_with(prefix));
    extension.map(|entry| entry.0).or_else(|| get_standard_name(prefix, number))
}

/// Returns the number of an enumerator or a flag, such as `DW_TAG_member` or `DIFlagPublic`.
pub fn get_enumerator_value(name: &[u8]) -> Option<u64> {
    static VALUES: LazyLock<FxHashMap<&[u8], u64>> = LazyLock::new(|| {
        let prefixes =
            ["DW_TAG_", "DW_LANG_", "DW_LNAME_", "DW_ATE_", "DW_CC_", "DW_OP_", "DW_MACINFO_", "DW_VIRTUALITY_"];
        let vendor_tags = (0x4080..0x4210).chain(0xa000..0xa030).chain(0xb000..0xb005).map(|tag| ("DW_TAG_", tag));
        let vendor_languages = [0x8001, 0x8e57, 0xb000].map(|language| ("DW_LANG_", language));
        let standard = prefixes.into_iter().flat_map(|prefix| (0..0x100).map(move |number| (prefix, number)));
        let numbers = standard.chain(vendor_tags).chain(vendor_languages);
        let named = numbers.filter_map(|(prefix, number)| Some((get_standard_name(prefix, number)?, number)));
        named.chain(LLVM_ENUMERATORS.iter().copied()).map(|(name, number)| (name.as_bytes(), number)).collect()
    });
    match name {
        b"DIFlagZero" | b"DISPFlagZero" => Some(0),
        _ if let Some(flag) = name.strip_prefix(b"DIFlag") => {
            Some(DiFlags::from_name(str::from_utf8(flag).ok()?)?.bits())
        }
        _ if let Some(flag) = name.strip_prefix(b"DISPFlag") => {
            Some(SubprogramFlags::from_name(str::from_utf8(flag).ok()?)?.bits())
        }
        _ => VALUES.get(name).copied(),
    }
}

/// Returns the number of arguments that follow `operation` in a `DIExpression`.
pub fn get_operation_argument_count(operation: u64) -> usize {
    use gimli::constants::*;
    match (operation, DwOp(operation as u8)) {
        (llvm_op::FRAGMENT | llvm_op::CONVERT | llvm_op::EXTRACT_BITS_SEXT | llvm_op::EXTRACT_BITS_ZEXT, _) => 2,
        (llvm_op::TAG_OFFSET | llvm_op::ENTRY_VALUE | llvm_op::ARG, _) => 1,
        (0x100.., _) => 0,
        (_, op) if op == DW_OP_bregx => 2,
        (_, op) => usize::from(
            [DW_OP_constu, DW_OP_consts, DW_OP_plus_uconst, DW_OP_deref_size, DW_OP_regx].contains(&op)
                || (DW_OP_breg0..=DW_OP_breg31).contains(&op),
        ),
    }
}
