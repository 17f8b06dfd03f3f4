//! `.debug_aranges`: the code of each unit.

use gimli::SectionId;

use super::{CodeRange, Writer};
use crate::dwarf::buffer::ADDRESS_BYTES;

const PAIR_BYTES: usize = 2 * ADDRESS_BYTES as usize;

impl Writer<'_> {
    pub(super) fn write_address_ranges(&mut self, code: &[CodeRange<'_>]) {
        self.write_unit_table(SectionId::DebugAranges, |table| {
            table.write_bytes(&[ADDRESS_BYTES, 0]);
            table.bytes.resize(table.bytes.len().next_multiple_of(PAIR_BYTES), 0);
            for range in code {
                table.write_address(range.start);
                table.write_u64(range.length.into());
            }
            table.write_bytes(&[0; PAIR_BYTES]);
        });
    }
}
