//! The line program of a function.

use gimli::constants::*;

use crate::dwarf::Row;
use crate::dwarf::buffer::Buffer;
use crate::dwarf::chunk::{Chunk, LINE_BASE, LINE_RANGE, LineSequence, OPCODE_BASE, Span};
use crate::encode::INST_BYTES;

/// Encodes `rows`, of which there is at least one.
pub fn encode_rows(chunk: &mut Chunk, rows: &[Row]) -> LineSequence {
    let Chunk { data, file_changes, .. } = chunk;
    let (start, first_change, first_line) = (data.bytes.len(), file_changes.len(), rows[0].position.line);
    let (mut offset, mut line, mut column, mut file, mut is_statement) = (rows[0].offset, first_line, None, None, true);
    let mut last_nonzero_line = 0;
    for &Row { offset: next_offset, position, ends_prologue } in rows {
        let new_file = position.file.filter(|_| position.file != file);
        if let Some(new_file) = new_file {
            file_changes.push((data.offset(), new_file));
            file = position.file;
        }
        if column.replace(position.column) != Some(position.column) {
            data.write_u8(DW_LNS_set_column.0);
            data.write_uleb128(position.column);
        }
        if ends_prologue {
            data.write_u8(DW_LNS_set_prologue_end.0);
        }
        let starts_statement =
            position.line != 0 && (ends_prologue || position.line != last_nonzero_line || new_file.is_some());
        if std::mem::replace(&mut is_statement, starts_statement) != starts_statement {
            data.write_u8(DW_LNS_negate_stmt.0);
        }
        write_row(data, (next_offset - offset) / INST_BYTES, i64::from(position.line) - i64::from(line));
        (offset, line) = (next_offset, position.line);
        last_nonzero_line = if line == 0 { last_nonzero_line } else { line };
    }
    if !is_statement {
        data.write_u8(DW_LNS_negate_stmt.0);
    }
    LineSequence {
        program: Span::since(start, &data.bytes),
        file_changes: Span::since(first_change, file_changes),
        first_line,
        last_line: line,
        last_offset: offset,
    }
}

/// Advances by `instructions` and `lines`, and appends a row.
#[inline]
fn write_row(data: &mut Buffer, mut instructions: u32, mut lines: i64) {
    if !(0..LINE_RANGE.into()).contains(&(lines - i64::from(LINE_BASE))) {
        data.write_u8(DW_LNS_advance_line.0);
        data.write_sleb128(std::mem::take(&mut lines));
    }
    let opcode = OPCODE_BASE + (lines - i64::from(LINE_BASE)) as u8;
    if instructions > u32::from((u8::MAX - opcode) / LINE_RANGE) {
        data.write_u8(DW_LNS_advance_pc.0);
        data.write_uleb128(std::mem::take(&mut instructions));
    }
    data.write_u8(opcode + instructions as u8 * LINE_RANGE);
}
