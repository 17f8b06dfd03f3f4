//! The line table of a unit: its files, and the line programs of its functions joined into sequences.

use gimli::constants::*;
use mcc_ir::Module;
use mcc_ir::metadata::{Field, MetadataId, MetadataNode, get_enumerator_value};
use rustc_hash::FxHashMap;

use super::tree::Function;
use super::{CodeRange, Writer};
use crate::dwarf::buffer::{ADDRESS_BYTES, Buffer};
use crate::dwarf::chunk::{LINE_BASE, LINE_RANGE, OPCODE_BASE, Span, truncate_at_nul};
use crate::encode::INST_BYTES;

/// The number of operands of each standard opcode.
const OPERAND_COUNTS: [u8; OPCODE_BASE as usize - 1] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];

/// Returns the directory, which may be empty, and the name of a `DIFile`.
pub fn get_path<'m>(module: &'m Module<'_>, file: Option<MetadataId>) -> (&'m [u8], &'m [u8]) {
    let get_text = |field| file.map_or(&[][..], |file| truncate_at_nul(module.node(file).get_string(field)));
    let name = get_text(Field::Filename);
    (get_text(Field::Directory), if name.is_empty() { b"<unknown>" } else { name })
}

fn get_md5(file: &MetadataNode) -> Option<u128> {
    let digits = str::from_utf8(file.get_string(Field::Checksum)).ok().filter(|digits| digits.len() == 32)?;
    let is_md5 = file.get(Field::ChecksumKind).number() == get_enumerator_value(b"CSK_MD5");
    u128::from_str_radix(digits, 16).ok().filter(|_| is_md5)
}

struct File<'a> {
    directory: u32,
    name: &'a [u8],
    md5: Option<u128>,
}

/// The files of a unit. The first file and the first directory are those of the unit itself.
#[derive(Default)]
pub struct FileTable<'a> {
    directories: Vec<&'a [u8]>,
    files: Vec<File<'a>>,
    directory_indices: FxHashMap<&'a [u8], u32>,
    /// By the directory and the name joined, since a front end may split one path in several ways.
    path_indices: FxHashMap<Vec<u8>, u32>,
    node_indices: FxHashMap<MetadataId, u32>,
}

impl<'a> FileTable<'a> {
    pub fn new(module: &'a Module<'a>, primary_file: Option<MetadataId>) -> FileTable<'a> {
        let mut table = FileTable::default();
        table.directories.push(get_path(module, primary_file).0);
        table.directory_indices.extend([(table.directories[0], 0), (&[][..], 0)]);
        table.intern_path(module, primary_file);
        table
    }

    #[inline]
    fn intern_node(&mut self, module: &'a Module<'a>, file: MetadataId) -> u32 {
        self.node_indices.get(&file).copied().unwrap_or_else(|| {
            let index = self.intern_path(module, Some(file));
            self.node_indices.insert(file, index);
            index
        })
    }

    fn intern_path(&mut self, module: &'a Module<'a>, file: Option<MetadataId>) -> u32 {
        let (directory, name) = match get_path(module, file) {
            // Headers share long prefixes, which are stored once.
            ([], path) if let Some(slash @ 1..) = memchr::memrchr(b'/', &path[..path.len() - 1]) => {
                (&path[..slash], &path[slash + 1..])
            }
            path => path,
        };
        let directory = *self.directory_indices.entry(directory).or_insert_with(|| {
            self.directories.push(directory);
            self.directories.len() as u32 - 1
        });
        let path =
            if name[0] == b'/' { name.to_vec() } else { [self.directories[directory as usize], name].join(&b'/') };
        let index = *self.path_indices.entry(path).or_insert_with(|| {
            self.files.push(File { directory, name, md5: None });
            self.files.len() as u32 - 1
        });
        let md5 = &mut self.files[index as usize].md5;
        *md5 = md5.or_else(|| get_md5(module.node(file?)));
        index
    }

    /// Writes the table in the format of DWARF 5, in which either all files have a checksum or none has.
    fn write_with_formats(&self, out: &mut Buffer) {
        let (path, string) = (DW_LNCT_path.0 as u8, DW_FORM_string.0 as u8);
        out.write_bytes(&[1, path, string]);
        out.write_uleb128(self.directories.len() as u64);
        self.directories.iter().for_each(|directory| out.write_string(directory));

        let has_md5 = self.files.iter().all(|file| file.md5.is_some());
        out.write_bytes(&[2 + u8::from(has_md5), path, string, DW_LNCT_directory_index.0 as u8, DW_FORM_udata.0 as u8]);
        if has_md5 {
            out.write_bytes(&[DW_LNCT_MD5.0 as u8, DW_FORM_data16.0 as u8]);
        }
        out.write_uleb128(self.files.len() as u64);
        for file in &self.files {
            out.write_string(file.name);
            out.write_uleb128(file.directory);
            file.md5.iter().filter(|_| has_md5).for_each(|md5| out.write_bytes(&md5.to_be_bytes()));
        }
    }

    fn write_legacy(&self, out: &mut Buffer) {
        self.directories[1..].iter().for_each(|directory| out.write_string(directory));
        out.write_u8(0);
        for file in &self.files {
            out.write_string(file.name);
            out.write_uleb128(file.directory);
            // The modification time and the size are unknown.
            out.write_bytes(&[0, 0]);
        }
        out.write_u8(0);
    }
}

