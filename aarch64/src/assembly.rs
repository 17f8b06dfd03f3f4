//! The output of the assembler: sections, symbols, relocations and unwind rules.

use std::sync::Arc;

use gimli::write::CallFrameInstruction;
use gimli::{DwEhPe, Register};
use mcc_ir::{GlobalId, SourceOffset, Visibility};
use object::elf::{RelocationType, SectionFlags, SectionType, SymbolType};
use oxc_index::IndexVec;

oxc_index::define_index_type! {
    /// A section of an [`Assembly`]. The first is the one that the text starts in.
    pub struct SectionId = u32;
}

oxc_index::define_index_type! {
    /// A symbol of an [`Assembly`].
    pub struct SymbolId = u32;
}

/// The section that the text starts in.
pub(crate) const FIRST: SectionId = SectionId::from_raw_unchecked(0);

/// Assembled text.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Assembly {
    /// The sections, in the order that they were first named.
    pub sections: IndexVec<SectionId, Section>,
    /// Every name that was seen. Those that are neither defined, declared nor relocated against mean nothing.
    pub symbols: IndexVec<SymbolId, Symbol>,
    /// What `.cfi_startproc` and `.cfi_endproc` enclose.
    pub frames: Vec<Frame>,
    /// What inline assembly adds to the frame of its function. Offsets count from the start of the first section.
    pub function_frame: FrameDescription,
    /// The numbered labels, through which inline statements may refer to each other.
    pub numbered_labels: Vec<NumberedLabel>,
    /// The messages of the `.warning` directives.
    pub warnings: Vec<String>,
    /// Whether a directive may have disabled a target feature.
    pub changes_target: bool,
    /// The `.symver` directives.
    pub versions: Vec<(SymbolId, VersionedName)>,
}

/// The definitions of one label such as `1:` in a text, and the references that leave the text.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct NumberedLabel {
    /// Its number.
    pub number: u64,
    /// The undefined symbol that `1b` stands for before the first definition, if the text uses it.
    pub previous: Option<SymbolId>,
    /// The first and the last definition.
    pub definitions: Option<(SymbolId, SymbolId)>,
    /// The undefined symbol that `1f` stands for after the last definition, if the text uses it.
    pub next: Option<SymbolId>,
}

/// The name that `.symver` gives to a symbol.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct VersionedName {
    /// `name@version`, with one to three `@`.
    pub name: Vec<u8>,
    /// Whether it replaces the name of a defined symbol, instead of being an additional one.
    pub removes_original: bool,
}

/// `SHF_AARCH64_PURECODE`: the section holds only instructions, so it need not be readable.
pub const SHF_AARCH64_PURECODE: SectionFlags = SectionFlags(0x2000_0000);

/// Sections that the linker keeps or drops together.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Group {
    /// Its name.
    pub name: Vec<u8>,
    /// Whether the linker keeps only one group of the name.
    pub is_comdat: bool,
}

/// What a `.section` directive says. The name decides what it leaves out.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct SectionHeader {
    /// Its name. It is empty for the section of the function that contains the text.
    pub name: Vec<u8>,
    /// The number that orders these contents among the others of the section.
    pub subsection: u32,
    /// Its type.
    pub kind: Option<SectionType>,
    /// Its flags, without that for being in a group.
    pub flags: SectionFlags,
    /// The size of the pieces that the linker may merge, or 0.
    pub entry_size: u8,
    /// Its group.
    pub group: Option<Group>,
    /// Whether it joins the group of the section that was current before it.
    pub inherits_group: bool,
    /// The symbol whose section this one is dropped with.
    pub linked: Option<SymbolId>,
    /// The `unique` number that distinguishes it from other sections of the same name and group.
    pub unique_id: Option<i64>,
}

/// The contents of a section.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Section {
    /// What it is.
    pub header: SectionHeader,
    /// A nameless symbol at its start.
    pub start: SymbolId,
    /// Its alignment in bytes.
    pub align: u64,
    /// Its bytes; zeros where it only reserves space.
    pub bytes: Vec<u8>,
    /// Its relocations.
    pub relocations: Vec<Relocation>,
    /// Its fields that hold the distance between two symbols, which is not known within the text.
    pub differences: Vec<Difference>,
    /// The offsets at which code (`true`) and data (`false`) begin.
    pub mapping: Vec<(u64, bool)>,
}

/// A place that the linker completes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Relocation {
    /// Where it lies in its section.
    pub offset: u64,
    /// Its ELF type.
    pub kind: RelocationType,
    /// What it points at.
    pub symbol: SymbolId,
    /// What is added to that address.
    pub addend: i64,
}

/// A field that holds `plus - minus + addend`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "the terms of the expression")]
pub struct Difference {
    /// The offset of the field in its section.
    pub offset: u64,
    /// The size of the field in bytes.
    pub size: usize,
    pub plus: SymbolId,
    pub minus: SymbolId,
    pub addend: i64,
}

