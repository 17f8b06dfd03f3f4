//! Numbers and addresses that depend on nothing. Each is one rematerializable instruction, which stands before its
//! first use since the last call, or outside the loops around it if that runs less often.

use mcc_aarch64::features::Features;
use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, Operand, Reg, RegClass, Symbol, SymbolId};
use mcc_aarch64::table::{Arrangement, Fp8, Op, VectorImm, constant_cost, replicate};
use mcc_ir::analysis::{clear_map, refill};
use mcc_ir::{Block, GlobalId, Opcode, Type, Value, low_mask};
use oxc_index::IndexVec;
use rustc_hash::FxHashMap;

use super::selection::Selection;
use super::{arrangement_of, class_of, class_of_arrangement, copy_arrangement};

/// How many of a block's latest constants are searched for one to share.
const SHARED: usize = 24;
/// How many loops a constant leaves at most, and the least share of a loop's rounds that must need it.
const MOST_LOOPS_LEFT: usize = 4;
const LEAST_SHARE: f32 = 0.2;
/// The farthest from a global that an address may point and still be sure to lie within reach.
pub(super) const LARGEST_ADDEND: u64 = 1 << 20;

/// A place in the register operand that a constant's instruction writes.
pub(super) const PENDING: Reg = Reg::ZERO;

type Key = (Op, Arrangement, [Operand; 2]);

fn key(inst: &Inst) -> Key {
    (inst.op, inst.arrangement, [inst.operands[1], inst.operands[2]])
}

#[derive(Default, Debug)]
pub(super) struct Constants {
    symbols: FxHashMap<Symbol, SymbolId>,
    /// Where the constants of the current block go.
    home: Option<Block>,
    /// The latest constants of the current block, each with its place in the reversed code.
    local: Vec<(Inst, Option<usize>)>,
    has_requests: bool,
    hoisted: FxHashMap<(Key, Block), Reg>,
    /// The hoisted instructions, as a list for each block.
    waiting: Vec<(Inst, Option<u32>)>,
    last_waiting: IndexVec<Block, Option<u32>>,
}

impl Constants {
    pub(super) fn reset(&mut self, block_count: usize) {
        clear_map(&mut self.symbols);
        clear_map(&mut self.hoisted);
        self.waiting.clear();
        refill(&mut self.last_waiting, block_count, None);
    }

    /// Whether an instruction is a constant that has since been put before an earlier use.
    #[inline]
    pub(super) fn is_superseded(inst: &Inst) -> bool {
        inst.op == Op::Nop && inst.origin == Inst::NO_ORIGIN
    }

    /// Puts the constants that the latest instruction asked for in front of it.
    #[inline]
    pub(super) fn place_requested(&mut self, reversed: &mut Vec<Inst>) {
        if std::mem::take(&mut self.has_requests) {
            for (inst, position) in self.local.iter_mut().rev().filter(|entry| entry.1.is_none()) {
                *position = Some(reversed.len());
                reversed.push(*inst);
            }
            self.local.drain(..self.local.len().saturating_sub(SHARED));
        }
    }

    /// Keeps the constants after a call from being shared with code before it.
    pub(super) fn stop_sharing(&mut self) {
        self.local.retain(|entry| entry.1.is_none());
    }
}

impl Selection<'_, '_> {
    pub(super) fn enter_block(&mut self, block: Block) {
        self.block = block;
        self.state.constants.home = self.home_for(block);
        let constants = &mut self.state.constants;
        constants.local.clear();
        let mut cursor = constants.last_waiting[block];
        while let Some(index) = cursor {
            let (inst, previous) = constants.waiting[index as usize];
            constants.local.push((inst, None));
            (cursor, constants.has_requests) = (previous, true);
        }
    }

    fn home_for(&self, block: Block) -> Option<Block> {
        let flow = self.flow;
        let outside = |&inside: &Block| {
            let header = flow.loops.header(flow.loops.innermost(inside)?);
            let (before, frequency) = (flow.dominators.idom(header)?, flow.frequencies.block(inside));
            let is_worth_it = frequency >= LEAST_SHARE * flow.frequencies.block(header)
                && frequency > 1.5 * flow.frequencies.block(before);
            is_worth_it.then_some(before)
        };
        std::iter::successors(self.context.optimize.then_some(block), outside).skip(1).take(MOST_LOOPS_LEFT).last()
    }

    /// Whether constants are computed outside a loop around the current block.
    pub(super) fn hoists_constants(&self) -> bool {
        self.state.constants.home.is_some()
    }

