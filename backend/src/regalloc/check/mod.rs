//! The symbolic checker: proves that allocated code gives every instruction the values that it had before.
//!
//! It shares no analysis with the allocator. It runs both versions of the function side by side, and tracks which
//! *names* of the old one each register and spill slot of the new one holds. Copies and block arguments of the old
//! version pass names on; copies, spills and reloads of the new one move them about; all other instructions must pair
//! up. Where paths meet, what holds on all of them remains.

mod state;

use std::collections::BTreeSet;

use mcc_aarch64::mir::{Argument, Block, Edge, Function, Inst, Reg, RegClass, RegSet, SlotKind};
use mcc_aarch64::table::{Arrangement, Effects, Op};
use rustc_hash::FxHashMap;

use super::machine::{self, Bank, bits};
use state::{Name, State};

/// Checks `new` against `old`, and describes the first fault.
pub fn check(old: &Function, new: &Function, unavailable: RegSet) -> Result<(), String> {
    let mut checker = Checker {
        old,
        new,
        unavailable,
        constants: FxHashMap::default(),
        breadths: FxHashMap::default(),
        known: FxHashMap::default(),
        incoming: vec![Vec::new(); old.blocks.len()],
    };
    checker.survey();
    let mut entries: Vec<Option<State>> = vec![None; old.blocks.len()];
    let mut start = State::default();
    start.write(Reg::ZERO, Name::Constant(ZERO), 0);
    entries[0] = Some(start);
    let mut pending = BTreeSet::from([Block::new(0)]);
    while let Some(block) = pending.pop_first() {
        let mut state = entries[block.index()].clone().expect("a pending block has been reached");
        checker.block(block, &mut state).map_err(|fault| format!("in block {}: {fault}", block.index()))?;
        for (old_edge, new_edge) in old.edges_of(block).iter().zip(new.edges_of(block)) {
            let arriving = checker.edge(old_edge, new_edge, state.clone())?.sorted();
            let entry = &mut entries[old_edge.target.index()];
            let is_only_way = checker.incoming[old_edge.target.index()].len() == 1;
            let met = entry.as_ref().filter(|_| !is_only_way).map(|entry| entry.meet(&arriving)).unwrap_or(arriving);
            if entry.as_ref() != Some(&met) {
                *entry = Some(met);
                pending.insert(old_edge.target);
            }
        }
    }
    Ok(())
}

/// The constant that the zero register holds.
const ZERO: usize = usize::MAX;

struct Checker<'a> {
    old: &'a Function,
    new: &'a Function,
    unavailable: RegSet,
    /// A number for each rematerializable instruction, less its result.
    constants: FxHashMap<(u32, [u32; 5]), usize>,
    /// How much matters of each constant that a virtual register holds.
    breadths: FxHashMap<Name, u8>,
    /// The virtual registers that are constant, or undefined (`None`), wherever they are read.
    known: FxHashMap<Reg, Option<Name>>,
    incoming: Vec<Vec<&'a Edge>>,
}

