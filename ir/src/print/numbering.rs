//! Numbers metadata nodes and attribute groups in the order of their first reference.
//!
//! Their ids depend on the timing of threads, so the printers write a placeholder: a zero byte, which they otherwise
//! escape, then a sigil and the id in eight hexadecimal digits.

use std::fmt::{self, Display};
use std::hash::Hash;
use std::io::Write;

use rustc_hash::FxHashMap;

use crate::{AttributeSetId, MetadataId};

const ID_DIGITS: usize = 8;

/// Formats the placeholder for the node (`!`) or the group (`#`) with the id `id`.
pub(super) fn placeholder(sigil: char, id: u32) -> impl Display {
    fmt::from_fn(move |f| write!(f, "\0{sigil}{id:0ID_DIGITS$x}"))
}

#[derive(Debug)]
struct Sequence<T> {
    order: Vec<T>,
    numbers: FxHashMap<T, usize>,
}

impl<T> Default for Sequence<T> {
    fn default() -> Self {
        Sequence { order: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Copy + Eq + Hash> Sequence<T> {
    fn assign_number(&mut self, id: T) -> usize {
        *self.numbers.entry(id).or_insert_with(|| {
            self.order.push(id);
            self.order.len() - 1
        })
    }
}

#[derive(Debug, Default)]
pub(super) struct Numbering {
    nodes: Sequence<MetadataId>,
    groups: Sequence<AttributeSetId>,
}

impl Numbering {
    /// Appends `text` to `out`, with a number in the position of each placeholder.
    pub fn append(&mut self, text: &str, out: &mut Vec<u8>) {
        let mut pieces = text.split('\0');
        out.extend_from_slice(pieces.next().unwrap_or_default().as_bytes());
        for piece in pieces {
            let (sigil, digits, rest) = (&piece[..1], &piece[1..=ID_DIGITS], &piece[1 + ID_DIGITS..]);
            let id = u32::from_str_radix(digits, 16).expect("a placeholder has an id");
            let number = match sigil {
                "!" => self.nodes.assign_number(MetadataId::from_raw(id)),
                _ => self.groups.assign_number(AttributeSetId::from_raw(id)),
            };
            let _ = write!(out, "{sigil}{number}{rest}");
        }
    }

    /// Returns the nodes that have been referred to, indexed by their numbers.
    pub fn nodes(&self) -> &[MetadataId] {
        &self.nodes.order
    }

    /// Returns the attribute groups that have been referred to, indexed by their numbers.
    pub fn groups(&self) -> &[AttributeSetId] {
        &self.groups.order
    }
}