    /// The register that holds what a rematerializable instruction computes.
    pub(super) fn materialize(&mut self, inst: Inst, class: RegClass) -> Reg {
        let (constants, out) = (&mut self.state.constants, &mut *self.out);
        let mut define = |origin: Value| {
            let mut inst = inst;
            (inst.origin, inst.operands[0]) = (origin, out.new_reg(class).into());
            inst
        };
        if let Some(home) = constants.home.filter(|_| inst.op != Op::Undefined) {
            return *constants.hoisted.entry((key(&inst), home)).or_insert_with(|| {
                let previous = constants.last_waiting[home].replace(constants.waiting.len() as u32);
                constants.waiting.push((define(Inst::NO_ORIGIN), previous));
                constants.waiting[constants.waiting.len() - 1].0.reg(0)
            });
        }
        constants.has_requests = true;
        let mut latest = constants.local.iter_mut().rev().take(SHARED);
        if let Some((shared, position)) = latest.find(|entry| key(&entry.0) == key(&inst) && inst.op != Op::Undefined) {
            if let Some(position) = position.take() {
                self.state.reversed[position] = inst!(Op::Nop, Arrangement::None);
            }
            shared.origin = self.origin;
            return shared.reg(0);
        }
        let inst = define(self.origin);
        constants.local.push((inst, None));
        inst.reg(0)
    }

    pub(super) fn symbol(&mut self, symbol: Symbol) -> SymbolId {
        *self.state.constants.symbols.entry(symbol).or_insert_with(|| self.out.symbols.push(symbol))
    }

    /// A general register that holds a number.
    pub(super) fn number(&mut self, arrangement: Arrangement, bits: u64) -> Reg {
        self.materialize(number_inst(bits & low_mask(8 * arrangement.bytes())), RegClass::General)
    }

    /// A vector register that holds 8 or 16 bytes.
    pub(super) fn vector_constant(&mut self, bits: u128, arrangement: Arrangement) -> Reg {
        let inst = self.vector_inst(bits, arrangement.bytes() == 16);
        self.materialize(inst, class_of_arrangement(arrangement))
    }

    pub(super) fn undefined(&mut self, class: RegClass) -> Reg {
        self.materialize(inst!(Op::Undefined, copy_arrangement(class), PENDING), class)
    }

    pub(super) fn define_zero(&mut self, to: Reg, ty: Type) {
        let mut inst = self.bits_inst(ty, 0);
        inst.operands[0] = to.into();
        self.emit(inst);
    }

    /// The register of a value that is a constant or a fixed address in the frame.
    #[inline]
    pub(super) fn invariant(&mut self, value: Value) -> Option<Reg> {
        let node = &self.function[value];
        if let Some(inst) = self.invariant_inst(value) {
            return Some(self.materialize(inst, class_of(node.ty)));
        }
        if !node.op.is_constant() {
            return None;
        }
        // Whatever takes several instructions goes before the code being made, which may have flags or arguments live.
        let start = self.state.sequence.len();
        let reg = match self.function.as_global(value) {
            Some((global, offset)) => self.address_in_steps(global, offset),
            None if node.op == Opcode::Aggregate => self.vector_of_addresses(value),
            None => {
                self.refuse("this operand is not supported here");
                self.undefined(class_of(node.ty))
            }
        };
        self.state.prelude.extend(self.state.sequence.drain(start..));
        Some(reg)
    }

    /// The one instruction, with its result still [`PENDING`], that computes a value anywhere.
    #[inline]
    pub(super) fn invariant_inst(&mut self, value: Value) -> Option<Inst> {
        let (function, ty) = (self.function, self.function.ty(value));
        Some(match function.op(value) {
            Opcode::Const => {
                let bits = function.as_bits(value)?;
                let word = if ty.is_vector() { replicate(bits, ty.bits()) } else { bits };
                self.bits_inst(ty, u128::from(word) | if ty.is_vector() { u128::from(word) << 64 } else { 0 })
            }
            Opcode::WideConst => self.bits_inst(
                ty,
                function.wide_bits(value).iter().rev().fold(0, |bits, &word| bits << 64 | u128::from(word)),
            ),
            Opcode::Aggregate => self.bits_inst(ty, self.lane_bits(value, ty.bits())?),
            Opcode::Undef | Opcode::Poison => inst!(Op::Undefined, copy_arrangement(class_of(ty)), PENDING),
            Opcode::Global => {
                let (global, offset) = function.as_global(value)?;
                self.global_inst(global, offset)?
            }
            Opcode::Alloca | Opcode::IncomingArguments | Opcode::PtrAdd => {
                let (slot, offset) = self.frame_address(value)?;
                inst!(Op::SlotAddress, Arrangement::X, PENDING, slot, offset)
            }
            Opcode::Mul | Opcode::Shl | Opcode::Sub | Opcode::StepVector | Opcode::Machine | Opcode::ActiveLaneMask
                if self.state.uses_vscale || ty.is_scalable() =>
            {
                self.length_dependent_inst(value)?
            }
            _ => return None,
        })
    }

