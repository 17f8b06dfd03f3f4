//! The emitter that legalizes what it emits, and its dispatch by operation.

use mcc_aarch64::features::Features;
use mcc_aarch64::table::Op;
use mcc_ir::analysis::clear_map;
use mcc_ir::{
    Block, Build, Error, FloatMode, Function, FunctionFlags, InsertPoint, Kind, Opcode, Operation, Origin, Result,
    Type, Types, Value,
};
use rustc_hash::FxHashMap;

use super::Parts;
use super::call::{Entry, Statepoints};
use super::pointer::has_address_space;
use crate::Context;
use crate::representation::{RegisterModel, Representation, arrangement_of};

/// The most values and parts that may be made for each value that a function starts with, beyond [`GROWTH_ALLOWANCE`].
const GROWTH_FACTOR: usize = 64;
const GROWTH_ALLOWANCE: usize = 8 << 20;

/// Returns `true` if `ty`, or its element, is a type of another architecture.
#[inline]
pub(super) fn is_foreign(ty: Type) -> bool {
    matches!(ty.kind(), Kind::X86Fp80 | Kind::PpcFp128 | Kind::X86Amx)
}

/// The memory that outlives one function.
#[derive(Default, Debug)]
pub(super) struct State {
    /// The parts of each value whose type is not legal. Being one does not count as a use.
    pub(super) parts: FxHashMap<Value, Parts>,
    /// The loads that only strided shuffles use, with their strides.
    pub(super) interleaved_loads: FxHashMap<Value, u32>,
    /// The members of each interleaved vector that is loaded or stored whole, and has no parts of its own.
    pub(super) groups: FxHashMap<Value, Parts>,
    /// The block parameters that have been split, whose parts still need their arguments.
    pub(super) split_params: Vec<Value>,
    /// The branches on "and" or "or".
    pub(super) compound_branches: Vec<Value>,
    pub(super) scalable: super::scalable::Memo,
}

/// The legalization of one function.
pub(super) struct Lowering<'a, 'source> {
    pub(super) context: Context<'a, 'source>,
    pub(super) types: &'a Types,
    pub(super) model: RegisterModel,
    pub(super) function: &'a mut Function,
    pub(super) state: &'a mut State,
    /// The attributes of the function.
    pub(super) flags: FunctionFlags,
    pub(super) entry: Entry,
    pub(super) statepoints: Statepoints,
    /// The block being walked, as it was in the source.
    pub(super) source_block: Block,
    pub(super) place: InsertPoint,
    pub(super) origin: Origin,
    /// The mode of each floating-point operation emitted, while a constrained one is being lowered.
    pub(super) float_mode: FloatMode,
    /// The block that holds the rest of the one being walked, once an expansion has needed control flow.
    pub(super) rest: Option<Block>,
    /// Whether the source function has an `undef` constant.
    pub(super) has_undef: bool,
    first_new_value: usize,
    /// How many more values and parts may be made.
    allowance: usize,
    error: Option<Error>,
}

impl<'a, 'source> Lowering<'a, 'source> {
    pub(super) fn new(context: &Context<'a, 'source>, function: &'a mut Function, state: &'a mut State) -> Self {
        clear_map(&mut state.parts);
        clear_map(&mut state.interleaved_loads);
        clear_map(&mut state.groups);
        state.split_params.clear();
        state.compound_branches.clear();
        state.scalable.clear();
        let module = context.module;
        Lowering {
            context: *context,
            types: &module.types,
            model: RegisterModel::of(context.subtarget),
            flags: module.attributes(function.id).flags,
            entry: Entry::default(),
            statepoints: Statepoints::default(),
            source_block: Block::ENTRY,
            place: InsertPoint::end_of(Block::ENTRY),
            origin: Origin::at(module[function.id].position),
            float_mode: FloatMode::empty(),
            rest: None,
            has_undef: false,
            first_new_value: function.value_count(),
            allowance: GROWTH_ALLOWANCE + GROWTH_FACTOR * function.value_count(),
            error: None,
            function,
            state,
        }
    }
}

impl Build for Lowering<'_, '_> {
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn place(&self) -> InsertPoint {
        self.place
    }

