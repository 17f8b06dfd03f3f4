//! The scopes of a function: one for each lexical block in each inlined call.

use mcc_ir::analysis::clear_map;
use mcc_ir::metadata::{Field, MetadataId, NodeKind};
use mcc_ir::{DebugLoc, Function, Module};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::{MAX_DEPTH, Scope, ScopeId, SourcePosition};

/// A scope node, and the call that it is inlined at.
type ScopeKey = (MetadataId, DebugLoc);

/// A `DILocation` in the function at hand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ResolvedLocation {
    pub position: SourcePosition,
    pub scope: ScopeId,
    /// The location of the call that it is inlined at.
    pub inlined_at: DebugLoc,
}

/// Builds the tree of scopes as locations are asked for.
#[derive(Default)]
pub struct Scopes {
    pub tree: IndexVec<ScopeId, Scope>,
    /// Where the function's body starts.
    pub opening: SourcePosition,
    /// The variables and labels that the function lists as its own.
    pub retained: Option<MetadataId>,
    locations: Vec<Option<ResolvedLocation>>,
    instances: FxHashMap<ScopeKey, ScopeId>,
    /// The last scope node and inlined call that a location had, with their scope and file.
    last_scope: Option<(ScopeKey, (ScopeId, Option<MetadataId>))>,
    units_with_output: FxHashMap<MetadataId, bool>,
}

impl Scopes {
    /// Starts on the function that `subprogram` describes, unless its unit wants no debug information.
    pub fn begin(&mut self, module: &Module<'_>, subprogram: MetadataId) -> bool {
        let node = module.node(subprogram);
        let line =
            [Field::ScopeLine, Field::Line].iter().find_map(|&field| node.get(field).number()).unwrap_or(0) as u32;
        self.opening = SourcePosition { file: node.get_node(Field::File), line, column: 0 };
        self.retained = node.get_node(Field::RetainedNodes);
        let unit = node.get_node(Field::Unit);
        self.locations.clear();
        self.last_scope = None;
        clear_map(&mut self.instances);
        self.tree.clear();
        self.tree.push(Scope { node: subprogram, parent: ScopeId::ROOT, depth: 0, call: None, ranges: <_>::default() });
        node.kind == NodeKind::Subprogram
            && unit.is_some_and(|unit| *self.units_with_output.entry(unit).or_insert_with(|| has_output(module, unit)))
    }

    pub fn resolve_location(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        location: DebugLoc,
    ) -> ResolvedLocation {
        self.resolve_location_within(module, function, location, 2 * MAX_DEPTH)
    }

    /// The scope that a scope's metadata stands for within an inlined call, or in the function itself.
    pub fn instance(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        node: MetadataId,
        inlined_at: DebugLoc,
    ) -> ScopeId {
        self.instance_within(module, function, node, inlined_at, 2 * MAX_DEPTH)
    }

    fn resolve_location_within(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        location: DebugLoc,
        steps: u32,
    ) -> ResolvedLocation {
        let Some(contents) = function.debug.get_location(location) else {
            return ResolvedLocation {
                position: SourcePosition::default(),
                scope: ScopeId::ROOT,
                inlined_at: DebugLoc::NONE,
            };
        };
        if self.locations.is_empty() {
            self.locations.resize(function.debug.locations().len(), None);
        }
        if let Some(resolved) = self.locations[location.index()] {
            return resolved;
        }
        let key = (contents.scope, contents.inlined_at);
        let (scope, file) = match self.last_scope {
            Some(last) if last.0 == key => last.1,
            _ => {
                let scope = self.instance_within(module, function, contents.scope, contents.inlined_at, steps);
                (scope, module.node(contents.scope).get_node(Field::File))
            }
        };
        self.last_scope = Some((key, (scope, file)));
        let position = SourcePosition { file, line: contents.line, column: contents.column };
        *self.locations[location.index()].insert(ResolvedLocation { position, scope, inlined_at: contents.inlined_at })
    }

    fn instance_within(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        id: MetadataId,
        inlined_at: DebugLoc,
        steps: u32,
    ) -> ScopeId {
        if let Some(&scope) = self.instances.get(&(id, inlined_at)) {
            return scope;
        }
        let node = module.node(id);
        let scope =
            match (node.kind, node.get_node(Field::Scope), Some(inlined_at).filter(|&call| call != DebugLoc::NONE)) {
                _ if steps == 0 => ScopeId::ROOT,
                (NodeKind::Subprogram, _, Some(call)) => {
                    let call = self.resolve_location_within(module, function, call, steps - 1);
                    self.add(id, call.scope, Some(call.position))
                }
                (NodeKind::Subprogram, _, None) | (_, None, _) => ScopeId::ROOT,
                (kind, Some(parent), _) => {
                    let parent = self.instance_within(module, function, parent, inlined_at, steps - 1);
                    if kind == NodeKind::LexicalBlock { self.add(id, parent, None) } else { parent }
                }
            };
        self.instances.insert((id, inlined_at), scope);
        scope
    }

    fn add(&mut self, node: MetadataId, parent: ScopeId, call: Option<SourcePosition>) -> ScopeId {
        let depth = self.tree[parent].depth + 1;
        if depth > MAX_DEPTH {
            parent
        } else {
            self.tree.push(Scope { node, parent, depth, call, ranges: <_>::default() })
        }
    }
}

/// Whether a `DICompileUnit` asks for any debug information.
pub fn has_output(module: &Module<'_>, unit: MetadataId) -> bool {
    let unit = module.node(unit);
    unit.kind == NodeKind::CompileUnit && unit.get_number(Field::EmissionKind) != 0
}
