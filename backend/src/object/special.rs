//! What a module says to the linker and the loader: the `llvm.*` variables, and notes.

use mcc_ir::{Align, Constant, Error, Global, GlobalId, Linkage, Module, Result, Type};
use object::elf::{self, SectionFlags};

use super::data::Linear;
use super::model::{Binding, Place, SectionKey, Symbol};
use super::sections::implied_by_name;
use super::{Builder, Definition};

/// The priority of constructors that name none. They run last.
const DEFAULT_PRIORITY: u64 = 65535;

/// `GNU_PROPERTY_AARCH64_FEATURE_1_GCS`: the code works with a guarded control stack.
const FEATURE_1_GCS: u32 = 1 << 2;

/// The module flags that make up the flags of an Objective-C image, each with its position in the word.
const OBJC_IMAGE_FLAGS: [(&str, u32); 8] = [
    ("Objective-C Garbage Collection", 0),
    ("Objective-C GC Only", 0),
    ("Objective-C Is Simulated", 0),
    ("Objective-C Class Properties", 0),
    ("Objective-C Image Swift Version", 0),
    ("Swift ABI Version", 8),
    ("Swift Minor Version", 16),
    ("Swift Major Version", 24),
];

/// Whether a variable is a message to the code generator, and not data.
pub fn is_special(global: &Global<'_>) -> bool {
    global.linkage == Linkage::Appending || global.section.as_deref() == Some(b"llvm.metadata")
}

/// The protections that the module's flags promise to the loader.
pub fn promised_protections(module: &Module<'_>) -> u32 {
    let flags = [
        ("branch-target-enforcement", elf::GNU_PROPERTY_AARCH64_FEATURE_1_BTI),
        ("sign-return-address", elf::GNU_PROPERTY_AARCH64_FEATURE_1_PAC),
        ("guarded-control-stack", FEATURE_1_GCS),
    ];
    flags.iter().filter(|(name, _)| module.flag(name).is_some_and(|value| value != 0)).map(|&(_, bit)| bit).sum()
}

fn members(value: &Constant) -> &[Constant] {
    if let Constant::Aggregate(members) = value { members } else { &[] }
}

fn global_in(module: &Module<'_>, value: &Constant) -> Option<GlobalId> {
    Linear::evaluate(module.types.data_layout(), Type::PTR, value)?.plus
}

impl Builder<'_> {
    /// Notes what `llvm.used` lists. This decides sections, so it comes before any definition.
    pub(super) fn retain_used(&mut self, definitions: &[(GlobalId, Definition)]) {
        let Some(used) = self.module.find(b"llvm.used") else { return };
        if let Some((_, Definition::Value(list))) = definitions.iter().find(|(id, _)| *id == used) {
            self.retained.extend(members(list).iter().filter_map(|value| global_in(self.module, value)));
        }
    }

    pub(super) fn define_special(&mut self, id: GlobalId, value: &Constant) -> Result<()> {
        let global = &self.module[id];
        match &global.name[..] {
            b"llvm.global_ctors" => self.define_structors(".init_array", value),
            b"llvm.global_dtors" => self.define_structors(".fini_array", value),
            b"llvm.used" | b"llvm.compiler.used" => Ok(()),
            _ if global.section.as_deref() == Some(b"llvm.metadata") => Ok(()),
            _ => Err(self.error(id, "has appending linkage, which ELF has only for the llvm.* variables")),
        }
    }

    /// Each entry holds a priority, a function, and optionally a global that the entry is dropped with.
    fn define_structors(&mut self, array: &str, list: &Constant) -> Result<()> {
        for entry in members(list).iter().map(members) {
            let Some(function) = entry.get(1).and_then(|value| global_in(self.module, value)) else { continue };
            let group =
                match entry.get(2).and_then(|value| global_in(self.module, value)).map(|id| (id, &self.module[id])) {
                    Some((_, key)) if key.definition.is_none() || key.linkage == Linkage::AvailableExternally => {
                        continue;
                    }
                    Some((key, _)) => self.group_of(key)?,
                    None => None,
                };
            let name = match entry[0] {
                Constant::Bits(DEFAULT_PRIORITY..) => array.to_owned(),
                Constant::Bits(priority) => format!("{array}.{priority:05}"),
                _ => format!("{array}.00000"),
            };
            let (kind, flags) = implied_by_name(array.as_bytes());
            let key = SectionKey { name: name.into_bytes().into(), group, ..SectionKey::new(b"", kind, flags) };
            let (section, symbol) = (self.object.section(key), self.symbol(function));
            self.object.append_pointer(section, symbol, 0);
        }
        Ok(())
    }

    /// Adds the version and the flags that an Objective-C runtime reads, if the module names a section for them.
    pub(super) fn add_objc_image_info(&mut self) -> Result<()> {
        let Some(flag) = self.module.get_flag_node("Objective-C Image Info Section") else { return Ok(()) };
        let Some(name) = flag.operand(2).string().filter(|name| !name.iter().any(u8::is_ascii_control)) else {
            return Err(Error::new(flag.position, "\"Objective-C Image Info Section\" requires the name of a section"));
        };
        let get_word = |name| self.module.flag(name).unwrap_or(0) as u32;
        let flags = OBJC_IMAGE_FLAGS.iter().fold(0, |flags, &(name, shift)| flags | get_word(name) << shift);
        let words = [get_word("Objective-C Image Info Version"), flags].map(u32::to_le_bytes);
        let section = self.object.section(SectionKey::new(name, elf::SHT_PROGBITS, elf::SHF_ALLOC));
        let place = Place::At(section, self.object.sections[section].append(words.as_flattened(), false));
        self.object.symbols.push(Symbol::new(b"OBJC_IMAGE_INFO"[..].into(), Binding::Local, place));
        Ok(())
    }

    /// Adds the notes on whether the stack must be executable, and on the protections.
    pub(super) fn add_notes(&mut self) {
        // Only a trampoline is code on the stack.
        let mut globals = (0..self.module.global_count()).map(|index| &self.module[mcc_ir::GlobalId::new(index)]);
        let runs_stack = globals.any(|global| *global.name == *b"llvm.init.trampoline");
        let stack = if runs_stack { elf::SHF_EXECINSTR } else { SectionFlags::default() };
        self.object.section(SectionKey::new(b".note.GNU-stack", elf::SHT_PROGBITS, stack));

        if self.protections != 0 {
            let header = [4, 16, elf::NT_GNU_PROPERTY_TYPE_0.0, u32::from_le_bytes(*b"GNU\0")];
            let property = [elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND.0, 4, self.protections, 0];
            let note = self.object.section(SectionKey::new(b".note.gnu.property", elf::SHT_NOTE, elf::SHF_ALLOC));
            let note = &mut self.object.sections[note];
            note.align_to(Align::covering(8));
            note.append(
                [header, property].map(|words| words.map(u32::to_le_bytes)).as_flattened().as_flattened(),
                false,
            );
        }
    }
}
