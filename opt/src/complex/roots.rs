//! Reading a block: its terms, and the places where real and imaginary parts come together.

use mcc_ir::{Align, Block, Edge, Function, Opcode, Type, Value};
use smallvec::SmallVec;

use super::lift::{Lanes, Lifter};
use super::terms::{Cell, size};

/// Lanes that the block wants side by side.
#[derive(Clone, Debug)]
pub struct Root {
    /// The interleaving instruction, or the stores.
    pub insts: SmallVec<Value, 2>,
    /// The position of the last of them.
    pub position: u32,
    /// How many epochs of memory have ended before it.
    pub epoch: usize,
    pub lanes: Lanes,
    /// Where the stores start.
    pub destination: Option<(Cell, Align)>,
}

impl Root {
    pub fn last(&self) -> Value {
        self.insts[self.insts.len() - 1]
    }
}

/// The roots of a block, in order.
#[derive(Default, Debug)]
pub struct Roots {
    pub list: Vec<Root>,
    /// The instruction that ends each epoch of memory.
    pub epoch_ends: Vec<Value>,
    pub deinterleaves: bool,
    /// Whether the last root is stores that no other access to memory follows, so that more may join them.
    is_growing: bool,
}

impl Roots {
    /// Lifts a block. If it is a loop by itself, `loop_edges` enter and repeat it.
    pub fn read(&mut self, lifter: &mut Lifter<'_>, block: Block, loop_edges: Option<[Edge; 2]>) {
        let function = lifter.function;
        self.list.clear();
        self.epoch_ends.clear();
        self.is_growing = false;
        self.deinterleaves = function.insts(block).any(|inst| is_deinterleaving(function, inst));
        if let Some([entry, _]) = loop_edges {
            for param in function.params(block).filter(|&param| carries_data(function.ty(param))) {
                lifter.carry(param, function.argument(entry, param));
                lifter.settle_in(param, 0);
            }
        }
        for (position, inst) in (1..).zip(function.insts(block)) {
            self.read_inst(lifter, inst, position);
            lifter.settle_in(inst, position);
        }
        if let Some([_, back]) = loop_edges {
            lifter.close_carried(0, |param| function.argument(back, param));
        }
        self.list.retain(|root| root.lanes.len().is_multiple_of(2) && !is_plain_store(function, root));
    }

    fn read_inst(&mut self, lifter: &mut Lifter<'_>, inst: Value, position: u32) {
        let node = &lifter.function[inst];
        let is_plain_access = !node.is_volatile() && matches!(node.op, Opcode::Load | Opcode::Store);
        let is_barrier = node.op.writes_memory() || node.is_volatile();
        let is_growing = self.is_growing;
        self.is_growing &= !is_barrier && !node.op.reads_memory();
        match node.op {
            Opcode::Load if is_plain_access => self.read_load(lifter, inst),
            Opcode::Store if is_plain_access => {
                self.is_growing = self.read_store(lifter, inst, position, is_growing).is_some()
            }
            _ => {
                lifter.lift(inst);
                if let Some(lanes) = interleaved_lanes(lifter, inst) {
                    self.list.push(Root {
                        insts: SmallVec::from([inst]),
                        position,
                        epoch: self.epoch_ends.len(),
                        lanes,
                        destination: None,
                    });
                    self.is_growing = false;
                }
            }
        }
        if is_barrier {
            self.epoch_ends.push(inst);
        }
    }

    fn first_cell(&self, function: &Function, access: Value) -> Option<Cell> {
        let (base, offset) = split_offset(function, function.operand(access, 0));
        (function.ty(base) == Type::PTR).then_some(Cell { base, offset, epoch: self.epoch_ends.len() as u32 })
    }

    fn read_load(&mut self, lifter: &mut Lifter<'_>, load: Value) {
        let node = &lifter.function[load];
        let cells = self.first_cell(lifter.function, load).and_then(|cell| lifter.cells(node.ty, cell, node.align));
        let lanes =
            cells.map(|(element, cells)| cells.map(|(cell, align)| lifter.terms.load(cell, element, align)).collect());
        lifter.bindings.update(load, lanes);
    }

