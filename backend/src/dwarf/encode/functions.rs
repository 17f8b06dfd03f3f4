//! The entries that give addresses to a function's scopes, variables and labels.
//!
//! They have no source attributes, because whether any function inlines this one is not known yet. Merging adds either
//! those attributes or a reference to the abstract entry that has them.

use std::num::NonZero;
use std::ops::Range;

use gimli::DwTag;
use gimli::constants::*;
use mcc_ir::GlobalId;
use mcc_ir::metadata::{Field, MetadataId};
use oxc_index::{IndexVec, index_vec};

use super::Encoder;
use super::line_program::encode_rows;
use super::nodes::get_tag;
use crate::dwarf::buffer::Buffer;
use crate::dwarf::chunk::{EncodedFunction, Origin, OriginKind, Span, Value};
use crate::dwarf::expression::Bytecode;
use crate::dwarf::{Location, Row, Scope, ScopeId, Variable};

/// The position of a scope in the tree of entries.
#[derive(Clone, Default)]
struct ScopeLinks {
    has_entry: bool,
    first_child: Option<ScopeId>,
    next_sibling: Option<ScopeId>,
    /// The indices of its variables.
    variables: Range<usize>,
}

struct ScopeTree<'a> {
    scopes: &'a IndexVec<ScopeId, Scope>,
    links: IndexVec<ScopeId, ScopeLinks>,
    variables: &'a [Variable],
}

impl<'a> ScopeTree<'a> {
    /// Links the scopes that get an entry: inlined calls with code, and blocks with variables in them at any depth.
    fn new(scopes: &'a IndexVec<ScopeId, Scope>, variables: &'a mut [Variable]) -> ScopeTree<'a> {
        // A debugger lists the arguments in the order of their entries.
        variables.sort_by_key(|variable| (variable.scope, variable.argument.map_or(u32::MAX, NonZero::get)));
        let (mut links, mut start) = (index_vec![ScopeLinks::default(); scopes.len()], 0);
        for group in variables.chunk_by(|a, b| a.scope == b.scope) {
            let links = &mut links[group[0].scope];
            (links.has_entry, links.variables) = (true, start..start + group.len());
            start += group.len();
        }
        for (id, scope) in scopes.iter_enumerated().skip(1).rev().filter(|(_, scope)| !scope.ranges.is_empty()) {
            match scope.call {
                Some(_) => links[id].has_entry = true,
                None => links[scope.parent].has_entry |= links[id].has_entry,
            }
            links[id].next_sibling = links[scope.parent].first_child.replace(id);
        }
        ScopeTree { scopes, links, variables }
    }
}

impl Encoder<'_> {
    /// Encodes a function and the nodes that it refers to. This reorders `variables`.
    pub fn encode_function(
        &mut self,
        id: GlobalId,
        scopes: &IndexVec<ScopeId, Scope>,
        rows: &[Row],
        variables: &mut [Variable],
    ) {
        let (subprogram, extent) = (scopes[ScopeId::ROOT].node, scopes[ScopeId::ROOT].ranges[0].clone());
        let (first_entry, first_origin) = (self.chunk.entries.len(), self.chunk.origins.len());
        self.begin_instance(DW_TAG_subprogram, 0, subprogram, OriginKind::Own);
        self.add_address_range(&extent);
        self.add_expression(DW_AT_frame_base, &Bytecode::of(&[DW_OP_call_frame_cfa]));
        self.add_scope_contents(&ScopeTree::new(scopes, variables), ScopeId::ROOT, 1, OriginKind::Own);
        let function = EncodedFunction {
            id,
            subprogram,
            unit: self.module.node(subprogram).get_node(Field::Unit).expect("a described function has a unit"),
            extent,
            entries: Span::since(first_entry, &self.chunk.entries),
            origins: Span::since(first_origin, &self.chunk.origins),
            lines: encode_rows(&mut self.chunk, rows),
        };
        self.chunk.functions.push(function);
        self.drain_worklist();
    }

    fn begin_instance(&mut self, tag: DwTag, depth: u16, node: MetadataId, kind: OriginKind) {
        self.begin_entry(tag, depth);
        self.chunk.origins.push(Origin { node, kind });
        self.enqueue_node(node);
    }

    fn add_scope_contents(&mut self, tree: &ScopeTree<'_>, id: ScopeId, depth: u16, kind: OriginKind) {
        for variable in &tree.variables[tree.links[id].variables.clone()] {
            let tag = get_tag(self.module.node(variable.node)).expect("variables and labels have tags");
            self.begin_instance(tag, depth, variable.node, kind);
            self.add_location(&variable.location);
        }
        for child in std::iter::successors(tree.links[id].first_child, |&child| tree.links[child].next_sibling) {
            let scope = &tree.scopes[child];
            if let Some(call) = scope.call {
                self.begin_instance(DW_TAG_inlined_subroutine, depth, scope.node, OriginKind::Callee);
                self.add_ranges(&scope.ranges);
                self.add_file(DW_AT_call_file, call.file);
                self.add_number(DW_AT_call_line, call.line);
                self.add_number(DW_AT_call_column, call.column);
                self.add_scope_contents(tree, child, depth + 1, OriginKind::Inlined);
            } else if tree.links[child].has_entry {
                self.begin_instance(DW_TAG_lexical_block, depth, scope.node, kind);
                self.add_ranges(&scope.ranges);
                self.add_scope_contents(tree, child, depth + 1, kind);
            } else {
                self.add_scope_contents(tree, child, depth, kind);
            }
        }
    }

    fn add_address_range(&mut self, range: &Range<u32>) {
        self.add_attribute(DW_AT_low_pc, Value::Address(range.start));
        match self.shared.version {
            ..4 => self.add_attribute(DW_AT_high_pc, Value::Address(range.end)),
            _ => self.add_number(DW_AT_high_pc, range.end - range.start),
        }
    }

    fn add_ranges(&mut self, ranges: &[Range<u32>]) {
        let version = self.shared.version;
        match ranges {
            // In DWARF 5, a list is smaller than another address with its relocation.
            [range] if version < 5 || range.start == 0 => self.add_address_range(range),
            _ => {
                let list = self.chunk.add_data(|data| {
                    ranges.iter().for_each(|range| write_offset_pair(data, version, DW_RLE_offset_pair.0, range));
                });
                self.add_attribute(DW_AT_ranges, Value::RangeList(list));
            }
        }
    }

    fn add_location(&mut self, location: &Location) {
        let version = self.shared.version;
        match location {
            Location::Unknown => {}
            Location::Fixed(code) => self.add_expression(DW_AT_location, code),
            &Location::Code(offset) => self.add_attribute(DW_AT_low_pc, Value::Address(offset)),
            Location::List(entries) => {
                let list = self.chunk.add_data(|data| {
                    for (range, code) in entries {
                        write_offset_pair(data, version, DW_LLE_offset_pair.0, range);
                        match version {
                            ..5 => data.write_u16(code.0.len() as u16),
                            _ => data.write_uleb128(code.0.len() as u64),
                        }
                        data.write_bytes(&code.0);
                    }
                });
                self.add_attribute(DW_AT_location, Value::LocationList(list));
            }
        }
    }
}

/// Writes the bounds of a list entry, whose kind in DWARF 5 is `kind`.
fn write_offset_pair(data: &mut Buffer, version: u16, kind: u8, range: &Range<u32>) {
    if version >= 5 {
        data.write_u8(kind);
        data.write_uleb128(range.start);
        data.write_uleb128(range.end);
    } else {
        data.write_u64(range.start.into());
        data.write_u64(range.end.into());
    }
}
