//! One function's finished bytes, with all that an object file records about them.

use gimli::constants::{DW_EH_PE_indirect, DW_EH_PE_pcrel, DW_EH_PE_sdata4, DW_EH_PE_sdata8, DwEhPe};
use mcc_aarch64::asm::Embedded;
use mcc_aarch64::features::Features;
use mcc_aarch64::mir::Reg;
use mcc_ir::{GlobalId, StackMap};
use object::elf::RelocationType;

use super::UnwindRule;
use crate::frame::SigningKey;

/// What a relocation points at.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// A global of the module.
    Global(GlobalId),
    /// A hidden cell of data that holds the address of a global, like `DW.ref.name`.
    PointerTo(GlobalId),
    /// This entry of [`FunctionCode::literals`].
    Literal(u32),
    /// The start of the function's own [`FunctionCode::text`].
    Text,
    /// The start of the function's own [`FunctionCode::read_only`].
    ReadOnly,
}

/// A place in a [`Fragment`] that the linker completes. Its field in the bytes is zero.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Relocation {
    /// Where it lies, from the start of the fragment.
    pub offset: u32,
    /// Its ELF type.
    pub kind: RelocationType,
    /// What it points at.
    pub target: Target,
    /// What is added to the target's address.
    pub addend: i64,
}

/// Bytes for one section.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Fragment {
    /// The contents.
    pub bytes: Vec<u8>,
    /// The alignment in bytes that they need, if that is more than 4.
    pub align: u32,
    /// The relocations, in ascending order of offset.
    pub relocations: Vec<Relocation>,
}

/// A read-only constant that is aligned to its size, and may be merged with equal ones.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Literal {
    /// The contents, in the low bytes.
    pub bits: u128,
    /// The size in bytes: 4, 8 or 16.
    pub size: u8,
}

/// How to unwind through a function.
///
/// The rules assume the usual CIE: code alignment 4, data alignment -4, return address in x30, and `sp + 0` as the
/// canonical frame address.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Unwind {
    /// Each rule, after the offset in the text from which it holds.
    pub rules: Vec<(u32, UnwindRule)>,
    /// The personality routine. It is there exactly if the function has an exception table.
    pub personality: Option<GlobalId>,
    /// The key that signs the return address. Key B needs a `B` in the CIE's augmentation.
    pub key: SigningKey,
    /// The size of the pointers to the text, the personality routine and the exception table.
    pub pointer_size: PointerSize,
}

/// The size of the relative pointers in unwind and exception tables.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum PointerSize {
    /// 32 bits, for the small code model.
    #[default]
    Word,
    /// 64 bits, for the large code model.
    DoubleWord,
}

impl PointerSize {
    /// Returns the size in bytes.
    pub fn bytes(self) -> usize {
        if self == PointerSize::Word { 4 } else { 8 }
    }

    /// Returns the encoding of a pointer to a target.
    pub fn direct_encoding(self) -> DwEhPe {
        DW_EH_PE_pcrel | if self == PointerSize::Word { DW_EH_PE_sdata4 } else { DW_EH_PE_sdata8 }
    }

    /// Returns the encoding of a pointer to a cell that holds the address of a target.
    pub fn indirect_encoding(self) -> DwEhPe {
        DW_EH_PE_indirect | self.direct_encoding()
    }
}

/// What a runtime is told about the frame at one place in the code.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct StackMapRecord {
    /// The place; for a call, its return address.
    pub offset: u32,
    /// The values, with each slot as a register and a distance from it.
    pub map: StackMap<(Reg, i32)>,
}

/// A statement of inline assembly in a function's text.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct InlineAssembly {
    /// The offset of its code.
    pub offset: u32,
    /// The statement.
    pub statement: Embedded,
    /// The offset of each of its [`Embedded::labels`].
    pub label_offsets: Vec<u32>,
}

/// A compiled function. Offsets count from the start of [`FunctionCode::text`].
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct FunctionCode {
    /// The instructions.
    pub text: Fragment,
    /// Where the function's symbol points. It is 0 unless `patchable-function-prefix` puts `nop`s before the entry.
    pub entry: u32,
    /// The offset to record in `__patchable_function_entries`.
    pub patchable_entry: Option<u32>,
    /// The constants that the text loads, unless they are pooled. One may be listed several times.
    pub literals: Vec<Literal>,
    /// Pooled literals and jump tables, which belong in the function's comdat group. Most often empty.
    pub read_only: Fragment,
    /// The contents for `.gcc_except_table`, which belong in that group too. Most often empty.
    pub exception_table: Fragment,
    /// The offset of each block whose address is taken, by its `blockaddress` symbol.
    pub block_addresses: Vec<(GlobalId, u32)>,
    /// The inline assembly, in ascending order of offset.
    pub embedded: Vec<InlineAssembly>,
    /// The target features that an assembler needs for the text.
    pub features: Features,
    /// The records for `.llvm_stackmaps`, in ascending order of offset.
    pub stack_maps: Vec<StackMapRecord>,
    /// The size of the frame, without dynamic allocations or realignment and at the least vector length.
    pub frame_bytes: u64,
    /// Whether `sp` may lie further below its value on entry than that.
    pub is_frame_dynamic: bool,
    /// The entry for `.eh_frame`, which covers the text from `entry` on, if the function needs one.
    pub unwind: Option<Unwind>,
    /// Whether every target of an indirect branch has a landing pad, as the BTI property promises.
    pub has_branch_targets: bool,
    /// Whether a return address on the stack is signed, as the PAC property promises.
    pub signs_return_address: bool,
}