    fn read_store(&mut self, lifter: &mut Lifter<'_>, store: Value, position: u32, may_join: bool) -> Option<()> {
        let function = lifter.function;
        let (value, align) = (function.operand(store, 1), function[store].align);
        let cell = Cell { epoch: 0, ..self.first_cell(function, store)? };
        let (element, _) = lifter.cells(function.ty(value), cell, align)?;
        let lanes = lifter.lanes(value)?;
        let end = |cell: Cell, lanes: &Lanes| cell.moved(lanes.len() as i64 * size(element));
        if let Some(root) = self.list.last_mut().filter(|root| may_join && lifter.terms[root.lanes[0]].ty == element) {
            let start = root.destination?.0;
            let at = if end(start, &root.lanes) == cell {
                Some(root.lanes.len())
            } else {
                (end(cell, &lanes) == start).then_some(0)
            };
            if let Some(at) = at.filter(|_| root.lanes.len() < 64) {
                root.lanes.insert_from_slice_copy(at, &lanes);
                root.insts.push(store);
                (root.position, root.epoch) = (position, self.epoch_ends.len());
                root.destination = if at == 0 { Some((cell, align)) } else { root.destination };
                return Some(());
            }
        }
        self.list.push(Root {
            insts: SmallVec::from([store]),
            position,
            epoch: self.epoch_ends.len(),
            lanes,
            destination: Some((cell, align)),
        });
        Some(())
    }
}

/// The address that another is a constant distance from, and that distance.
pub fn split_offset(function: &Function, address: Value) -> (Value, i64) {
    let (mut base, mut offset) = (address, 0i64);
    // Chains of constant offsets are short unless they are the subject of a test.
    for _ in 0..4 {
        let is_sum = function.op(base) == Opcode::PtrAdd;
        let Some(bytes) = is_sum.then(|| function.as_signed(function.operand(base, 1))).flatten() else { break };
        offset = offset.wrapping_add(bytes.wrapping_mul(function[base].payload.into()));
        base = function.operand(base, 0);
    }
    (base, offset)
}

/// Whether a loop's parameter of this type may be part of a complex number, as a counter or a mask is not.
fn carries_data(ty: Type) -> bool {
    ty.is_float() || ty.is_compound() || ty.is_vector() && ty.bits() > 1
}

/// Whether a root is one store of what was just loaded, or is not worth taking apart for another reason.
fn is_plain_store(function: &Function, root: &Root) -> bool {
    let copies = |&store: &Value| {
        let op = function.op(function.operand(store, 1));
        op.is_constant() || matches!(op, Opcode::Load | Opcode::Param | Opcode::Splat)
    };
    root.destination.is_some() && root.insts.iter().all(copies)
}

/// Whether an instruction takes every second, third or n-th lane of one vector.
pub fn is_deinterleaving(function: &Function, inst: Value) -> bool {
    if function.op(inst) != Opcode::Shuffle {
        return function.op(inst) == Opcode::Deinterleave;
    }
    let mask = function.shuffle_mask(inst);
    let factor = (function.ty(function.operand(inst, 0)).lanes() as usize / mask.len()) as i32;
    factor > 1 && mask.len() > 1 && mask.windows(2).all(|lanes| lanes[1] - lanes[0] == factor)
}

/// Whether an instruction interleaves two or four vectors.
pub fn is_interleaving(function: &Function, inst: Value) -> bool {
    interleaves(function, inst, 2) || interleaves(function, inst, 4)
}

/// Whether an instruction interleaves `factor` vectors of numbers, which a shuffle takes from its two operands.
pub fn interleaves(function: &Function, inst: Value, factor: usize) -> bool {
    let (ty, length) = (function.ty(inst), function.ty(inst).lanes() as usize / factor);
    let is_in_order = |(lane, &from): (usize, &i32)| from as usize == lane % factor * length + lane / factor;
    let has_form = match function.op(inst) {
        Opcode::Interleave => function.operands(inst).len() == factor,
        Opcode::Shuffle if length > 1 && ty.lanes() == 2 * function.ty(function.operand(inst, 0)).lanes() => {
            function.shuffle_mask(inst).iter().enumerate().all(is_in_order)
        }
        _ => false,
    };
    has_form && ty.bits() > 1 && ty.lanes().is_power_of_two()
}

fn interleaved_lanes(lifter: &mut Lifter<'_>, inst: Value) -> Option<Lanes> {
    let function = lifter.function;
    if !is_interleaving(function, inst) {
        return None;
    }
    if !function.ty(inst).is_scalable() {
        return lifter.bindings.get(inst).map(Lanes::from);
    }
    (0..function.operands(inst).len()).map(|part| Some(lifter.lanes(function.operand(inst, part))?[0])).collect()
}
