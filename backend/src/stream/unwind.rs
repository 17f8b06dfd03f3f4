//! Call-frame instructions, in a form that is small and can be copied.

use gimli::constants::{DW_OP_breg18, DW_OP_bregx, DW_OP_consts, DW_OP_mul, DW_OP_plus};
use gimli::leb128::write::Leb128;
use gimli::write::{CallFrameInstruction, Expression};
use gimli::{AArch64, Register};
use mcc_aarch64::mir::{Reg, RegSet};

/// A change to how the caller's registers are found. CFA is the canonical frame address: `sp` on entry.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum UnwindRule {
    /// The CFA is this register plus this many bytes.
    Cfa(Reg, i32),
    /// The CFA is the same register as before plus this many bytes.
    CfaOffset(i32),
    /// The register is saved this many bytes from the CFA.
    Saved(Reg, i32),
    /// The low half of a vector register is saved at the CFA plus `bytes` plus `vectors` times the vector length.
    SavedScalable {
        /// The register.
        reg: Reg,
        /// The fixed part of the offset.
        bytes: i32,
        /// The scalable part of the offset.
        vectors: i16,
    },
    /// The register holds the caller's value again.
    Restored(Reg),
    /// The caller's x18 is one entry of the shadow call stack below this function's.
    ShadowStackPushed,
    /// The return address has been signed, or authenticated.
    ToggleSigned,
    /// Pushes the current rules.
    Remember,
    /// Pops the rules that were pushed last.
    Recall,
}

/// The DWARF number of a general or vector register.
pub(crate) fn dwarf_register(reg: Reg) -> Register {
    let first = if RegSet::VECTOR.contains(reg) { AArch64::V0 } else { AArch64::X0 };
    Register(first.0 + reg.encoding() as u16)
}

/// The DWARF expression that adds bytes and vectors to the CFA. The register VG counts a vector's doublewords.
pub(crate) fn scalable_address(bytes: i32, vectors: i16) -> Vec<u8> {
    let constant = |value: i64| [&[DW_OP_consts.0], Leb128::signed(value).bytes()].concat();
    let times_length = [DW_OP_bregx.0, AArch64::VG.0 as u8, 0, DW_OP_mul.0];
    [&constant(bytes.into())[..], &[DW_OP_plus.0], &constant(8 * i64::from(vectors)), &times_length, &[DW_OP_plus.0]]
        .concat()
}

/// The DWARF expression for `x18 - 8`.
pub(crate) fn shadow_stack_value() -> Vec<u8> {
    [&[DW_OP_breg18.0], Leb128::signed(-8).bytes()].concat()
}

impl From<UnwindRule> for CallFrameInstruction {
    fn from(rule: UnwindRule) -> CallFrameInstruction {
        match rule {
            UnwindRule::Cfa(reg, offset) => Self::Cfa(dwarf_register(reg), offset),
            UnwindRule::CfaOffset(offset) => Self::CfaOffset(offset),
            UnwindRule::Saved(reg, offset) => Self::Offset(dwarf_register(reg), offset),
            UnwindRule::SavedScalable { reg, bytes, vectors } => {
                Self::Expression(dwarf_register(reg), Expression::raw(scalable_address(bytes, vectors)))
            }
            UnwindRule::Restored(reg) => Self::Restore(dwarf_register(reg)),
            UnwindRule::ShadowStackPushed => Self::ValExpression(AArch64::X18, Expression::raw(shadow_stack_value())),
            UnwindRule::ToggleSigned => Self::NegateRaState,
            UnwindRule::Remember => Self::RememberState,
            UnwindRule::Recall => Self::RestoreState,
        }
    }
}