impl Checker<'_> {
    fn survey(&mut self) {
        for block in self.old.blocks.indices() {
            self.old.edges_of(block).iter().for_each(|edge| self.incoming[edge.target.index()].push(edge));
            for inst in self.old.insts_of(block).iter().filter(|inst| inst.reg(0).as_virtual().is_some()) {
                let constant = match self.known.get(&inst.reg(1)) {
                    _ if machine::is_rematerializable(inst) => self.constant(inst),
                    Some(&source) if inst.op == Op::Copy => source,
                    _ => continue,
                };
                self.known.insert(inst.reg(0), constant);
                if let Some(name) = constant {
                    let breadth = self.breadth(inst.reg(0));
                    self.breadths.entry(name).and_modify(|least| *least = breadth.min(*least)).or_insert(breadth);
                }
            }
        }
    }

    fn constant(&mut self, inst: &Inst) -> Option<Name> {
        let key = (inst.op.pack(inst.arrangement), std::array::from_fn(|index| inst.operands[index + 1].0));
        let next = self.constants.len();
        let number = if machine::is_zero(inst) { ZERO } else { *self.constants.entry(key).or_insert(next) };
        (inst.op != Op::Undefined).then_some(Name::Constant(number))
    }

    /// The name of a member of an old register, unless it is undefined.
    fn name(&self, reg: Reg, member: u8) -> Option<Name> {
        let plain = if reg == Reg::ZERO { Name::Constant(ZERO) } else { Name::Reg(reg, member) };
        self.known.get(&reg).copied().unwrap_or(Some(plain))
    }

    fn class(&self, reg: Reg) -> Option<RegClass> {
        reg.as_virtual().map(|value| self.old.classes[value])
    }

    fn breadth(&self, reg: Reg) -> u8 {
        self.class(reg).map_or(0, machine::breadth)
    }

    fn block(&mut self, block: Block, state: &mut State) -> Result<(), String> {
        for reg in self.old.blocks[block].live_in.iter() {
            state.write(reg, Name::Reg(reg, 0), 0);
        }
        let mut old = self.old.insts_of(block).iter();
        let mut only_way = if let [edge] = self.incoming[block.index()][..] { Some(edge) } else { None };
        for inst in self.new.insts_of(block) {
            if self.follow_move(inst, state)? {
                continue;
            }
            // Passing names on commutes with moving them about, so it can wait until the constants are there.
            if let Some(edge) = only_way.take() {
                self.pass_arguments(edge, state);
            }
            let partner = old.find(|old| !self.follow_rename(old, state)).ok_or_else(|| format!("{inst:?} is new"))?;
            self.compare(partner, inst, state).map_err(|fault| format!("{fault}: {partner:?} became {inst:?}"))?;
        }
        old.next().map_or(Ok(()), |inst| Err(format!("{inst:?} is lost")))
    }

    fn edge(&mut self, old: &Edge, new: &Edge, mut state: State) -> Result<State, String> {
        let mut target = new.target;
        if target.index() >= self.old.blocks.len() {
            let live_in = self.old.blocks[old.target].live_in;
            live_in.iter().for_each(|reg| state.write(reg, Name::Reg(reg, 0), 0));
            for inst in self.new.insts_of(target).iter().filter(|inst| inst.op != Op::Jump) {
                if !self.follow_move(inst, &mut state)? {
                    return Err(format!("{inst:?} stands on an edge"));
                }
            }
            if let Some(reg) = live_in.iter().find(|&reg| !state.holds(reg, Name::Reg(reg, 0))) {
                return Err(format!("an edge overwrites {reg:?}"));
            }
            target = self.new.edges_of(target)[0].target;
        }
        if target != old.target {
            return Err(format!("an edge to block {} leads elsewhere", old.target.index()));
        }
        if self.incoming[target.index()].len() > 1 {
            self.pass_arguments(old, &mut state);
        }
        Ok(state)
    }

    fn pass_arguments(&mut self, edge: &Edge, state: &mut State) {
        let mut renames = Vec::new();
        for (&parameter, &argument) in self.old.params_of(edge.target).iter().zip(self.old.arguments_of(edge)) {
            let class = self.old.classes[parameter];
            for member in 0..machine::width(class) {
                let source = match argument {
                    Argument::Reg(value) => self.name(value.into(), member),
                    Argument::Constant(index) => self.constant(&self.old.edge_constants[index as usize]),
                    Argument::Undefined => None,
                };
                renames.push((Name::Reg(parameter.into(), member), source, machine::breadth(class)));
            }
        }
        state.rename(&renames);
    }

    /// Follows an instruction of the old function if it only passes names on.
    fn follow_rename(&mut self, inst: &Inst, state: &mut State) -> bool {
        let to = inst.reg(0);
        let renames: Vec<_> = if machine::is_rematerializable(inst) {
            to.is_physical().then(|| (Name::Reg(to, 0), self.constant(inst), 0)).into_iter().collect()
        } else if inst.op == Op::Opaque {
            vec![(Name::Reg(to, 0), self.name(inst.reg(1), 0), self.breadth(to))]
        } else if machine::is_copy(inst) {
            let rename = |transfer: machine::Transfer| {
                let most = [to, transfer.from].into_iter().filter_map(|reg| self.class(reg)).map(machine::breadth);
                let breadth = most.fold(machine::breadth(transfer.class), u8::min);
                (Name::Reg(to, transfer.to_member), self.name(transfer.from, transfer.from_member), breadth)
            };
            machine::transfers(self.old, inst).map(rename).collect()
        } else {
            return false;
        };
        state.rename(&renames);
        true
    }

    /// Follows an instruction of the new function if it is a copy, spill, reload or rematerialisation.
    fn follow_move(&mut self, inst: &Inst, state: &mut State) -> Result<bool, String> {
        let (first, second) = (inst.reg(0), inst.reg(1));
        let breadth = machine::breadth(machine::copied_class(inst.arrangement));
        let is_spill = |reg: Reg| reg.as_slot().is_some_and(|slot| self.new.slots[slot].kind == SlotKind::Spill);
        if inst.op.access().is_some_and(|access| access.base == 1) && is_spill(second) {
            let slot = self.new.slots[second.as_slot().expect("the base is a slot")];
            let needed = machine::spill_slot(machine::copied_class(inst.arrangement));
            let is_load = inst.effects().contains(Effects::READS_MEMORY);
            let is_low_half = is_load && (inst.arrangement, slot.size) == (Arrangement::W, 8);
            if (slot.size != needed.size && !is_low_half) || slot.scalable != needed.scalable || first == Reg::SCRATCH {
                return Err(format!("{inst:?} does not fit its slot"));
            }
            state.copy(if is_load { first } else { second }, if is_load { second } else { first }, breadth);
        } else if inst.op == Op::Copy && machine::is_copy(inst) {
            if first == second || !first.is_physical() || !second.is_physical() {
                return Err(format!("{inst:?} is left over"));
            }
            state.copy(first, second, breadth);
            return Ok(true);
        } else if machine::is_rematerializable(inst) {
            let name = self.constant(inst).ok_or_else(|| format!("{inst:?} is left over"))?;
            state.write(first, name, self.breadths.get(&name).copied().unwrap_or(0));
        } else {
            return Ok(false);
        }
        state.forget(Reg::SCRATCH);
        Ok(true)
    }

    /// Checks the operands of a pair of instructions, and then writes their results.
    fn compare(&self, old: &Inst, new: &Inst, state: &mut State) -> Result<(), String> {
        let roles = old.op.roles();
        let mut expected = *old;
        let (mut read, mut written) = (RegSet::EMPTY, RegSet::EMPTY);
        let tie = roles.tied.map(|(result, input)| (usize::from(result), usize::from(input)));
        for operand in bits(roles.uses) {
            let regs = self.operand(old, new, operand, &mut expected)?;
            read |= if tie.is_some_and(|(_, input)| input == operand) { RegSet::EMPTY } else { regs };
            for (member, reg) in regs.iter().enumerate() {
                self.require(state, reg, old.reg(operand), member as u8)?;
            }
        }
        let fixed = machine::fixed_regs(self.old, old);
        if let Some(fixed) = fixed {
            fixed.uses.iter().try_for_each(|reg| self.require(state, reg, reg, 0))?;
            state.clobber(fixed);
            fixed.defs.iter().for_each(|reg| state.write(reg, Name::Reg(reg, 0), 0));
        }
        for operand in bits(roles.defs).filter(|&operand| old.reg(operand) != Reg::ZERO) {
            let regs = self.operand(old, new, operand, &mut expected)?;
            if !(regs & if roles.early >> operand & 1 != 0 { read | written } else { written }).is_empty() {
                return Err(format!("operand {operand} overlaps another"));
            }
            written |= regs;
            for (member, reg) in regs.iter().enumerate() {
                state.write(reg, Name::Reg(old.reg(operand), member as u8), self.breadth(old.reg(operand)));
            }
        }
        if let Some((result, input)) = tie {
            expected.operands[input] = new.operands[result];
        }
        if expected == *new { Ok(()) } else { Err("the instruction differs".into()) }
    }

    /// The registers of a new operand, if they are permissible.
    fn operand(&self, old: &Inst, new: &Inst, operand: usize, expected: &mut Inst) -> Result<RegSet, String> {
        let first = new.reg(operand);
        let Some(class) = self.class(old.reg(operand)) else {
            return Ok(if first.is_physical() { RegSet::of(first) } else { RegSet::EMPTY });
        };
        let bank = Bank::of(class);
        let available = bank.mask(!(self.unavailable | RegSet::of(Reg::SCRATCH)));
        let is_permissible = first.is_physical()
            && machine::allowed(old, operand, class) & bank.mask(RegSet::of(first)) != 0
            && (0..machine::width(class))
                .all(|member| u64::from(available) >> (first.encoding() + u32::from(member)) & 1 != 0);
        if !is_permissible {
            return Err(format!("operand {operand} cannot be {first:?}"));
        }
        expected.operands[operand] = first.into();
        Ok(RegSet::range(first, Reg::from_bits(first.bits() + u32::from(machine::width(class)) - 1)))
    }

    fn require(&self, state: &State, holder: Reg, reg: Reg, member: u8) -> Result<(), String> {
        let is_unmanaged = reg.is_physical() && (reg == Reg::SP || self.unavailable.contains(reg));
        match self.name(reg, member) {
            Some(name) if !is_unmanaged && !state.holds(holder, name) => {
                Err(format!("{holder:?} does not hold {reg:?}"))
            }
            _ => Ok(()),
        }
    }
}