    pub(super) fn global_inst(&mut self, global: GlobalId, offset: i64) -> Option<Inst> {
        let direct = self.context.is_direct(global);
        let takes_one = self.context.module[global].thread_local.is_none()
            && (offset == 0 || direct && (offset as u64) < LARGEST_ADDEND);
        takes_one.then(|| {
            let symbol = self.symbol(Symbol::Global(global, offset));
            inst!(if direct { Op::Address } else { Op::GotAddress }, Arrangement::X, PENDING, symbol)
        })
    }

    /// The address of a global plus an offset, when no single relocation gives it.
    pub(super) fn address_in_steps(&mut self, global: GlobalId, offset: i64) -> Reg {
        let base = match self.global_inst(global, 0) {
            Some(inst) => self.materialize(inst, RegClass::General),
            None => self.thread_local_address(global),
        };
        if offset == 0 {
            return base;
        }
        let sum = self.new_reg(RegClass::General);
        self.add_number(sum, Arrangement::X, base, offset);
        sum
    }

    /// The lanes of a constant vector, each cut to `bits`, if they are all numbers. Undefined ones repeat a neighbour.
    pub(super) fn lane_bits(&self, vector: Value, bits: u32) -> Option<u128> {
        let function = self.function;
        if let Some(number) = function.as_bits(vector) {
            return Some(u128::from(replicate(number & low_mask(bits), bits)) * (1 << 64 | 1));
        }
        let lanes = function.operands(vector);
        let filler = lanes.iter().find_map(|&lane| function.as_bits(lane)).unwrap_or(0);
        lanes.iter().rev().try_fold(0, |all: u128, &lane| {
            let number = function.as_bits(lane).or(function.is_undefined(lane).then_some(filler))?;
            Some(all << bits | u128::from(number & low_mask(bits)))
        })
    }

    fn vector_of_addresses(&mut self, vector: Value) -> Reg {
        let (ty, arrangement) = (self.function.ty(vector), arrangement_of(self.function.ty(vector)));
        let start = self.undefined(class_of(ty));
        (0u32..).zip(self.function.operands(vector)).fold(start, |old, (index, &lane)| {
            let lane = match self.function.as_global(lane) {
                Some((global, offset)) => self.address_in_steps(global, offset),
                None => self.number(Arrangement::X, self.function.as_bits(lane).unwrap_or(0)),
            };
            make!(self, Op::VInsGeneral, arrangement, old, index, lane)
        })
    }

    fn bits_inst(&mut self, ty: Type, bits: u128) -> Inst {
        let (low, width) = (bits as u64, ty.total_bits());
        if !ty.is_vector() && !ty.is_float() {
            return number_inst(low);
        }
        if ty.is_scalable() {
            return self.scalable_inst(ty, low & low_mask(ty.bits()));
        }
        if ty.is_vector() || width == 128 {
            return self.vector_inst(bits, width == 128);
        }
        let arrangement = if width == 16 && !(ty == Type::HALF && self.context.has(Features::FP16)) {
            Arrangement::S
        } else {
            arrangement_of(ty)
        };
        if let Some(immediate) = Fp8::new(low, width).filter(|_| arrangement.element_bits() == width) {
            inst!(Op::FmovImm, arrangement, PENDING, immediate)
        } else if let Some(immediate) =
            VectorImm::new(replicate(low, width), false).filter(|_| self.context.has(Features::NEON))
        {
            immediate.set(PENDING)
        } else if constant_cost(Arrangement::X, low) <= 2 {
            inst!(Op::MovImmToVector, arrangement, PENDING, low as u32, (low >> 32) as u32)
        } else {
            inst!(Op::LoadLiteral, Arrangement::D, PENDING, self.symbol(Symbol::Literal { bits, size: 8 }))
        }
    }

    fn vector_inst(&mut self, bits: u128, full: bool) -> Inst {
        let repeats = !full || bits as u64 == (bits >> 64) as u64;
        match VectorImm::new(bits as u64, full).filter(|_| repeats && self.context.has(Features::NEON)) {
            Some(immediate) => immediate.set(PENDING),
            None if full => {
                inst!(Op::LoadLiteral, Arrangement::Q, PENDING, self.symbol(Symbol::Literal { bits, size: 16 }))
            }
            None => inst!(
                Op::LoadLiteral,
                Arrangement::D,
                PENDING,
                self.symbol(Symbol::Literal { bits: (bits as u64).into(), size: 8 })
            ),
        }
    }
}

/// Writing a `W` register clears the upper half, so one instruction serves a small number at both widths.
fn number_inst(bits: u64) -> Inst {
    let high = (bits >> 32) as u32;
    inst!(Op::MovImm, if high == 0 { Arrangement::W } else { Arrangement::X }, PENDING, bits as u32, high)
}
