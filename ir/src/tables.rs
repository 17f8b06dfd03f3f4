//! Side tables that are reused from function to function.

use std::hash::Hash;

use oxc_index::{Idx, IndexVec};
use rustc_hash::FxHashMap;

/// A map with room for no more entries than this is quick to clear.
const SMALL_MAP: usize = 1024;

/// Makes a side table hold `length` copies of `value`, keeping its memory.
#[inline]
pub fn refill<I: Idx, T: Clone>(table: &mut IndexVec<I, T>, length: usize, value: T) {
    table.clear();
    table.resize(length, value);
}

/// Empties a map. That takes time for all its capacity, so what one huge function needed is given back.
#[inline]
pub fn clear_map<K: Eq + Hash, V>(map: &mut FxHashMap<K, V>) {
    let wanted = (4 * map.len()).max(SMALL_MAP);
    map.clear();
    if map.capacity() > 4 * wanted {
        map.shrink_to(wanted);
    }
}
