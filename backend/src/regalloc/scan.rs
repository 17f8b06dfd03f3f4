//! The one pass over the instructions: numbers them, and records where registers are defined, used and clobbered.
//!
//! A copy between virtual registers vanishes here: in SSA form its result is just another name for its source.

use mcc_aarch64::mir::{Argument, Block, FixedRegs, Function, Inst, Reg, RegClass, RegSet, VirtualReg};
use mcc_aarch64::table::{Effects, Op};
use oxc_index::IndexVec;

use super::flow::{Flow, Incoming, NONE, Point, Position, Span, edge_frequency, frequency, refill};
use super::machine::{self, Bank, bits};

/// What is known of one virtual register.
#[derive(Clone, Copy)]
pub struct Value {
    /// The register that this one is a copy of, or itself.
    pub original: VirtualReg,
    /// From its definition to its last use in block order; empty if it needs no place at all.
    pub extent: Span,
    /// The index of the instruction that recomputes it from nothing, if it has such a *recipe*.
    pub recipe: u32,
    /// Its position among its block's parameters, or `NONE`.
    pub parameter: u32,
    pub use_count: u32,
    /// Whether it is used outside the block that defines it.
    pub is_global: bool,
    /// The number of machine instructions in its recipe, or 0.
    pub recipe_length: u8,
}

impl Value {
    pub fn has_recipe(&self) -> bool {
        self.recipe_length > 0
    }

    /// Whether recomputing it costs no more than copying it.
    pub fn is_cheap(&self) -> bool {
        self.recipe_length == 1
    }
}

/// What a mention asks of the value's place.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Need {
    /// An instruction's operand.
    Register,
    /// One side of a copy, which can as well be a load, store or recomputation.
    Copy,
    /// The input of a tied operand: `Register` if it is coalesced with the result, else `Copy`.
    Tied,
    /// A block parameter or an argument for one.
    Edge,
    /// The definition of a value with a recipe, which can be left out.
    Nothing,
}

/// One definition or use of a value.
#[derive(Clone, Copy)]
pub struct Mention {
    pub point: Point,
    pub value: VirtualReg,
    /// How often it is executed.
    pub frequency: f32,
    /// The registers that the operand can encode, within the value's bank.
    pub allowed: u32,
    /// The other side of the copy, or `Reg::ZERO`.
    pub partner: Reg,
    /// What to add to the partner's register number for the copy to vanish: nonzero between tuples and members.
    pub offset: i8,
    pub need: Need,
    pub is_def: bool,
}

impl Mention {
    /// The points at which it occupies a register. A result does so to the end of its position, even if written early.
    pub fn span(&self) -> Span {
        Span::new(self.point, (self.point | u32::from(self.is_def)) + 1)
    }
}

/// A wish that two values share a register.
#[derive(Clone, Copy)]
pub struct Affinity {
    pub result: VirtualReg,
    pub input: VirtualReg,
    pub frequency: f32,
}

/// An instruction that clobbers registers.
#[derive(Clone, Copy)]
pub struct Call {
    pub point: Point,
    /// The vector registers that lose more than their low 64 bits, and more than their low 128 bits.
    pub wide_clobbers: [u32; 2],
    /// The summed frequency of the true calls up to and including this one.
    pub running_frequency: f64,
}

/// The results of the pass.
#[derive(Default)]
pub struct Scan {
    pub values: IndexVec<VirtualReg, Value>,
    /// The values that are not copies, in the order of their definitions.
    pub defined: Vec<VirtualReg>,
    /// In the order of their positions.
    pub mentions: Vec<Mention>,
    /// The uses outside the defining block, in order.
    pub distant_uses: Vec<(VirtualReg, Point)>,
    /// Tied operands, in order.
    pub ties: Vec<Affinity>,
    /// Block parameters with their arguments.
    pub flows: Vec<Affinity>,
    /// For each bank and point, the registers that the code names or clobbers. A bank without values may be empty.
    pub fixed: [Vec<u32>; 3],
    pub calls: Vec<Call>,
    /// The blocks that call or access a slot, in order.
    pub needing_frame: Vec<Block>,
}