/// Who sees a symbol.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs, reason = "named as in ELF")]
pub enum Binding {
    Local,
    Global,
    Weak,
}

/// What a symbol stands for.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum Definition {
    /// Something outside the text.
    #[default]
    Undefined,
    /// An offset in a section.
    At(SectionId, u64),
    /// A number.
    Absolute(i64),
    /// A symbol outside the text, plus an offset.
    Alias(SymbolId, i64),
    /// Memory that the linker allocates, with this alignment.
    Common(u64),
}

/// A symbol, with what directives have said about it.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct Symbol {
    /// Its name; empty for a numbered label.
    pub name: Vec<u8>,
    /// What it stands for.
    pub definition: Definition,
    /// Who sees it.
    pub binding: Option<Binding>,
    /// How far it is seen.
    pub visibility: Option<Visibility>,
    /// Its type.
    pub kind: Option<SymbolType>,
    /// Its size in bytes.
    pub size: Option<u64>,
    /// Whether it is a function that preserves more than the base convention does.
    pub variant_convention: bool,
    /// Whether it is assigned a value, which may be assigned again, rather than a label.
    pub is_variable: bool,
}

impl Symbol {
    /// Returns `true` if the text defines it.
    pub fn is_defined(&self) -> bool {
        self.definition != Definition::Undefined
    }

    /// Returns `true` if the text at most refers to it.
    pub fn is_only_referenced(&self) -> bool {
        let Symbol { binding, visibility, kind, size, variant_convention, .. } = *self;
        !self.is_defined() && (binding, visibility, kind, size, variant_convention) == (None, None, None, None, false)
    }

    /// Whether it has no name for the linker to see.
    pub fn is_temporary(&self) -> bool {
        self.name.is_empty() || self.name.starts_with(b".L") && self.binding.is_none()
    }
}

/// How to unwind through a stretch of code.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Frame {
    /// The section of the code.
    pub section: SectionId,
    /// The offsets of the code.
    pub range: std::ops::Range<u64>,
    /// Its rules and attributes.
    pub description: FrameDescription,
}

/// What the `.cfi_` directives say about a frame.
#[derive(Clone, Default, PartialEq, Eq, Debug)]
pub struct FrameDescription {
    /// Each rule, after the distance from the start at which it takes effect.
    pub rules: Vec<(u32, FrameRule)>,
    /// Whether the frame starts without the usual rule for the canonical frame address.
    pub is_simple: bool,
    /// The letter that marks a signal frame (`S`), a return address signed with key B (`B`) or a tagged stack (`G`).
    pub augmentation: Option<u8>,
    /// The register that holds the return address, if that is not x30.
    pub return_column: Option<Register>,
    /// The encoding, symbol and addend of the pointer to the personality routine.
    pub personality: Option<(DwEhPe, SymbolId, i64)>,
    /// The same for the language-specific data area.
    pub lsda: Option<(DwEhPe, SymbolId, i64)>,
}

impl FrameDescription {
    /// Sets [`FrameDescription::augmentation`] to `letter`.
    ///
    /// # Errors
    ///
    /// The frame already has another letter.
    pub fn add_augmentation(&mut self, letter: u8) -> Result<(), String> {
        match self.augmentation.replace(letter).filter(|&other| other != letter) {
            Some(other) => Err(format!(
                "a frame with both the augmentations `{}` and `{}` is not supported",
                char::from(other),
                char::from(letter)
            )),
            None => Ok(()),
        }
    }
}

/// A call-frame rule, which may depend on the offset of the canonical frame address (CFA) from its register.
#[derive(Clone, PartialEq, Eq, Debug)]
pub enum FrameRule {
    /// An instruction that stands for itself.
    Absolute(CallFrameInstruction),
    /// The offset of the CFA grows by this many bytes.
    AdjustCfaOffset(i32),
    /// The register is saved this many bytes from the register of the CFA.
    RelativeOffset(Register, i32),
}

/// A statement of inline assembly. Its sequence holds the bytes of its code, and the rest is applied where those land.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Embedded {
    /// The text, with its operands substituted.
    pub text: Vec<u8>,
    /// What it assembles to. The first section is the sequence.
    pub assembly: Arc<Assembly>,
    /// Its position in the IR.
    pub position: SourceOffset,
    /// The globals that are its operands.
    pub globals: Vec<GlobalId>,
    /// For `asm goto`, the names that the text has for the targets of all edges but the first, without their `.L`.
    pub labels: Vec<Vec<u8>>,
    /// Whether an exception may pass through it.
    pub may_unwind: bool,
    /// For an `invoke`, its entry of [`Function::landing_pads`](crate::mir::Function::landing_pads).
    pub landing_pad: Option<u32>,
}

impl Embedded {
    /// The section that lies within the function.
    pub fn code(&self) -> &Section {
        &self.assembly.sections[FIRST]
    }
}
