//! Chooses the location of each operand of inline assembly.

use mcc_aarch64::features::Features;
use mcc_aarch64::mir::{Reg, RegSet};
use mcc_aarch64::table::{Arrangement, Imm12, LogicalImm, constant_cost};
use mcc_ir::{Align, Build, GlobalId, GlobalKind, Opcode, Parameter, Type, Value};
use rustc_hash::FxHashMap;

use super::registers::{Lifetime, RegisterPool, count_registers, create_group};
use crate::constraint::{Constraint, Direction};
use crate::legalize::Lowering;
use crate::representation::{RegisterFile, is_legal};

/// Where an operand is.
#[derive(Clone, Copy, Debug)]
pub(super) enum Location {
    /// In this register and, if it is too wide for one, the following ones.
    Register(Reg),
    /// In memory that this register points at.
    Memory(Reg),
    Immediate(i64),
    /// The address of a global plus an offset.
    Symbol(GlobalId, i64),
    /// Target number `n` of an `asm goto`, counting from 1.
    Label(usize),
}

#[derive(Clone, Debug)]
pub(super) struct Operand {
    pub(super) direction: Direction,
    pub(super) location: Location,
    pub(super) ty: Type,
    /// What its registers hold beforehand.
    pub(super) input: Option<Value>,
    /// Where an output is stored afterwards.
    pub(super) address: Option<Value>,
    /// The condition that an output is set from after the statement.
    pub(super) condition: Option<String>,
    /// Whether the source chose the register.
    pub(super) is_named: bool,
}

impl Operand {
    fn new(direction: Direction, location: Location, ty: Type) -> Operand {
        Operand { direction, location, ty, input: None, address: None, condition: None, is_named: false }
    }

    /// Returns the registers that hold the operand or its address.
    pub(super) fn get_registers(&self) -> RegSet {
        match self.location {
            Location::Register(first) if first != Reg::ZERO => {
                create_group(first, count_registers(self.ty, first).unwrap_or(1))
            }
            Location::Memory(base) => RegSet::of(base),
            _ => RegSet::EMPTY,
        }
    }

    pub(super) fn is_register_output(&self) -> bool {
        self.direction == Direction::Output && matches!(self.location, Location::Register(_))
    }
}

fn accepts_number(code: &str, number: i64, bits: u64) -> bool {
    match code {
        "i" | "n" | "X" | "g" => true,
        "I" => Imm12::new(bits).is_some(),
        "J" => Imm12::new(number.wrapping_neg() as u64).is_some(),
        "K" => LogicalImm::new(bits, 32).is_some(),
        "L" => LogicalImm::new(bits, 64).is_some(),
        "M" => constant_cost(Arrangement::W, bits) == 1,
        "N" => constant_cost(Arrangement::X, bits) == 1,
        "z" | "Z" | "Y" => bits == 0,
        _ => false,
    }
}

/// The operands of a statement so far.
pub(super) struct OperandList {
    /// In the template's numbering.
    pub(super) operands: Vec<Operand>,
    pool: RegisterPool,
    /// The register of each address of a memory operand.
    bases: FxHashMap<Value, Reg>,
}

impl OperandList {
    /// Appends the output in which an `asm goto` with other outputs reports the number of the label that it jumped to.
    pub(super) fn add_label_selector(&mut self) -> Result<(), String> {
        let reg = self.pool.allocate("r", Type::I32, Lifetime::Output).ok_or("there are too many operands")?;
        self.operands.push(Operand::new(Direction::Output, Location::Register(reg), Type::I32));
        Ok(())
    }
}

/// An entry of the constraint string, with what the call says about it.
struct OperandRequest<'a> {
    constraint: &'a Constraint<'a>,
    /// The type of the value, which for an indirect operand is in memory.
    ty: Type,
    argument: Option<Value>,
    lifetime: Lifetime,
}