impl Scan {
    pub fn run(&mut self, function: &Function, flow: &mut Flow) {
        self.reset(function);
        let mut scanner = Scanner {
            function,
            flow,
            scan: self,
            block: Block::new(0),
            block_start: 0,
            frequency: 0.0,
            point: 0,
            written_by_run: RegSet::EMPTY,
            marked_until: [0; 96],
        };
        function.blocks.indices().for_each(|block| scanner.block(block));
        flow.starts.push(flow.point_count());
        self.fixed.iter_mut().for_each(|masks| masks.truncate(flow.point_count() as usize));
    }

    fn reset(&mut self, function: &Function) {
        self.values.clear();
        self.values.extend(function.classes.indices().map(|original| Value {
            original,
            extent: Span::new(0, 0),
            recipe: NONE,
            parameter: NONE,
            use_count: 0,
            is_global: false,
            recipe_length: 0,
        }));
        self.defined.clear();
        self.mentions.clear();
        self.distant_uses.clear();
        self.ties.clear();
        self.flows.clear();
        self.calls.clear();
        self.needing_frame.clear();
        let most_points = 2 * (function.insts.len() + function.blocks.len());
        let used = function.classes.iter().fold(1, |banks, &class| banks | 1 << Bank::of(class) as u8);
        for (bank, masks) in self.fixed.iter_mut().enumerate() {
            refill(masks, if used >> bank & 1 != 0 { most_points } else { 0 }, 0);
        }
    }

    /// How often calls are made within some spans.
    pub fn call_frequency(&self, spans: &[Span]) -> f32 {
        let before = |point| self.calls[..self.calls.partition_point(|call| call.point < point)].last();
        let running = |point| before(point).map_or(0.0, |call| call.running_frequency);
        spans.iter().map(|span| running(span.end) - running(span.start)).sum::<f64>() as f32
    }

    /// The value that a virtual register names.
    pub fn original(&self, reg: VirtualReg) -> VirtualReg {
        self.values[reg].original
    }
}

struct Scanner<'a> {
    function: &'a Function,
    flow: &'a mut Flow,
    scan: &'a mut Scan,
    block: Block,
    block_start: Point,
    frequency: f32,
    /// Where the current position reads.
    point: Point,
    /// The physical registers that the current run of copies writes.
    written_by_run: RegSet,
    /// For each physical register, the point up to which its current contents are marked in `fixed`.
    marked_until: [Point; 96],
}

