//! The section `.llvm_stackmaps`, in version 3 of LLVM's format.

use mcc_ir::{Align, GlobalId, StackMapLocation};
use object::elf;

use super::Builder;
use super::model::{Binding, Place, SectionKey, Symbol, SymbolId};
use crate::encode::{FunctionCode, StackMapRecord};

const VERSION: u32 = 3;
const RECORD_ALIGN: usize = 8;
/// What stands for the size of a frame that has no constant size.
const VARIABLE_SIZE: u64 = u64::MAX;

/// The kinds of location.
const DIRECT: u16 = 2;
const INDIRECT: u16 = 3;
const SMALL_CONSTANT: u16 = 4;
const POOLED_CONSTANT: u16 = 5;

/// The parts of the section, which grow side by side.
#[derive(Default)]
pub struct StackMaps {
    /// Each function with the size of its frame and the number of its records.
    functions: Vec<(SymbolId, [u64; 2])>,
    constants: Vec<i64>,
    records: Vec<u8>,
    record_count: usize,
}

impl StackMaps {
    fn add_record(&mut self, offset: u32, record: &StackMapRecord) {
        let locations = &record.map.locations;
        self.record_count += 1;
        self.records.extend(record.map.id.to_le_bytes());
        self.records.extend(offset.to_le_bytes());
        self.records.extend([0, locations.len() as u16].map(u16::to_le_bytes).as_flattened());
        for &location in locations {
            let (kind, size, (register, number)) = match location {
                StackMapLocation::Direct((base, offset)) => (DIRECT, 8, (base.encoding(), offset)),
                StackMapLocation::Indirect((base, offset), size) => (INDIRECT, size, (base.encoding(), offset)),
                StackMapLocation::Constant(value) => match i32::try_from(value) {
                    Ok(small) => (SMALL_CONSTANT, 8, (0, small)),
                    Err(_) => {
                        self.constants.push(value);
                        (POOLED_CONSTANT, 8, (0, self.constants.len() as i32 - 1))
                    }
                },
            };
            self.records.extend([kind, size, register as u16, 0].map(u16::to_le_bytes).as_flattened());
            self.records.extend(number.to_le_bytes());
        }
        // The list of live registers is empty, and padded on both sides.
        self.records.resize(self.records.len().next_multiple_of(RECORD_ALIGN) + RECORD_ALIGN, 0);
    }
}

impl Builder<'_> {
    /// Notes the records of a function.
    pub(super) fn collect_stack_maps(&mut self, id: GlobalId, code: &FunctionCode) {
        if code.stack_maps.is_empty() {
            return;
        }
        let facts =
            [if code.is_frame_dynamic { VARIABLE_SIZE } else { code.frame_bytes }, code.stack_maps.len() as u64];
        let symbol = self.symbol(id);
        self.stack_maps.functions.push((symbol, facts));
        let Place::At(section, entry) = self.object.symbols[symbol].place else { unreachable!("code has a place") };
        // Prologue data may lie between the symbol and the text, which has just been appended.
        let text = self.object.sections[section].size - code.text.bytes.len() as u64;
        for record in &code.stack_maps {
            self.stack_maps.add_record((text + u64::from(record.offset) - entry) as u32, record);
        }
    }

    /// Adds the section, if any function has records.
    pub(super) fn add_stack_maps(&mut self) {
        let StackMaps { functions, constants, records, record_count } = std::mem::take(&mut self.stack_maps);
        if functions.is_empty() {
            return;
        }
        // Writable, so that a position-independent program can relocate the functions' addresses.
        let key = SectionKey::new(b".llvm_stackmaps", elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE);
        let section = self.object.section(key);
        let start = self.object.sections[section].align_to(Align::covering(RECORD_ALIGN as u64));
        self.object.symbols.push(Symbol::new(
            b"__LLVM_StackMaps"[..].into(),
            Binding::Local,
            Place::At(section, start),
        ));
        let header = [VERSION, functions.len() as u32, constants.len() as u32, record_count as u32];
        self.object.sections[section].append(header.map(u32::to_le_bytes).as_flattened(), false);
        for (symbol, facts) in functions {
            self.object.append_pointer(section, symbol, 0);
            self.object.sections[section].append(facts.map(u64::to_le_bytes).as_flattened(), false);
        }
        let constants = constants.into_iter().flat_map(i64::to_le_bytes);
        self.object.sections[section].append(&constants.chain(records).collect::<Vec<u8>>(), false);
    }
}
