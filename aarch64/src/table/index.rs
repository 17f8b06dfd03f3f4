//! Hash tables from the names in a column of the table to its rows.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Arrangement, Op, size_letter};

/// For each name, its rows in table order, each with its arrangement if the name determines one.
pub(crate) type NameIndex = FxHashMap<Cow<'static, str>, SmallVec<(Op, Option<Arrangement>), 4>>;

/// Indexes each row by the names that `get_names` returns for it. In a name, `%` stands for the size letter of each
/// arrangement, and `@` for its element size in bits.
///
/// A compilation that needs an index builds it at run time, so this allocates only for names with a placeholder.
pub(crate) fn build_name_index<I: Iterator<Item = &'static str>>(get_names: impl Fn(Op) -> I) -> NameIndex {
    let mut index = NameIndex::with_capacity_and_hasher(Op::ALL.len() / 2, Default::default());
    for &op in Op::ALL {
        for name in get_names(op) {
            if !name.bytes().any(|byte| matches!(byte, b'%' | b'@')) {
                index.entry(name.into()).or_default().push((op, None));
                continue;
            }
            for arrangement in op.arrangements() {
                let name = name.replace('%', size_letter(arrangement));
                let name = name.replace('@', &arrangement.element_bits().to_string());
                index.entry(name.into()).or_default().push((op, Some(arrangement)));
            }
        }
    }
    index
}

/// Returns the rows and arrangements that `name` stands for in `index`, in table order, each with `true` if
/// `name` determines the arrangement.
pub(crate) fn find_rows<'a>(
    index: &'a NameIndex,
    name: &str,
) -> Option<impl Iterator<Item = (Op, Arrangement, bool)> + use<'a>> {
    Some(index.get(name)?.iter().flat_map(|&(op, named)| {
        let arrangements = op.arrangements().filter(move |&arrangement| named.is_none_or(|named| named == arrangement));
        arrangements.map(move |arrangement| (op, arrangement, named.is_some()))
    }))
}
