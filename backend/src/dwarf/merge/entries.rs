//! Writes the entries of a unit in preorder. The recursion is bounded by the depth of the tree.

use gimli::constants::*;

use super::Writer;
use super::named_entries::Description;
use super::tree::{EntryId, FunctionId};
use crate::dwarf::chunk::Entry;

impl<'a> Writer<'a> {
    pub(super) fn write_children(&mut self, parent: EntryId) {
        let tree = self.tree;
        for child in std::iter::successors(tree.entries[parent].first_child, |&child| tree.entries[child].next_sibling)
        {
            match tree.entries[child].function {
                Some(function) => self.write_function(function),
                None => self.write_node(child),
            }
        }
    }

    fn has_children(&self, id: EntryId) -> bool {
        let entries = self.tree.get_node(id).encoded.entries;
        entries.end - entries.start > 1 || self.tree.entries[id].first_child.is_some()
    }

    fn write_node(&mut self, id: EntryId) {
        let (node, has_children) = (self.tree.get_node(id), self.has_children(id));
        let entry = node.source.chunk.entries[node.encoded.entries.start as usize];
        self.entry_offsets[id] = self.info.offset();
        if self.unit.name_table.is_some() {
            self.record_named_entry(entry.tag, Description::of(node), false);
        }
        let open = self.begin_entry(entry.tag, has_children);
        self.write_attributes(node.source, entry.attributes, None);
        if node.is_inlined {
            self.write_data(DW_AT_inline, DW_INL_inlined.0.into());
        }
        self.end_entry(open);
        if has_children {
            self.write_owned_children(id);
            self.write_children(id);
            self.info.write_u8(0);
        }
    }

    /// Writes the children that were encoded with the node of `id`.
    fn write_owned_children(&mut self, id: EntryId) {
        let node = self.tree.get_node(id);
        let entries = &node.encoded.entries.slice(&node.source.chunk.entries)[1..];
        for (index, entry) in entries.iter().enumerate() {
            let next_depth = entries.get(index + 1).map_or(1, |next| next.depth);
            if self.unit.name_table.is_some() {
                self.record_named_entry(entry.tag, Description::of_child(node, entry), false);
            }
            let open = self.begin_entry(entry.tag, next_depth > entry.depth);
            self.write_attributes(node.source, entry.attributes, None);
            self.end_entry(open);
            (next_depth..entry.depth).for_each(|_| self.info.write_u8(0));
        }
    }

    pub(super) fn write_function(&mut self, id: FunctionId) {
        let function = &self.tree.functions[id];
        self.write_instance(id, function.encoded.entries.slice(&function.source.chunk.entries), 0);
    }

    /// Writes entry `index` of a function's `entries` with its children, and returns the index after those.
    fn write_instance(&mut self, id: FunctionId, entries: &[Entry], index: usize) -> usize {
        let (tree, entry) = (self.tree, entries[index]);
        let function = &tree.functions[id];
        let origin = tree.find_entry(self.unit.id, function.get_origins()[index].node);
        let defined =
            origin.filter(|&origin| tree.entries[origin].function == Some(id) && self.entry_offsets[origin] == 0);
        let is_child = |index: usize| entries.get(index).is_some_and(|next| next.depth > entry.depth);
        let has_children = is_child(index + 1) || defined.is_some_and(|defined| self.has_children(defined));

        defined.into_iter().for_each(|defined| self.entry_offsets[defined] = self.info.offset());
        if let Some(origin) = origin.filter(|_| self.unit.name_table.is_some()) {
            let has_address = entry.attributes.start != entry.attributes.end;
            self.record_named_entry(entry.tag, Description::of(tree.get_node(origin)), has_address);
        }
        let open = self.begin_entry(entry.tag, has_children);
        if let Some(node) = defined.map(|defined| tree.get_node(defined)) {
            let attributes = node.source.chunk.entries[node.encoded.entries.start as usize].attributes;
            self.write_attributes(node.source, attributes, None);
        } else if let Some(origin) = origin {
            self.write_reference(DW_AT_abstract_origin, origin);
        }
        self.write_attributes(function.source, entry.attributes, Some(function));
        self.end_entry(open);

        let mut next = index + 1;
        if has_children {
            defined.into_iter().for_each(|defined| self.write_owned_children(defined));
            while is_child(next) {
                next = self.write_instance(id, entries, next);
            }
            defined.into_iter().for_each(|defined| self.write_children(defined));
            self.info.write_u8(0);
        }
        next
    }
}