    fn emit(&mut self, operation: Operation, operands: &[Value]) -> Value {
        self.spend(1);
        if self.has_failed() {
            return self.function.poison(operation.ty);
        }
        self.fold(operation, operands)
            .or_else(|| self.lower(operation, operands))
            .unwrap_or_else(|| self.emit_legal(operation, operands))
    }
}

impl Lowering<'_, '_> {
    pub(super) fn finish(self) -> Result<()> {
        if let Some(error) = self.error {
            return Err(error);
        }
        self.function.resolve_aliases();
        if self.function.value_count() > self.first_new_value {
            self.function.remove_dead_values();
        }
        Ok(())
    }

    /// Notes why the function cannot be compiled. From then on nothing is emitted, and every result is poison.
    pub(super) fn refuse(&mut self, message: impl Into<String>) {
        self.error.get_or_insert_with(|| Error::new(self.origin.position, message));
    }

    /// Counts new values or parts against the limit that keeps time and memory linear.
    pub(super) fn spend(&mut self, count: usize) {
        match self.allowance.checked_sub(count) {
            Some(rest) => self.allowance = rest,
            None => self.refuse("the types in this function are too large: it expands to millions of instructions"),
        }
    }

    /// Refuses a construct, and gives a stand-in for its result.
    pub(super) fn unsupported(&mut self, construct: impl std::fmt::Display, ty: Type) -> Value {
        self.refuse(format!("{construct} is not supported"));
        self.function.poison(ty)
    }

    pub(super) fn has_failed(&self) -> bool {
        self.error.is_some()
    }

    pub(super) fn has(&self, features: Features) -> bool {
        self.context.has(features)
    }

    pub(super) fn wants_small_code(&self) -> bool {
        self.flags.intersects(FunctionFlags::OPT_SIZE | FunctionFlags::MIN_SIZE)
    }

    /// The result of an operation that has none.
    pub(super) fn nothing(&mut self) -> Value {
        self.function.poison(Type::VOID)
    }

    /// Emits an instruction exactly as given.
    pub(super) fn emit_legal(&mut self, mut operation: Operation, operands: &[Value]) -> Value {
        if self.model != RegisterModel::Vector {
            self.check_registers_exist(operation.ty, operands);
        }
        let computes = operation.op.is_lanewise() && !matches!(operation.op, Opcode::Select | Opcode::Freeze);
        if !self.float_mode.is_empty() && computes && (operation.ty.is_float() || self.ty(operands[0]).is_float()) {
            operation.payload |= self.float_mode.bits();
        }
        self.function.insert(self.place, operation, operands, self.origin)
    }

    /// Refuses an instruction, such as inline assembly, that needs a kind of register that the processor lacks.
    #[cold]
    fn check_registers_exist(&mut self, result: Type, operands: &[Value]) {
        let members = (0..).map_while(|index| self.types.member(result, index));
        let mut types = operands.iter().map(|&operand| self.ty(operand)).chain([result]).chain(members);
        if let Some(ty) = types.find(|&ty| self.model.represent(ty) != Representation::of(ty)) {
            let feature = if ty.is_vector() { "+neon" } else { "+fp-armv8" };
            self.refuse(format!("this needs a register for `{ty:?}`, but the function lacks the feature {feature}"));
        }
    }

    /// Emits one row of the instruction table, in the arrangement of its result.
    pub(super) fn machine(&mut self, row: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit_legal(Operation::new(Opcode::Machine, ty).with_payload(row.pack(arrangement_of(ty))), operands)
    }

    /// Makes what is emitted next go before `inst`, and stem from it.
    pub(super) fn start_before(&mut self, inst: Value) {
        self.place = self.function.insert_point_before(inst).expect("only pads have no place before them");
        self.origin = self.function.origin(inst);
    }

    /// Replaces an instruction by its expansion, if it has one.
    pub(super) fn lower_instruction(&mut self, inst: Value) {
        let operands = self.operands_of(inst);
        if let Some(result) =
            self.lower_interleaved(inst).or_else(|| self.lower(self.function[inst].operation(), &operands))
        {
            self.function.replace(inst, result);
        }
        self.close_blocks();
    }

    #[inline]
    pub(super) fn operands_of(&self, inst: Value) -> Parts {
        let mut operands = Parts::new();
        self.function.operands(inst).iter().for_each(|&operand| operands.push(self.function.resolve(operand)));
        operands
    }

