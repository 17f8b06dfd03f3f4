//! `.debug_names`: one hash table from the unqualified names of all units to their entries.

use gimli::SectionId;
use gimli::constants::*;

use super::Writer;
use super::tables::{StringTable, write_table};
use crate::dwarf::buffer::Buffer;

/// The average number of names in a bucket.
const NAMES_PER_BUCKET: usize = 2;

/// One name of one entry.
struct IndexEntry<'a> {
    hash: u32,
    name: &'a [u8],
    tag: DwTag,
    /// An index into [`NameIndex::unit_offsets`].
    unit: u32,
    offset: u32,
}

#[derive(Default)]
pub struct NameIndex<'a> {
    unit_offsets: Vec<u32>,
    entries: Vec<IndexEntry<'a>>,
}

impl Writer<'_> {
    /// Adds the unit that has just been written to the index.
    pub(super) fn add_to_name_index(&mut self) {
        let unit = self.name_index.unit_offsets.len() as u32;
        self.name_index.unit_offsets.push(self.unit.start);
        let is_indexed = |tag, has_address| match tag {
            DW_TAG_subprogram | DW_TAG_label => has_address,
            _ => !matches!(tag, DW_TAG_enumerator | DW_TAG_module | DW_TAG_imported_declaration),
        };
        for entry in self.unit.named_entries.iter().filter(|entry| is_indexed(entry.tag, entry.has_address)) {
            for name in entry.name.into_iter().chain(entry.linkage_name.filter(|&name| Some(name) != entry.name)) {
                let hash = gimli::case_folding_djb_hash(&String::from_utf8_lossy(name));
                self.name_index.entries.push(IndexEntry { hash, name, tag: entry.tag, unit, offset: entry.offset });
            }
        }
    }
}

impl<'a> NameIndex<'a> {
    /// Returns the section, whose names are added to `strings`. It is empty if no unit asks for it.
    pub fn finish(mut self, strings: &mut StringTable<'a>) -> Buffer {
        if self.unit_offsets.is_empty() {
            return Buffer::default();
        }
        self.entries.sort_by_key(|entry| (entry.hash, entry.name));
        let mut names: Vec<_> = self.entries.chunk_by(|a, b| a.name == b.name).collect();
        let mut buckets = vec![0; names.len().div_ceil(NAMES_PER_BUCKET).max(1)];
        let bucket_count = buckets.len() as u32;
        names.sort_by_key(|entries| entries[0].hash % bucket_count);
        for (index, entries) in names.iter().enumerate().rev() {
            buckets[(entries[0].hash % bucket_count) as usize] = index as u32 + 1;
        }
        let (abbreviations, (pool, pool_offsets)) = (self.write_abbreviations(), self.write_entry_pool(&names));

        write_table(5, [0, 0], |table| {
            let [unit_count, name_count] = [self.unit_offsets.len(), names.len()].map(|count| count as u32);
            // There are no type units, and there is no augmentation string.
            for field in [unit_count, 0, 0, bucket_count, name_count, abbreviations.offset(), 0] {
                table.write_u32(field);
            }
            self.unit_offsets.iter().for_each(|&offset| table.write_section_offset(SectionId::DebugInfo, offset));
            let hashes = names.iter().map(|entries| entries[0].hash);
            buckets.into_iter().chain(hashes).for_each(|word| table.write_u32(word));
            for entries in &names {
                table.write_section_offset(SectionId::DebugStr, strings.intern(entries[0].name).offset);
            }
            pool_offsets.into_iter().for_each(|offset| table.write_u32(offset));
            table.append(&abbreviations);
            table.append(&pool);
        })
    }

    /// Writes one abbreviation for each tag, with the tag as its code.
    fn write_abbreviations(&self) -> Buffer {
        let tags: std::collections::BTreeSet<_> = self.entries.iter().map(|entry| entry.tag.0).collect();
        let mut table = Buffer::default();
        for tag in tags {
            let unit = [DW_IDX_compile_unit.0, DW_FORM_udata.0].into_iter().filter(|_| self.unit_offsets.len() > 1);
            let fields = [tag, tag].into_iter().chain(unit).chain([DW_IDX_die_offset.0, DW_FORM_ref4.0, 0, 0]);
            fields.for_each(|field| table.write_uleb128(field));
        }
        table.write_u8(0);
        table
    }

    /// Returns the lists of entries for `names`, and the offset of each list.
    fn write_entry_pool(&self, names: &[&[IndexEntry<'_>]]) -> (Buffer, Vec<u32>) {
        let (mut pool, mut offsets) = (Buffer::default(), Vec::with_capacity(names.len()));
        for &entries in names {
            offsets.push(pool.offset());
            for entry in entries {
                pool.write_uleb128(entry.tag.0);
                if self.unit_offsets.len() > 1 {
                    pool.write_uleb128(entry.unit);
                }
                pool.write_u32(entry.offset);
            }
            pool.write_u8(0);
        }
        (pool, offsets)
    }
}
