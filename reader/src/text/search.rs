//! Finds a byte that is probably near, sixteen at a time. A loop over single bytes would mispredict the length of nearly
//! every name, and `memchr` takes longer to start than these searches take.

use wide::u8x16;

const CHUNK: usize = 16;

/// The offset of the first byte from `start` on whose lane `hits` sets, or else the end of `source`.
#[inline(always)]
fn first_hit(source: &[u8], mut start: usize, hits: impl Fn(u8x16) -> u8x16) -> usize {
    while let Some(&chunk) = source.get(start..).and_then(<[u8]>::first_chunk) {
        let found = hits(u8x16::from_array(chunk)).to_bitmask();
        if found != 0 {
            return start + found.trailing_zeros() as usize;
        }
        start += CHUNK;
    }
    let found = hits(last_chunk(source, start)).to_bitmask();
    (start + found.trailing_zeros() as usize).min(source.len())
}

#[cold]
fn last_chunk(source: &[u8], start: usize) -> u8x16 {
    u8x16::from_array(std::array::from_fn(|index| source.get(start + index).copied().unwrap_or(0)))
}

#[inline(always)]
fn equal(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

#[inline(always)]
fn within(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    (bytes - u8x16::splat(first)).simd_le(u8x16::splat(last - first))
}

/// The offset of the first of some marks from `start` on, or else the end of `source`.
#[inline(always)]
pub(super) fn first_of<const N: usize>(source: &[u8], start: usize, marks: [u8; N]) -> usize {
    first_hit(source, start, |bytes| marks.iter().fold(u8x16::splat(0), |hits, &mark| hits | equal(bytes, mark)))
}

/// The offset of the first byte from `start` on that is no space, or else the end of `source`.
#[inline]
pub(super) fn end_of_spaces(source: &[u8], start: usize) -> usize {
    first_hit(source, start, |bytes| !equal(bytes, b' '))
}

/// The offset of the first byte from `start` on that cannot stand in a name, or else the end of `source`.
#[inline]
pub(super) fn end_of_name(source: &[u8], start: usize) -> usize {
    first_hit(source, start, |bytes| {
        let is_letter = within(bytes | u8x16::splat(0x20), b'a', b'z');
        !(is_letter | within(bytes, b'0', b'9') | within(bytes, b'-', b'.') | equal(bytes, b'_') | equal(bytes, b'$'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use mcc_ir::syntax::is_name_byte;

    #[test]
    fn any_byte_is_found_at_any_distance() {
        for (length, padding) in (0..40).flat_map(|length| [(length, 0), (length, CHUNK)]) {
            for byte in 0..=u8::MAX {
                let source = [b" ", &b"x".repeat(length)[..], &[byte], &b" ".repeat(padding)].concat();
                assert_eq!(end_of_name(&source, 1), 1 + length + usize::from(is_name_byte(byte)));
                let expected = if b"\"(".contains(&byte) { 1 + length } else { source.len() };
                assert_eq!(first_of(&source, 1, *b"\"("), expected);
            }
        }
    }
}