    /// Whether an instruction is one of the everyday kind, which is most of them.
    #[inline]
    pub(super) fn is_plainly_legal(&self, inst: Value) -> bool {
        use Opcode::*;
        let function = &*self.function;
        let node = &function[inst];
        let is_word =
            |ty: Type| ty == Type::I32 || ty == Type::PTR || ty == Type::I64 || ty == Type::I8 || ty == Type::I16;
        let operand_is_word = |index: usize| is_word(function.ty(function.operands(inst)[index]));
        match node.op {
            Jump | Unreachable | LifetimeStart | LifetimeEnd => true,
            Branch => !matches!(function.op(function.operand(inst, 0)), And | Or | Select),
            PtrAdd | Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | Select | Freeze => is_word(node.ty),
            ICmp | Trunc => operand_is_word(0),
            ZExt | SExt => is_word(node.ty),

            Load => is_word(node.ty) && !self.needs_aligned_access(),
            Store => operand_is_word(1) && !self.needs_aligned_access(),
            _ => false,
        }
    }

    /// The expansion of an operation, or `None` if it is legal as it stands.
    fn lower(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        use Opcode::*;
        let (mut foreign, mut is_scalable, mut has_narrow_pointers) = (None, false, false);
        let mut classify = |ty: Type| {
            if is_foreign(ty) {
                foreign.get_or_insert(ty);
            }
            is_scalable |= ty.is_scalable();
            has_narrow_pointers |= has_address_space(ty);
        };
        classify(op.ty);
        args.iter().for_each(|&arg| classify(self.function.ty(arg)));
        if let Some(foreign) = foreign {
            return Some(self.unsupported(format_args!("the type `{foreign:?}`"), op.ty));
        }
        if has_narrow_pointers && let Some(result) = self.lower_narrow_pointers(op, args) {
            return Some(result);
        }
        if is_scalable {
            return self.lower_scalable(op, args);
        }
        match op.op {
            Freeze | Select if op.ty.is_compound() => Some(self.part_by_part(op, args)),
            _ if op.op.is_lanewise() && op.ty.is_vector() => self.lower_vector_lanewise(op, args),
            _ if op.op.is_lanewise() => self.lower_scalar(op, args),
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
                Some(self.with_overflow(op, args[0], args[1]))
            }
            Bitcast => self.lower_bitcast(args[0], op.ty),
            ExtractValue | InsertValue => self.lower_member_access(op, args),
            Splat | ExtractElement | InsertElement | Shuffle | ExtractVector | InsertVector | Reverse | Splice
            | Interleave | Deinterleave | Reduce | ReduceFrom | PartialReduceAdd | VScale | StepVector
            | ActiveLaneMask | ComplexMulAdd | ComplexAdd | ComplexDot => self.lower_vector_structure(op, args),
            Alloca | Load | Store | AtomicLoad | AtomicStore | AtomicRmw | CmpXchg | Fence | MaskedLoad
            | MaskedStore | Gather | Scatter | MemCopy | MemMove | MemSet => self.lower_memory(op, args),
            VaArg => Some(self.va_arg(args[0], op.ty)),
            Call => self.lower_call(op, args),
            _ => None,
        }
    }

    /// `Freeze`, `Select` by a scalar, or a bitwise operation, on each part of its operands.
    pub(super) fn part_by_part(&mut self, op: Operation, args: &[Value]) -> Value {
        let whole = |ty: Type| op.op == Opcode::Select && ty == Type::I1;
        let split: Vec<Option<Parts>> =
            args.iter().map(|&arg| (!whole(self.ty(arg))).then(|| self.parts(arg))).collect();
        let last = split.last().and_then(Option::as_ref).expect("the last operand has the result's type");
        let parts = (0..last.len()).map(|index| {
            let operands: Parts =
                args.iter().zip(&split).map(|(&arg, parts)| parts.as_ref().map_or(arg, |it| it[index])).collect();
            self.emit(op.with_type(self.ty(last[index])), &operands)
        });
        let parts = parts.collect();
        self.assemble(op.ty, parts)
    }

    /// Whether a value is a wide integer.
    pub(super) fn is_wide(&self, value: Value) -> bool {
        matches!(Representation::of(self.ty(value)), Representation::Words(_))
    }

    /// Whether a value fits one register.
    pub(super) fn has_legal_type(&self, value: Value) -> bool {
        self.model.is_legal(self.ty(value))
    }
}
