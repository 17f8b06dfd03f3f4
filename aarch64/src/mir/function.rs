//! A function in machine IR, with the side tables that its instructions index.

use std::collections::BTreeMap;
use std::ops::Range;

use mcc_ir::{GlobalId, StackMap};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::{Inst, Operand, Preserved, Reg, RegClass, RegSet, Slot, SymbolId, VirtualReg};
use crate::assembly::Embedded;
use crate::table::operand_ids;

operand_ids! {
    /// A basic block.
    Block;
    /// An entry of [`Function::fixed`].
    FixedId;
    /// An entry of [`Function::jump_tables`].
    JumpTableId;
}

/// A basic block.
#[derive(Clone, Default, Debug)]
pub struct BlockData {
    /// Its instructions in [`Function::insts`]. The ranges of different blocks may lie in any order.
    pub insts: Range<u32>,
    /// Its parameters in [`Function::params`].
    pub params: Range<u32>,
    /// Its outgoing edges in [`Function::edges`].
    pub edges: Range<u32>,
    /// The estimated executions for one of the entry block.
    pub frequency: f32,
    /// The number of loops around it.
    pub loop_depth: u32,
    /// The header of the innermost loop around it.
    pub loop_header: Option<Block>,
    /// The physical registers that hold a value on entry: arguments, the results of an `Invoke`, or an exception.
    pub live_in: RegSet,
    /// The `blockaddress` symbol that names it.
    pub address: Option<GlobalId>,
}

/// A way from one block to another.
#[derive(Clone, Debug)]
pub struct Edge {
    /// The block that it leads to.
    pub target: Block,
    /// Where the arguments for the target's parameters start in [`Function::arguments`].
    pub first_argument: u32,
    /// The share of its source's executions that take it.
    pub probability: f32,
}

/// What an edge passes for a block parameter.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// The value of a virtual register.
    Reg(VirtualReg),
    /// What this entry of [`Function::edge_constants`] computes.
    Constant(u32),
    /// Any value.
    Undefined,
}

/// What a stack slot is for, which decides where it lies.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SlotKind {
    /// An `alloca` or a temporary. Those with lifetime markers may share memory.
    Local,
    /// An `alloca` that holds an array; the stack protector wants it next to the guard.
    Buffer,
    /// A spilled register.
    Spill,
    /// The stack protector's copy of the guard, above all buffers.
    Guard,
    /// Memory of the caller at this offset from the stack pointer on entry: arguments on the stack.
    Incoming(i32),
}

/// An object in the stack frame.
#[derive(Clone, Copy, Debug)]
pub struct SlotData {
    /// What it is for.
    pub kind: SlotKind,
    /// Its size in bytes; if scalable, at a vector length of 128 bits.
    pub size: u64,
    /// Its alignment in bytes.
    pub align: u64,
    /// Whether the size is a multiple of `vscale`.
    pub scalable: bool,
}

/// What a symbolic operand names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Symbol {
    /// The address of a global plus an offset. The instruction's row decides the relocation.
    Global(GlobalId, i64),
    /// A jump table of the function. Only the phases after allocation name one so.
    JumpTable(JumpTableId),
    /// A read-only constant of 4, 8 or 16 bytes, aligned to its size.
    Literal {
        /// The contents, in the low bytes.
        bits: u128,
        /// The size in bytes.
        size: u8,
    },
}

/// The physical registers that a call, return or sequence reads and writes besides its operands.
#[derive(Clone, Default, Debug)]
pub struct FixedRegs {
    /// The registers read.
    pub uses: RegSet,
    /// The registers that hold results afterwards.
    pub defs: RegSet,
    /// The registers that keep their contents; all others are lost.
    pub preserved: Preserved,
    /// What else the instruction carries.
    pub detail: FixedDetail,
}

/// The part of [`FixedRegs`] that depends on the kind of instruction.
#[derive(Clone, Default, Debug)]
pub enum FixedDetail {
    /// Nothing.
    #[default]
    None,
    /// Facts about a call.
    Call(CallDetail),
    /// The body of a `Sequence` in [`Function::sequences`]: physical registers only, and branches by displacement.
    Sequence(Range<u32>),
}

/// Facts about a call.
#[derive(Clone, Default, Debug)]
pub struct CallDetail {
    /// Whether an exception may pass through the call.
    pub may_unwind: bool,
    /// Whether the callee may return a second time, as `setjmp` does.
    pub returns_twice: bool,
    /// Whether the call must keep an address of its own, even if another is just like it.
    pub is_distinct: bool,
    /// For an `Invoke`, its entry of [`Function::landing_pads`].
    pub landing_pad: Option<u32>,
    /// The bytes of arguments that the callee removes from the stack.
    pub popped_bytes: u32,
}

/// What a landing pad handles.
#[derive(Clone, Default, Debug)]
pub struct LandingPad {
    /// Whether it is entered even when no clause matches.
    pub cleanup: bool,
    /// Its clauses in order.
    pub clauses: Vec<Clause>,
}

/// A clause of a landing pad. Types are indices into [`Function::exception_types`]; selector values are one more.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Clause {
    /// Catches one type.
    Catch(u32),
    /// Catches all but these types.
    Filter(Vec<u32>),
}