impl Lowering<'_, '_> {
    /// Locates the operands of a call with the type `result`, which has `label_count` indirect targets.
    pub(super) fn locate_operands(
        &mut self,
        constraints: &[Constraint<'_>],
        result: Type,
        parameters: &[Parameter],
        arguments: &[Value],
        label_count: usize,
    ) -> Result<OperandList, String> {
        let named = constraints.iter().filter_map(Constraint::register).map(RegSet::of);
        let pool = RegisterPool::new(named.fold(self.get_unavailable_registers(), RegSet::union));
        let mut list = OperandList { operands: Vec::new(), pool, bases: FxHashMap::default() };
        let mut results = match result {
            Type::VOID => Default::default(),
            _ if result.is_compound() => self.part_types(result),
            _ => [result].into(),
        }
        .into_iter();
        // Up to LLVM 14, the labels are the last block addresses among the arguments, and have no constraint of their own.
        let has_label_constraints = constraints.iter().any(|it| it.direction == Direction::Label);
        let is_block_address = |this: &Self, value: Value| {
            let global = this.function.as_global(value);
            !has_label_constraints
                && global.is_some_and(|it| matches!(this.context.module[it.0].kind, GlobalKind::BlockAddress(_)))
        };
        let mut remaining_addresses = arguments.iter().filter(|&&it| is_block_address(self, it)).count();
        let mut tied_outputs: Vec<usize> = constraints.iter().filter_map(Constraint::tied_to).collect();
        tied_outputs.sort_unstable();

        let (mut arguments, mut label) = (parameters.iter().zip(arguments), 0);
        let mismatch = || "the constraints do not match the arguments and results".to_owned();
        for constraint in constraints.iter().filter(|constraint| constraint.direction != Direction::Clobber) {
            let (ty, argument) = match constraint.direction {
                Direction::Label => (Type::PTR, None),
                Direction::Output if !constraint.indirect => (results.next().ok_or_else(mismatch)?, None),
                _ => {
                    let (parameter, &argument) = arguments.next().ok_or_else(mismatch)?;
                    (if constraint.indirect { parameter.attributes.pointee } else { parameter.ty }, Some(argument))
                }
            };
            let is_address = argument.is_some_and(|it| is_block_address(self, it));
            remaining_addresses -= usize::from(is_address);
            if constraint.direction == Direction::Label || is_address && remaining_addresses < label_count {
                label += 1;
                list.operands.push(Operand::new(Direction::Label, Location::Label(label), ty));
                continue;
            }
            let lifetime = match constraint.direction {
                Direction::Input => Lifetime::Input,
                _ if constraint.early_clobber || tied_outputs.binary_search(&list.operands.len()).is_ok() => {
                    Lifetime::Whole
                }
                _ => Lifetime::Output,
            };
            let operand = self.locate_operand(&OperandRequest { constraint, ty, argument, lifetime }, &mut list);
            list.operands.push(operand.ok_or_else(|| {
                let (index, codes) = (list.operands.len(), constraint.codes.concat());
                let lacks_vectors = !self.has(Features::FP) && codes.contains(['w', 'x', 'y']);
                let reason = if lacks_vectors { ", since the function lacks the feature +fp-armv8" } else { "" };
                format!("operand {index} cannot satisfy the constraint \"{}\"{reason}", codes.escape_debug())
            })?);
        }
        if results.next().is_some() || arguments.next().is_some() || label != label_count {
            return Err(mismatch());
        }
        Ok(list)
    }

    /// Returns the registers that only an operand which names them can have.
    pub(super) fn get_unavailable_registers(&self) -> RegSet {
        let if_lacks = |is_available: bool, registers| if is_available { RegSet::EMPTY } else { registers };
        self.context.subtarget.reserved
            | if_lacks(!self.has(Features::RESERVE_LR), RegSet::of(Reg::LR))
            | if_lacks(self.has(Features::FP), RegSet::VECTOR)
    }

    fn locate_operand(&mut self, request: &OperandRequest<'_>, list: &mut OperandList) -> Option<Operand> {
        let &OperandRequest { constraint, ty, argument, .. } = request;
        let create = |location, ty| Operand::new(constraint.direction, location, ty);
        if let Some(location) =
            argument.filter(|_| !constraint.indirect).and_then(|it| self.locate_constant(constraint, it))
        {
            return Some(create(location, ty));
        }
        let tied = match constraint.tied_to() {
            Some(index) => Some(list.operands.get(index).filter(|it| it.direction == Direction::Output)?.clone()),
            None => None,
        };
        if let Some(Operand { location: location @ Location::Memory(_), input: Some(address), .. }) = tied {
            self.initialize_memory(address, argument?, constraint.indirect.then_some(ty))?;
            return Some(create(location, ty));
        }

        let register_type = self.find_register_type(ty, constraint.indirect);
        let register = register_type.and_then(|ty| match tied {
            Some(ref output) => output.get_registers().first().filter(|&first| {
                count_registers(ty, first).is_some_and(|count| count as usize <= output.get_registers().iter().count())
            }),
            None => self.choose_register(request, ty, &mut list.pool),
        });
        if let Some((reg, ty)) = register.zip(register_type) {
            let condition = constraint.get_condition().map(str::to_owned);
            let is_named = constraint.name().is_some() || tied.is_some_and(|output| output.is_named);
            let mut operand = Operand { condition, is_named, ..create(Location::Register(reg), ty) };
            match argument {
                Some(address) if constraint.direction == Direction::Output => operand.address = Some(address),
                Some(address) if constraint.indirect => operand.input = Some(self.load(ty, address, Align::ONE)),
                _ => operand.input = argument,
            }
            return Some(operand);
        }

        let argument = argument.filter(|_| constraint.allows_memory())?;
        let address = if constraint.indirect { argument } else { self.spill(argument)? };
        if let Some(&base) = list.bases.get(&address) {
            return Some(Operand { input: Some(address), ..create(Location::Memory(base), ty) });
        }
        let base = list.pool.allocate("r", Type::PTR, Lifetime::Input)?;
        list.bases.insert(address, base);
        Some(Operand { input: Some(address), ..create(Location::Memory(base), ty) })
    }

    /// Returns the type as which a value of `ty` is in registers. An aggregate is loaded and stored as an integer.
    fn find_register_type(&self, ty: Type, is_indirect: bool) -> Option<Type> {
        if ty.is_compound() {
            let size = self.types.layout(ty).filter(|layout| is_indirect && !layout.scalable)?.size;
            return (1..=64).contains(&size).then(|| Type::int(8 * size as u32));
        }
        (ty.bits() != 0 && (!ty.is_scalable() || is_legal(ty))).then_some(ty)
    }

    /// Returns the first register for a value of `ty`, or `None` if it belongs in memory or fits no register.
    fn choose_register(&self, request: &OperandRequest<'_>, ty: Type, pool: &mut RegisterPool) -> Option<Reg> {
        let &OperandRequest { constraint, lifetime, .. } = request;
        if constraint.get_condition().is_some() {
            return pool.allocate("r", ty, lifetime).filter(|_| ty.total_bits() <= 64);
        }
        if let Some(reg) = constraint.register() {
            return count_registers(ty, reg).is_some_and(|count| pool.extend_group(reg, count)).then_some(reg);
        }
        let file = RegisterFile::of(ty);
        let has_code = |code| constraint.codes.contains(&code);
        let fits_one_register = has_code("r") && ty.total_bits() <= 64 || has_code("w") && ty.total_bits() <= 128;
        if constraint.indirect && constraint.allows_memory() && !fits_one_register {
            return None;
        }
        // The file that the value is in anyway goes first.
        let mut codes = constraint.codes.clone();
        codes.sort_by_key(|&code| (code == "r") != (file == RegisterFile::General));
        codes.extend(has_code("X").then_some("r"));
        codes.iter().find_map(|code| pool.allocate(code, ty, lifetime))
    }

    fn locate_constant(&self, constraint: &Constraint<'_>, value: Value) -> Option<Location> {
        let mut codes = constraint.codes.iter();
        if let Some((global, offset)) = self.function.as_global(value) {
            return codes
                .any(|code| matches!(*code, "i" | "s" | "S" | "X"))
                .then_some(Location::Symbol(global, offset));
        }
        let (bits, number) =
            self.function.as_bits(value).zip(self.function.as_signed(value)).filter(|_| !self.ty(value).is_vector())?;
        let number = if self.ty(value) == Type::I1 { bits as i64 } else { number };
        Some(match *codes.find(|code| accepts_number(code, number, bits))? {
            "z" | "Z" => Location::Register(Reg::ZERO),
            _ => Location::Immediate(number),
        })
    }

    /// Stores an input that is tied to the memory at `address`. With a `pointee` type, `input` is its address.
    fn initialize_memory(&mut self, address: Value, input: Value, pointee: Option<Type>) -> Option<()> {
        match pointee {
            None => _ = self.store(address, input, Align::ONE),
            Some(_) if input == address => {}
            Some(ty) => {
                let size = self.types.layout(ty).filter(|layout| !layout.scalable)?.size;
                let size = self.int(Type::I64, size as i64);
                self.op(Opcode::MemMove, Type::VOID, &[address, input, size]);
            }
        }
        Some(())
    }

    fn spill(&mut self, value: Value) -> Option<Value> {
        let align = self.types.layout(self.ty(value))?.align;
        let slot = self.temporary(self.ty(value), align);
        self.store(slot, value, align);
        Some(slot)
    }
}
