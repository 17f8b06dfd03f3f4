//! `.debug_pubnames`, `.debug_pubtypes` and their GNU variants: the qualified names that a unit defines outside
//! functions.

use gimli::SectionId;
use gimli::constants::*;
use mcc_ir::metadata::Field;
use rustc_hash::FxHashSet;

use super::Writer;
use super::named_entries::{NameTableKind, NamedEntry};
use crate::dwarf::MAX_DEPTH;
use crate::dwarf::buffer::Buffer;

/// The bits of the byte by which the GNU variants classify a name.
const TYPE: u8 = 1 << 4;
const VARIABLE: u8 = 2 << 4;
const FUNCTION: u8 = 3 << 4;
const STATIC: u8 = 1 << 7;

/// The languages in which a class has linkage.
const CXX_LANGUAGES: [DwLang; 6] = [
    DW_LANG_C_plus_plus,
    DW_LANG_C_plus_plus_03,
    DW_LANG_C_plus_plus_11,
    DW_LANG_C_plus_plus_14,
    DW_LANG_C_plus_plus_17,
    DW_LANG_C_plus_plus_20,
];

/// Returns whether `entry` belongs among the types, and its GNU classification; `None` if neither table lists it.
fn classify(entry: &NamedEntry<'_>, is_cxx: bool) -> Option<(bool, u8)> {
    let linkage = |is_external| if is_external { 0 } else { STATIC };
    Some(match entry.tag {
        DW_TAG_subprogram => (false, FUNCTION | linkage(entry.is_external)),
        DW_TAG_variable => (false, VARIABLE | linkage(entry.is_external)),
        DW_TAG_enumerator => (false, VARIABLE | STATIC),
        DW_TAG_namespace | DW_TAG_module => (false, TYPE),
        DW_TAG_class_type | DW_TAG_structure_type | DW_TAG_union_type | DW_TAG_enumeration_type => {
            (true, TYPE | linkage(is_cxx))
        }
        DW_TAG_typedef | DW_TAG_base_type | DW_TAG_subrange_type | DW_TAG_unspecified_type => (true, TYPE | STATIC),
        _ => return None,
    })
}

impl Writer<'_> {
    /// Writes both tables of `kind` for the unit that has just been written.
    pub(super) fn write_public_names(&mut self, kind: NameTableKind) {
        let language = self.module.node(self.tree.units[self.unit.id].node).get_number(Field::Language);
        let is_cxx = CXX_LANGUAGES.contains(&DwLang(language as u16));
        let (mut lists, mut listed) = (<[Buffer; 2]>::default(), FxHashSet::default());
        for entry in &self.unit.named_entries {
            let Some((is_type, class)) = classify(entry, is_cxx) else { continue };
            let Some(name) = self.qualify_name(entry).filter(|name| listed.insert((class, name.clone()))) else {
                continue;
            };
            let list = &mut lists[usize::from(is_type)];
            list.write_u32(entry.offset);
            if kind == NameTableKind::GnuPublic {
                list.write_u8(class);
            }
            list.write_string(&name);
        }
        let sections = match kind {
            NameTableKind::GnuPublic => [SectionId::DebugGnuPubNames, SectionId::DebugGnuPubTypes],
            _ => [SectionId::DebugPubNames, SectionId::DebugPubTypes],
        };
        let unit_length = self.info.offset() - self.unit.start;
        for (section, list) in sections.into_iter().zip(lists) {
            self.write_unit_table(section, |table| {
                table.write_u32(unit_length);
                table.append(&list);
                table.write_u32(0);
            });
        }
    }

    /// Returns the name of `entry` after those of its scopes, unless it is local to a function.
    fn qualify_name(&self, entry: &NamedEntry<'_>) -> Option<Vec<u8>> {
        let mut names = vec![entry.name?];
        let describe = |scope: Option<_>| self.describe_node(scope?);
        for scope in
            std::iter::successors(describe(entry.scope), |scope| describe(scope.scope)).take(MAX_DEPTH as usize)
        {
            if matches!(scope.get_tag(), DW_TAG_subprogram | DW_TAG_lexical_block) {
                return None;
            }
            names.extend(scope.find_name());
        }
        names.reverse();
        Some(names.join(&b"::"[..]))
    }
}