/// What the function's code asks of its frame.
#[derive(Clone, Default, Debug)]
pub struct FrameNeeds {
    /// The registers that this function must preserve for its caller.
    pub preserved: Preserved,
    /// The most bytes that a call passes on the stack. They are stored at offsets from `sp`.
    pub outgoing_bytes: u32,
    /// The bytes of its own arguments that this function removes from the stack.
    pub popped_bytes: u32,
    /// The most bytes by which a tail call's [`CallDetail::popped_bytes`] exceed those.
    pub tail_call_bytes: u32,
    /// Whether a call that returns here removes arguments from the stack.
    pub has_popping_calls: bool,
    /// Whether the function calls anything other than by a tail call.
    pub has_calls: bool,
    /// Whether `sp` moves in the body, by `DynamicAlloca` or `StackRestore`.
    pub has_dynamic_stack: bool,
    /// Whether the body reads the frame record through `x29`, as `llvm.frameaddress` does.
    pub reads_frame_pointer: bool,
    /// Whether it calls a function that returns twice, so that no slot may be shared.
    pub calls_returns_twice: bool,
}

impl FrameNeeds {
    /// Takes in what a call needs.
    #[inline]
    pub fn add_call(&mut self, call: &CallDetail, is_tail: bool) {
        self.calls_returns_twice |= call.returns_twice;
        if is_tail {
            self.tail_call_bytes = self.tail_call_bytes.max(call.popped_bytes.saturating_sub(self.popped_bytes));
        } else {
            self.has_calls = true;
            self.has_popping_calls |= call.popped_bytes != 0;
            self.outgoing_bytes = self.outgoing_bytes.max(call.popped_bytes);
        }
    }
}

/// A function in machine IR. One value is cleared and reused for function after function.
#[derive(Clone, Default, Debug)]
pub struct Function {
    /// The blocks.
    pub blocks: IndexVec<Block, BlockData>,
    /// The instructions of all blocks.
    pub insts: Vec<Inst>,
    /// The parameters of all blocks.
    pub params: Vec<VirtualReg>,
    /// The edges of all blocks.
    pub edges: Vec<Edge>,
    /// The arguments of all edges.
    pub arguments: Vec<Argument>,
    /// Rematerializable instructions that edges pass as arguments; operand 0 is still to be filled in.
    pub edge_constants: Vec<Inst>,
    /// The class of each virtual register.
    pub classes: IndexVec<VirtualReg, RegClass>,
    /// The objects of the frame.
    pub slots: IndexVec<Slot, SlotData>,
    /// The symbolic operands.
    pub symbols: IndexVec<SymbolId, Symbol>,
    /// The implicit operands of calls, returns and sequences.
    pub fixed: IndexVec<FixedId, FixedRegs>,
    /// The bodies of all sequences.
    pub sequences: Vec<Inst>,
    /// The statement of each sequence that is inline assembly.
    pub embedded: FxHashMap<FixedId, Embedded>,
    /// For each jump table, the position among its block's edges that each index leads to.
    pub jump_tables: IndexVec<JumpTableId, Vec<u32>>,
    /// The landing pads that invokes name.
    pub landing_pads: Vec<LandingPad>,
    /// The type descriptions that clauses name; `None` matches everything.
    pub exception_types: Vec<Option<GlobalId>>,
    /// The stack map of each call or sequence that has one. It describes the moment after that instruction.
    pub stack_maps: BTreeMap<FixedId, StackMap<Slot>>,
    /// What the code asks of its frame.
    pub frame: FrameNeeds,
}

/// Widens a range of 32-bit positions, to index a slice.
#[inline]
pub fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Function {
    /// Empties the function and keeps its memory.
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.insts.clear();
        self.params.clear();
        self.edges.clear();
        self.arguments.clear();
        self.edge_constants.clear();
        self.classes.clear();
        self.slots.clear();
        self.symbols.clear();
        self.fixed.clear();
        self.sequences.clear();
        self.embedded.clear();
        self.jump_tables.clear();
        self.landing_pads.clear();
        self.exception_types.clear();
        self.stack_maps.clear();
        self.frame = FrameNeeds::default();
    }

    /// Makes a virtual register.
    #[inline]
    pub fn new_reg(&mut self, class: RegClass) -> Reg {
        self.classes.push(class).into()
    }

    /// The instructions of a block.
    #[inline]
    pub fn insts_of(&self, block: Block) -> &[Inst] {
        &self.insts[span(&self.blocks[block].insts)]
    }

    /// The last instruction of `block`.
    #[inline]
    pub fn terminator(&self, block: Block) -> &Inst {
        &self.insts[self.blocks[block].insts.end as usize - 1]
    }

    /// The parameters of a block.
    #[inline]
    pub fn params_of(&self, block: Block) -> &[VirtualReg] {
        &self.params[span(&self.blocks[block].params)]
    }

    /// The edges out of a block.
    #[inline]
    pub fn edges_of(&self, block: Block) -> &[Edge] {
        &self.edges[span(&self.blocks[block].edges)]
    }

    /// What an edge passes, in the order of its target's parameters.
    #[inline]
    pub fn arguments_of(&self, edge: &Edge) -> &[Argument] {
        &self.arguments[edge.first_argument as usize..][..self.blocks[edge.target].params.len()]
    }
}
