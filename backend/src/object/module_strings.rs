//! The named metadata that passes strings to the linker and to other tools.

use mcc_ir::metadata::MetadataId;
use mcc_ir::{Error, Name, Result};
use object::elf::{self, SectionType};
use rustc_hash::FxHashSet;

use super::model::SectionKey;
use super::{Builder, PRODUCER};
use crate::FileType;

/// `SHT_LLVM_LINKER_OPTIONS`: alternating keys and values for the linker.
const SHT_LLVM_LINKER_OPTIONS: SectionType = SectionType(0x6fff_4c01);

/// A section of null-terminated strings that the linker may merge.
fn create_string_section_key(name: &[u8], kind: SectionType) -> SectionKey<'_> {
    SectionKey { entry_size: 1, ..SectionKey::new(name, kind, elf::SHF_MERGE | elf::SHF_STRINGS) }
}

impl<'a> Builder<'a> {
    /// Adds the dependent libraries, the linker options, the recorded command lines and the names of the producers.
    pub(super) fn add_module_strings(&mut self) -> Result<()> {
        let libraries = create_string_section_key(b".deplibs", elf::SHT_LLVM_DEPENDENT_LIBRARIES);
        self.append_strings(libraries, &self.collect_strings("llvm.dependent-libraries", 1)?);

        let options = SectionKey::new(b".linker-options", SHT_LLVM_LINKER_OPTIONS, elf::SHF_EXCLUDE);
        self.append_strings(options, &self.collect_strings("llvm.linker.options", 2)?);

        let command_lines = create_string_section_key(b".GCC.command.line", elf::SHT_PROGBITS);
        self.append_strings(command_lines, &self.collect_strings("llvm.commandline", 1)?);

        // Producers only inform, so a malformed one is skipped. A linked module repeats one for each of its parts.
        let nodes = self.module.named_metadata("llvm.ident");
        let mut producers: Vec<_> = nodes.filter_map(|node| self.get_string_operands(node)).flatten().collect();
        let mut seen = FxHashSet::default();
        producers.push(PRODUCER.as_bytes().into());
        producers.retain(|producer| seen.insert(producer.clone()));
        if self.options.file_type == FileType::Assembly {
            self.object.producers = producers;
        } else {
            self.append_strings(create_string_section_key(b".comment", elf::SHT_PROGBITS), &producers);
        }
        Ok(())
    }

    /// Returns the operands of all nodes of the named metadata `name`. Each node must have `operand_count` strings.
    fn collect_strings(&self, name: &str, operand_count: usize) -> Result<Vec<Name<'a>>> {
        let mut strings = Vec::new();
        for node in self.module.named_metadata(name) {
            let operands = self.get_string_operands(node);
            strings.extend(operands.filter(|operands| operands.len() == operand_count).ok_or_else(|| {
                let message = format!("each node of `!{name}` requires {operand_count} string(s) without a null byte");
                Error::new(self.module.node(node).position, message)
            })?);
        }
        Ok(strings)
    }

    /// Returns the operands of `node` if all are strings without a null byte.
    fn get_string_operands(&self, node: MetadataId) -> Option<Vec<Name<'a>>> {
        let operands = self.module.node(node).operands();
        operands.map(|operand| operand.string().filter(|string| !string.contains(&0)).map(Name::from)).collect()
    }

    /// Appends null-terminated `strings` to the section `key`, which is not created if there are none.
    fn append_strings(&mut self, key: SectionKey<'a>, strings: &[Name<'_>]) {
        for string in strings {
            let section = self.object.section(key.clone());
            self.object.sections[section].append(&[string, &b"\0"[..]].concat(), false);
        }
    }
}