impl Scanner<'_> {
    #[inline(never)]
    fn block(&mut self, block: Block) {
        let function = self.function;
        let data = &function.blocks[block];
        self.block = block;
        self.frequency = frequency(function, block);
        self.advance(data.insts.start);
        self.block_start = self.point;
        self.flow.starts.push(self.point);
        data.live_in.iter().for_each(|reg| self.write_physical(reg, self.point));
        self.parameters();

        let mut in_run = false;
        for index in data.insts.clone() {
            let inst = &function.insts[index as usize];
            if machine::is_copy(inst) {
                if self.rename(inst) {
                    continue;
                }
                if !in_run || self.reads_from_run(inst) {
                    self.advance(index);
                    self.written_by_run = RegSet::EMPTY;
                }
                in_run = true;
                machine::transfers(function, inst).for_each(|transfer| self.transfer(transfer));
            } else {
                in_run = false;
                self.advance(index);
                self.instruction(inst, index);
            }
            self.flow.positions[self.point as usize / 2].insts.end = index + 1;
        }
        data.edges.clone().for_each(|edge| self.arguments(Incoming { source: block, edge }));
    }

    fn advance(&mut self, first_inst: u32) {
        self.point = self.flow.point_count();
        self.flow.positions.push(Position { insts: first_inst..first_inst, block: self.block });
    }

    fn parameters(&mut self) {
        let function = self.function;
        for (index, &parameter) in function.params_of(self.block).iter().enumerate() {
            self.define(parameter, Span::new(self.point, self.point)).parameter = index as u32;
            for &way in self.flow.incoming(self.block) {
                let partner = match function.arguments_of(&function.edges[way.edge as usize])[index] {
                    Argument::Reg(argument) => argument.into(),
                    Argument::Constant(_) => Reg::ZERO,
                    Argument::Undefined => continue,
                };
                let frequency = edge_frequency(function, way);
                let mention = self.mention(parameter, self.point, Need::Edge);
                self.scan.mentions.push(Mention { frequency, partner, is_def: true, ..mention });
            }
        }
    }

    fn arguments(&mut self, way: Incoming) {
        let function = self.function;
        let edge = &function.edges[way.edge as usize];
        for (&result, &argument) in function.params_of(edge.target).iter().zip(function.arguments_of(edge)) {
            let Argument::Reg(argument) = argument else { continue };
            let input = self.scan.original(argument);
            if !self.scan.values[input].is_cheap() {
                let frequency = edge_frequency(function, way);
                self.read(Mention {
                    frequency,
                    partner: result.into(),
                    ..self.mention(input, self.point + 1, Need::Edge)
                });
                // Copies on a critical edge cost a jump as well.
                let penalty = if self.flow.is_critical(function, way) { 1.5 } else { 1.0 };
                self.scan.flows.push(Affinity { result, input, frequency: frequency * penalty });
            }
        }
    }

    /// Handles a copy between virtual registers.
    fn rename(&mut self, inst: &Inst) -> bool {
        let (Op::Copy, Some(to), Some(from)) = (inst.op, inst.reg(0).as_virtual(), inst.reg(1).as_virtual()) else {
            return false;
        };
        self.scan.values[to].original = self.scan.original(from);
        true
    }

    fn reads_from_run(&self, inst: &Inst) -> bool {
        machine::transfers(self.function, inst).any(|transfer| match transfer.from.as_virtual() {
            Some(from) => self.scan.values[self.scan.original(from)].extent.start > self.point,
            None => self.written_by_run.contains(transfer.from),
        })
    }

    fn transfer(&mut self, transfer: machine::Transfer) {
        let offset = transfer.from_member as i8 - transfer.to_member as i8;
        match transfer.from.as_virtual().map(|from| self.scan.original(from)) {
            Some(from) if self.scan.values[from].is_cheap() => {}
            Some(from) => {
                self.read(Mention {
                    partner: transfer.to,
                    offset: -offset,
                    ..self.mention(from, self.point, Need::Copy)
                });
            }
            None => self.read_physical(transfer.from),
        }
        let point = self.point + 1;
        if let Some(to) = transfer.to.as_virtual() {
            if transfer.to_member == 0 {
                self.define(to, Span::new(point, point));
            }
            let mention = self.mention(to, point, Need::Copy);
            self.scan.mentions.push(Mention { partner: transfer.from, offset, is_def: true, ..mention });
        } else {
            self.write_physical(transfer.to, point);
            self.written_by_run.insert(transfer.to);
        }
    }

    fn instruction(&mut self, inst: &Inst, index: u32) {
        if let Some(result) = inst.reg(0).as_virtual()
            && machine::is_rematerializable(inst)
        {
            let point = self.point + 1;
            let value = self.define(result, Span::new(point, point));
            (value.recipe, value.recipe_length) = (index, machine::recipe_length(inst));
            self.scan.mentions.push(Mention { is_def: true, ..self.mention(result, point, Need::Nothing) });
            return;
        }
        let roles = inst.op.roles();
        let tie = roles.tied.map(|(result, input)| (usize::from(result), usize::from(input)));
        let mut early = roles.early;
        for operand in bits(roles.uses) {
            let reg = inst.reg(operand);
            match reg.as_virtual() {
                Some(_) if tie.is_some_and(|(_, input)| input == operand) => {}
                Some(value) => self.read(self.operand(inst, operand, value, self.point)),
                None if reg.is_physical() => self.read_physical(reg),
                None => self.need_frame(),
            }
        }
        if let Some((result, input)) = tie {
            early = early & !(1 << result) | u8::from(!self.tie(inst, result, input)) << result;
        }
        for operand in bits(roles.defs) {
            let point = self.point + u32::from(early >> operand & 1 == 0);
            match inst.reg(operand).as_virtual() {
                Some(value) => {
                    self.define(value, Span::new(point, self.point + 2));
                    self.scan.mentions.push(Mention { is_def: true, ..self.operand(inst, operand, value, point) });
                }
                None => self.write_physical(inst.reg(operand), point),
            }
        }
        if let Some(fixed) = machine::fixed_regs(self.function, inst) {
            let returns = !matches!(inst.op, Op::TailCall | Op::TailCallIndirect);
            self.fixed_operands(fixed, returns && inst.effects().contains(Effects::CALL));
        }
    }

    fn need_frame(&mut self) {
        if self.scan.needing_frame.last() != Some(&self.block) {
            self.scan.needing_frame.push(self.block);
        }
    }

    /// Handles a tied input, and tells whether it may be coalesced with the result.
    #[inline(never)]
    fn tie(&mut self, inst: &Inst, result: usize, input: usize) -> bool {
        let Some(reg) = inst.reg(input).as_virtual() else { return false };
        let mention =
            Mention { partner: inst.reg(result), need: Need::Tied, ..self.operand(inst, input, reg, self.point) };
        if self.scan.values[mention.value].is_cheap() {
            return false;
        }
        self.read(mention);
        let roles = inst.op.roles();
        let is_same =
            |other: usize| inst.reg(other).as_virtual().map(|reg| self.scan.original(reg)) == Some(mention.value);
        // A store that writes its base back must not also store that register.
        let is_exclusive = roles.early >> result & 1 != 0 || inst.effects().contains(Effects::WRITES_MEMORY);
        let must_differ = is_exclusive && bits(roles.uses & !(1 << input)).any(is_same);
        let Some(result) = inst.reg(result).as_virtual().filter(|_| !must_differ) else { return false };
        self.scan.ties.push(Affinity { result, input: mention.value, frequency: self.frequency });
        true
    }

    fn operand(&self, inst: &Inst, operand: usize, reg: VirtualReg, point: Point) -> Mention {
        let allowed = machine::allowed(inst, operand, self.function.classes[reg]);
        Mention { allowed, ..self.mention(self.scan.original(reg), point, Need::Register) }
    }

    #[inline(never)]
    fn fixed_operands(&mut self, fixed: &FixedRegs, is_call: bool) {
        let point = self.point + 1;
        fixed.uses.iter().for_each(|reg| self.read_physical(reg));
        fixed.defs.iter().for_each(|reg| self.write_physical(reg, point));
        if is_call {
            self.need_frame();
        }
        let link = if is_call { RegSet::of(Reg::LR) } else { RegSet::EMPTY };
        for bank in Bank::ALL {
            if let Some(mask) = self.scan.fixed[bank as usize].get_mut(point as usize) {
                *mask |= bank.mask(!fixed.preserved.regs | link);
            }
        }
        let before = self.scan.calls.last().map_or(0.0, |call| call.running_frequency);
        self.scan.calls.push(Call {
            point,
            wide_clobbers: [fixed.preserved.quads, fixed.preserved.scalable].map(|kept| Bank::Vector.mask(!kept)),
            running_frequency: before + if is_call { f64::from(self.frequency) } else { 0.0 },
        });
    }

    fn mention(&self, value: VirtualReg, point: Point, need: Need) -> Mention {
        let frequency = self.frequency;
        Mention { point, value, frequency, allowed: !0, partner: Reg::ZERO, offset: 0, need, is_def: false }
    }

    fn define(&mut self, reg: VirtualReg, extent: Span) -> &mut Value {
        self.scan.defined.push(reg);
        let value = &mut self.scan.values[reg];
        value.extent = extent;
        value
    }

    #[inline(always)]
    fn read(&mut self, mention: Mention) {
        let value = &mut self.scan.values[mention.value];
        value.extent.end = mention.point + 1;
        value.use_count += 1;
        if value.extent.start < self.block_start {
            value.is_global = true;
            self.scan.distant_uses.push((mention.value, mention.point));
        }
        self.scan.mentions.push(mention);
    }

    fn read_physical(&mut self, reg: Reg) {
        self.mark(reg, self.marked_until[reg.bits() as usize].max(self.block_start), self.point + 1);
    }

    fn write_physical(&mut self, reg: Reg, point: Point) {
        self.mark(reg, point, (point | 1) + 1);
    }

    fn mark(&mut self, reg: Reg, start: Point, end: Point) {
        if reg != Reg::ZERO && start < end {
            let masks =
                self.scan.fixed[Bank::of_reg(reg) as usize].get_mut(start as usize..end as usize).unwrap_or_default();
            masks.iter_mut().for_each(|mask| *mask |= 1 << reg.encoding());
            self.marked_until[reg.bits() as usize] = end;
        }
    }
}

/// Which of [`Call::wide_clobbers`] applies to a class, if any.
pub fn wide_kind(class: RegClass) -> Option<usize> {
    match machine::member_class(class) {
        RegClass::Quad => Some(0),
        RegClass::Scalable => Some(1),
        _ => None,
    }
}
