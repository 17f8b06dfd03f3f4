//! Compressed debug sections. Relocations and symbols keep their offsets in the uncompressed contents.

use mcc_ir::Align;
use object::{LittleEndian, U32, U64, elf};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use zlib_rs::{DeflateConfig, ReturnCode, compress_bound, compress_slice};

use super::model::{Object, Section};
use crate::DebugCompression;

/// A low level, since a linker decompresses the sections and the compiler's time counts for more than their size.
const ZLIB_LEVEL: i32 = 2;

type Compressor = fn(&[u8]) -> Vec<u8>;

/// Compresses each debug section of `object`. A tiny one may grow by the size of the headers.
pub fn compress_debug_sections(object: &mut Object<'_>, format: DebugCompression) {
    let (kind, compress): (_, Compressor) = match format {
        DebugCompression::None => return,
        DebugCompression::Zlib => (elf::ELFCOMPRESS_ZLIB, compress_with_zlib),
        DebugCompression::Zstd => (elf::ELFCOMPRESS_ZSTD, |bytes| compress_to_vec(bytes, CompressionLevel::Fastest)),
    };
    let is_debug = |section: &&mut Section<'_>| {
        section.key.name.starts_with(b".debug_")
            && !section.bytes.is_empty()
            && !section.key.flags.contains(elf::SHF_ALLOC)
    };
    for section in object.sections.iter_mut().filter(is_debug) {
        let header = elf::CompressionHeader64 {
            ch_type: U32::new(LittleEndian, kind),
            ch_reserved: U32::default(),
            ch_size: U64::new(LittleEndian, section.size),
            ch_addralign: U64::new(LittleEndian, section.align.bytes()),
        };
        let compressed = [object::bytes_of(&header), &compress(&section.bytes)].concat();
        section.key.flags |= elf::SHF_COMPRESSED;
        (section.size, section.align, section.bytes) = (compressed.len() as u64, Align::covering(8), compressed);
    }
}

fn compress_with_zlib(bytes: &[u8]) -> Vec<u8> {
    let mut buffer = vec![0; compress_bound(bytes.len())];
    let (compressed, status) = compress_slice(&mut buffer, bytes, DeflateConfig::new(ZLIB_LEVEL));
    assert_eq!(status, ReturnCode::Ok, "the buffer has the size that zlib asks for");
    let length = compressed.len();
    buffer.truncate(length);
    buffer
}
