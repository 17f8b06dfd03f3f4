//! DWARF debug information.
//!
//! Debug information only observes the other phases, so it cannot change the code. Each thread has a
//! [`DebugInfoCollector`], which describes the functions that the thread compiles and the metadata that they refer to.
//!
//! | Step | Module | Result |
//! |---|---|---|
//! | Scopes | `scopes` | The tree of lexical blocks and inlined calls, and the location of each instruction |
//! | Bindings | `variables::bindings` | For each debug record, its value in machine terms and its position in a machine block |
//! | Flow | `variables::flow` | The register or slot that holds each bound value, at each allocated instruction |
//! | Lines | `lines` | The rows of the line table and the address ranges of the scopes |
//! | Ranges | `variables::ranges` | Location lists in terms of addresses |
//! | Encoding | `encode` | A [`Chunk`](chunk::Chunk) of position-independent entries, line programs and lists |
//! | Merging | `merge` | The sections, from the chunks of all threads; the only serial step |
//!
//! The output depends neither on the thread that encodes a node nor on how the input numbers its nodes: a `MetadataId`
//! or `DebugLoc` is only ever compared for equality. Malformed metadata loses a part of the description, and never
//! fails the compilation.

#![allow(non_upper_case_globals, reason = "gimli spells the constants as DWARF does")]

mod buffer;
mod chunk;
mod encode;
mod expression;
mod lines;
mod merge;
mod scopes;
mod timeline;
mod variables;

use std::num::NonZero;
use std::ops::Range;

use mcc_aarch64::mir;
use mcc_ir::metadata::{AttachmentKind, MetadataId};
use mcc_ir::{Block, Function, GlobalId, Module};
use mcc_isel::legalize::Legalizer;
use mcc_isel::select::Selector;

pub use self::buffer::{Buffer, Target};
use self::encode::Encoder;
pub use self::encode::ModuleDebugInfo;
use self::expression::Bytecode;
pub use self::merge::{Layout, MergeOptions, TextLocation, merge_chunks};
use self::scopes::Scopes;
use self::timeline::Timeline;
use self::variables::Variables;
use crate::encode::FinalCode;
use crate::regalloc::Allocator;

/// The deepest that scopes and entries nest. Any deeper one is attached to the root, which also ends cycles.
const MAX_DEPTH: u32 = 200;

oxc_index::define_index_type! {
    /// A scope of one function. Scope 0 is the function itself, and each comes after its parent.
    struct ScopeId = u32;
}

impl ScopeId {
    const ROOT: ScopeId = ScopeId::from_raw_unchecked(0);
}

/// A position in the source program.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
struct SourcePosition {
    file: Option<MetadataId>,
    line: u32,
    column: u32,
}

/// The function itself, a lexical block, or one inlined call.
#[derive(Clone, Debug)]
struct Scope {
    /// Its `DISubprogram` or `DILexicalBlock`.
    node: MetadataId,
    parent: ScopeId,
    depth: u32,
    /// For an inlined call, where it is written.
    call: Option<SourcePosition>,
    /// The offsets of its code, ascending.
    ranges: smallvec::SmallVec<Range<u32>, 2>,
}

/// A row of the line table.
#[derive(Clone, Copy, Debug)]
struct Row {
    offset: u32,
    position: SourcePosition,
    ends_prologue: bool,
}

/// A variable or label in one scope.
#[derive(Clone, Debug)]
struct Variable {
    node: MetadataId,
    scope: ScopeId,
    /// Its number among the arguments, if it is one.
    argument: Option<NonZero<u32>>,
    location: Location,
}

/// Where a variable is.
#[derive(Clone, Debug)]
enum Location {
    Unknown,
    /// The same throughout its scope.
    Fixed(Bytecode),
    /// For each range of offsets.
    List(Vec<(Range<u32>, Bytecode)>),
    /// The offset of a label.
    Code(u32),
}

/// The phases that have worked on the function at hand.
#[derive(Clone, Copy)]
pub struct Phases<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
    /// The IR block of each block that the selector has made.
    pub source_blocks: &'a [Block],
    pub legalizer: &'a Legalizer,
    pub selector: &'a Selector,
    pub allocator: &'a Allocator,
}

/// Describes the functions that one thread compiles, reusing its memory.
pub struct DebugInfoCollector<'a> {
    module: &'a Module<'a>,
    scopes: Scopes,
    variables: Variables,
    timeline: Timeline,
    rows: Vec<Row>,
    located_variables: Vec<Variable>,
    encoder: Encoder<'a>,
}

impl<'a> DebugInfoCollector<'a> {
    pub fn new(module: &'a Module<'a>, shared: &'a ModuleDebugInfo) -> DebugInfoCollector<'a> {
        DebugInfoCollector {
            module,
            scopes: Scopes::default(),
            variables: Variables::default(),
            timeline: Timeline::default(),
            rows: Vec::new(),
            located_variables: Vec::new(),
            encoder: Encoder::new(module, shared),
        }
    }

    /// Starts on a function whose body has been read, and returns `true` if it has debug information.
    pub fn begin_function(&mut self, id: GlobalId) -> bool {
        let subprogram = self.module[id].get_attachment(AttachmentKind::DBG);
        subprogram.is_some_and(|subprogram| self.scopes.begin(self.module, subprogram))
    }

    /// Tracks the variables through the allocated code, and marks its instructions so that they can be found again.
    pub fn track_variables(&mut self, phases: Phases<'_>, machine: &mut mir::Function) {
        self.variables.follow(phases, machine, &mut self.scopes);
        self.timeline.mark(machine);
    }

    /// Describes the function, once it is encoded. Its code starts at offset `entry`.
    pub fn finish_function(&mut self, function: &Function, emitter: &FinalCode<'_>, entry: u32) {
        self.timeline.trace(emitter.instructions());
        lines::find_rows(self.module, function, &self.timeline, entry, &mut self.scopes, &mut self.rows);
        self.variables.locate(&self.timeline, emitter, &self.scopes.tree, &mut self.located_variables);
        self.encoder.encode_function(function.id, &self.scopes.tree, &self.rows, &mut self.located_variables);
    }

    /// Encodes a share of what the units list, and submits all of this thread's results for merging.
    pub fn finish(self) {
        self.encoder.finish();
    }
}