impl Writer<'_> {
    /// Returns the number of a `DIFile` in the current unit.
    #[inline]
    pub(super) fn get_file_index(&mut self, file: MetadataId) -> u32 {
        self.unit.files.intern_node(self.module, file) + u32::from(self.version < 5)
    }

    pub(super) fn write_line_table(&mut self, code: &[CodeRange<'_>]) {
        let mut program = Buffer::default();
        code.iter().for_each(|range| self.write_sequence(&mut program, range));

        let out = &mut self.lines;
        let length = out.begin_length();
        out.write_u16(self.version);
        if self.version >= 5 {
            out.write_bytes(&[ADDRESS_BYTES, 0]);
        }
        let header_length = out.begin_length();
        out.write_u8(INST_BYTES as u8);
        if self.version >= 4 {
            // The number of operations in an instruction.
            out.write_u8(1);
        }
        let is_statement = true;
        out.write_bytes(&[is_statement.into(), LINE_BASE as u8, LINE_RANGE, OPCODE_BASE]);
        out.write_bytes(&OPERAND_COUNTS);
        if self.version >= 5 {
            self.unit.files.write_with_formats(out)
        } else {
            self.unit.files.write_legacy(out)
        }
        out.end_length(header_length);
        out.append(&program);
        out.end_length(length);
    }

    fn write_sequence(&mut self, out: &mut Buffer, range: &CodeRange<'_>) {
        let get_section_offset = |function: &Function<'_>, offset: u32| function.text.offset + u64::from(offset);
        let start = get_section_offset(range.functions[0], range.start.offset);
        let (mut offset, mut line) = (start, 1);
        out.write_bytes(&[0, 1 + ADDRESS_BYTES, DW_LNE_set_address.0]);
        out.write_address(range.start);
        if self.version >= 5 {
            out.write_bytes(&[DW_LNS_set_file.0, 0]);
        }
        for function in range.functions {
            let lines = &function.encoded.lines;
            advance_address(out, get_section_offset(function, function.encoded.extent.start) - offset);
            out.write_u8(DW_LNS_advance_line.0);
            out.write_sleb128(i64::from(lines.first_line) - i64::from(line));

            let (chunk, mut start) = (function.source.chunk, lines.program.start);
            for &(end, file) in lines.file_changes.slice(&chunk.file_changes) {
                out.write_bytes(chunk.get_data(Span { start, end }));
                out.write_u8(DW_LNS_set_file.0);
                out.write_uleb128(self.get_file_index(file));
                start = end;
            }
            out.write_bytes(chunk.get_data(Span { start, end: lines.program.end }));
            (offset, line) = (get_section_offset(function, lines.last_offset), lines.last_line);
        }
        advance_address(out, start + u64::from(range.length) - offset);
        out.write_bytes(&[0, 1, DW_LNE_end_sequence.0]);
    }
}

fn advance_address(out: &mut Buffer, bytes: u64) {
    if bytes != 0 {
        out.write_u8(DW_LNS_advance_pc.0);
        out.write_uleb128(bytes / u64::from(INST_BYTES));
    }
}
