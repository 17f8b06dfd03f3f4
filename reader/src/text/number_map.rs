//! A map from the numbers that name values, globals and metadata.

use rustc_hash::FxHashMap;

const ABSENT: u32 = u32::MAX;
/// How far beyond the numbers seen so far one may lie and still index the array.
const REACH: usize = 1 << 16;

/// An array while the numbers are dense, as printed ones are. Outliers go to a hash map, so memory stays linear.
#[derive(Debug, Default)]
pub(super) struct NumberMap {
    dense: Vec<u32>,
    sparse: FxHashMap<u32, u32>,
    count: usize,
}

impl NumberMap {
    /// Creates a map for about `count` numbers from 0 on.
    pub fn with_capacity(count: usize) -> NumberMap {
        NumberMap { dense: vec![ABSENT; count], ..NumberMap::default() }
    }

    pub fn clear(&mut self) {
        self.dense.clear();
        self.sparse = FxHashMap::default();
        self.count = 0;
    }

    #[inline]
    pub fn get(&self, number: u32) -> Option<u32> {
        match self.dense.get(number as usize) {
            Some(&entry) if entry != ABSENT => Some(entry),
            _ if self.sparse.is_empty() => None,
            _ => self.sparse.get(&number).copied(),
        }
    }

    /// Adds a number, or replaces its entry.
    #[inline]
    pub fn insert(&mut self, number: u32, entry: u32) {
        self.count += 1;
        match self.dense.get_mut(number as usize) {
            Some(slot) => *slot = entry,
            None => self.insert_beyond(number, entry),
        }
    }

    #[cold]
    fn insert_beyond(&mut self, number: u32, entry: u32) {
        let index = number as usize;
        if index < 2 * self.count + REACH {
            self.dense.resize(index + 64, ABSENT);
            self.dense[index] = entry;
        } else {
            self.sparse.insert(number, entry);
        }
    }
}
