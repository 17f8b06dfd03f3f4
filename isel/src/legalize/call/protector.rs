//! The stack protector: a guard above the frame's buffers, checked before each return and throw.

use mcc_ir::Opcode::*;
use mcc_ir::metadata::Metadata;
use mcc_ir::{
    Align, AllocaFlags, Block, Build, Compound, Flags, FunctionFlags, Global, GlobalKind, IntPredicate, Operation,
    Type, Value,
};

use crate::RelocationModel;
use crate::legalize::Lowering;

const GUARD_ALIGN: Align = Align::covering(8);
const DEFAULT_BUFFER_SIZE: u64 = 8;

impl Lowering<'_, '_> {
    pub(super) fn store_guard(&mut self) {
        if !self.needs_guard() {
            return;
        }
        let slot = self.temporary(Type::I64, GUARD_ALIGN);
        self.store_guard_in(slot);
        self.entry.guard = Some(slot);
    }

    /// Stores the reference guard in the `alloca` `slot`, which is then placed above the buffers.
    pub(in crate::legalize) fn store_guard_in(&mut self, slot: Value) {
        let guard = self.load_reference_guard();
        let index = self.function[slot].payload as usize;
        self.function.allocations[index].flags = AllocaFlags::STACK_GUARD;
        self.emit(
            Operation::new(Store, Type::VOID).with_flags(Flags::VOLATILE).with_align(GUARD_ALIGN),
            &[slot, guard],
        );
    }

    pub(super) fn check_guard(&mut self) {
        let Some(slot) = self.entry.guard else { return };
        let (expected, found) = (self.load_reference_guard(), self.load_guard(slot));
        let smashed = self.icmp(IntPredicate::Ne, expected, found);
        self.when_with_odds(smashed, (1, u32::MAX >> 1), [], |this| {
            this.call_runtime("__stack_chk_fail", Type::VOID, &[]);
            this.op(Unreachable, Type::VOID, &[]);
            this.continue_nowhere();
            []
        });
        self.close_blocks();
    }

    /// A call that can leave only by unwinding, such as `__cxa_throw`, uses the saved registers as a return does.
    #[inline]
    pub(in crate::legalize) fn check_guard_before_throw(&mut self, inst: Value) {
        if self.entry.guard.is_some() && self.function.op(inst).is_call() {
            let flags = self.function.call_site(inst).flags;
            if flags.contains(FunctionFlags::NO_RETURN) && !flags.contains(FunctionFlags::NO_UNWIND) {
                self.check_guard();
            }
        }
    }

    fn load_guard(&mut self, address: Value) -> Value {
        self.emit(Operation::new(Load, Type::I64).with_flags(Flags::VOLATILE).with_align(GUARD_ALIGN), &[address])
    }

    pub(in crate::legalize) fn load_reference_guard(&mut self) -> Value {
        let module = self.context.module;
        let get_string = |flag| module.flag_value(flag).and_then(Metadata::string).unwrap_or_default();
        let address = if get_string("stack-protector-guard") == b"sysreg" {
            let register = String::from_utf8_lossy(get_string("stack-protector-guard-reg")).to_lowercase();
            let base = self.read_system(&register);
            let base = self.cast(IntToPtr, base, Type::PTR);
            self.offset(base, (module.flag("stack-protector-guard-offset").unwrap_or(0) as i32).into())
        } else {
            self.declare_guard_variable()
        };
        self.load_guard(address)
    }

    /// Returns the address of `__stack_chk_guard`. Code at a fixed address, which may have no GOT, accesses it directly.
    fn declare_guard_variable(&mut self) -> Value {
        let module = self.context.module;
        let dso_local =
            self.context.relocation == RelocationModel::Static && module.flag("direct-access-external-data") != Some(0);
        let kind = GlobalKind::Variable { constant: false };
        let variable = |name| Global { dso_local, ..Global::declaration(name, kind, Type::I64) };
        self.function.global(Type::PTR, module.declare(b"__stack_chk_guard", variable), 0)
    }

    fn needs_guard(&self) -> bool {
        let strong = self.flags.contains(FunctionFlags::SSP_STRONG);
        if self.flags.contains(FunctionFlags::SSP_REQUIRED) || !strong && !self.flags.contains(FunctionFlags::SSP) {
            return self.flags.contains(FunctionFlags::SSP_REQUIRED);
        }
        let function = &*self.function;
        let least_size = self.context.module.attributes(function.id).string("stack-protector-buffer-size");
        let least_size = least_size.and_then(|size| size.parse().ok()).unwrap_or(DEFAULT_BUFFER_SIZE);
        let has_buffer = function.blocks().flat_map(|block| function.insts(block)).any(|inst| {
            function.op(inst) == Alloca && {
                let count =
                    function.as_bits(function.operand(inst, 0)).filter(|_| function[inst].block == Block::ENTRY);
                let ty = function.allocations[function[inst].payload as usize].ty;
                count.is_none_or(|count| count != 1 && (strong || count >= least_size))
                    || self.holds_buffer(ty, (!strong).then_some(least_size), &mut Default::default())
            }
        });
        let mut users = function.blocks().flat_map(|block| function.params(block).chain(function.insts(block)));
        has_buffer || strong && users.any(|user| self.exposes_local(user))
    }

    /// Whether a type holds any array or, given a size, an array of at least so many characters.
    fn holds_buffer(&self, ty: Type, characters: Option<u64>, seen: &mut rustc_hash::FxHashSet<Type>) -> bool {
        match self.types.compound(ty) {
            Some(&Compound::Array { length, element }) => {
                characters.is_none_or(|least| element == Type::I8 && length >= least)
            }
            Some(Compound::Struct { fields, .. }) => {
                seen.insert(ty) && fields.iter().any(|&it| self.holds_buffer(it, characters, seen))
            }
            _ => false,
        }
    }

    /// Whether an instruction or block parameter does more with the address of a local than access it within its
    /// bounds. Unlike LLVM, this does not follow an address through a PHI or a `select`, but counts it as exposed.
    fn exposes_local(&self, user: Value) -> bool {
        let (function, node) = (&*self.function, &self.function[user]);
        function.operands(user).iter().enumerate().any(|(index, &operand)| {
            let Some(remaining) = self.remaining_local_size(operand) else { return false };
            match (node.op, index) {
                (LifetimeStart | LifetimeEnd, _) => false,
                (PtrAdd, 0) => self.remaining_local_size(user).is_none(),
                (Load | AtomicLoad, 0) => !self.fits_in(node.ty, remaining),
                (Store | AtomicStore | AtomicRmw | CmpXchg, 0) => {
                    !self.fits_in(function.ty(function.operand(user, 1)), remaining)
                }
                _ => true,
            }
        })
    }

    fn fits_in(&self, ty: Type, size: u64) -> bool {
        self.types.layout(ty).is_some_and(|layout| !layout.scalable && layout.size <= size)
    }

    /// The bytes from `address` to the end of a local, if it is an `alloca` or a constant offset within one.
    fn remaining_local_size(&self, address: Value) -> Option<u64> {
        let function = &*self.function;
        let (base, offset) = match function.op(address) {
            PtrAdd => (function.operand(address, 0), function.as_bits(function.operand(address, 1))?),
            _ => (address, 0),
        };
        let ty = (function.op(base) == Alloca).then(|| function.allocations[function[base].payload as usize].ty)?;
        self.types.layout(ty)?.size.checked_sub(offset)
    }
}
