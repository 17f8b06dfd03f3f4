//! The rarer intrinsics that reach the floating-point environment, the stack or memory.

use mcc_aarch64::inst;
use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Op, encode, system_register};
use mcc_ir::Opcode::*;
use mcc_ir::{Align, Atomic, Build, FunctionFlags, IntPredicate, Operation, Ordering, Type, Value};

use crate::legalize::{Lowering, Parts};

/// The bits of FPCR that the architecture reserves, which a reset leaves alone.
const RESERVED_CONTROL_BITS: i64 = !0x07ff_9f07;
/// The C library's `FE_DFL_ENV`, and the size of its `fenv_t`.
const DEFAULT_ENVIRONMENT: i64 = -1;
const ENVIRONMENT_BYTES: u64 = 8;

impl Lowering<'_, '_> {
    pub(super) fn lower_runtime(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let is_number = |ty: Type| ty.is_int() && !ty.is_vector();
        let are_pointers = |values: &[Value]| self.are_all(Type::PTR, values);
        match (name, args) {
            ("readsteadycounter", []) if ty == Type::I64 => return Some(self.read_system("cntvct_el0")),
            ("get.dynamic.area.offset", []) if is_number(ty) => {
                let offset = self.machine(Op::DynamicAreaOffset, Type::I64, &[]);
                return Some(self.resize(ZExt, offset, ty));
            }
            ("get.fpmode", []) if is_number(ty) => {
                let control = self.read_system("fpcr");
                return Some(self.resize(ZExt, control, ty));
            }
            ("set.fpmode", &[mode]) if is_number(self.ty(mode)) => self.write_system("fpcr", mode),
            ("reset.fpmode", []) => {
                let control = self.read_system("fpcr");
                let control = self.binary_imm(And, control, RESERVED_CONTROL_BITS);
                self.write_system("fpcr", control);
            }
            ("get.fpenv", []) if is_number(ty) && self.store_size(ty) >= ENVIRONMENT_BYTES => {
                let slot = self.temporary(ty, Align::covering(8));
                self.call_runtime("fegetenv", Type::I32, &[slot]);
                return Some(self.load(ty, slot, Align::covering(8)));
            }
            ("set.fpenv", &[environment]) if is_number(self.ty(environment)) => {
                let slot = self.temporary(self.ty(environment), Align::covering(8));
                self.store(slot, environment, Align::covering(8));
                self.call_runtime("fesetenv", Type::I32, &[slot]);
            }
            ("reset.fpenv", []) => {
                let default = self.int(Type::PTR, DEFAULT_ENVIRONMENT);
                self.call_runtime("fesetenv", Type::I32, &[default]);
            }
            ("stackguard", []) if ty == Type::PTR => {
                let guard = self.load_reference_guard();
                return Some(self.cast(IntToPtr, guard, ty));
            }
            // As in llc, the guard is loaded again, so that it is never spilled.
            ("stackprotector", &[_, slot]) if self.function.op(slot) == Alloca => self.store_guard_in(slot),
            // LLVM's readers remove this former intrinsic: the function's `ssp` attribute asks for the check.
            ("stackprotectorcheck", [_]) => {}
            ("looptrap", []) => self.emit_infinite_loop(),
            ("cond.loop", &[condition]) if self.ty(condition) == Type::I1 => {
                self.when(condition, [], |this| {
                    this.emit_infinite_loop();
                    []
                });
            }
            ("eh.dwarf.cfa", [_]) if ty == Type::PTR => return Some(self.incoming_address(0)),
            ("adjust.trampoline", &[code]) if self.ty(code) == ty => return Some(code),
            ("init.trampoline", &[code, function, chain]) if are_pointers(args) => {
                self.write_trampoline(code, function, chain)
            }
            ("experimental.memset.pattern", &[to, pattern, count, _])
                if are_pointers(&[to]) && is_number(self.ty(count)) =>
            {
                let size = self.types.layout(self.ty(pattern)).filter(|layout| !layout.scalable)?.size;
                let count = self.resize(ZExt, count, Type::I64);
                self.for_each_index(count, |this, index| {
                    let address = this.ptr_add(to, index, size as u32);
                    this.store(address, pattern, Align::ONE);
                });
            }
            (_, &[to, source, length, size]) if are_pointers(&[to]) && is_number(self.ty(length)) => {
                let operation = name.strip_suffix(".element.unordered.atomic")?;
                let size = self.function.as_bits(size).filter(|size| matches!(size, 1 | 2 | 4 | 8))?;
                (self.ty(source) == if operation == "memset" { Type::I8 } else { Type::PTR }).then_some(())?;
                self.move_elements(to, source, length, size as u32);
            }
            _ => return None,
        }
        Some(self.nothing())
    }

    fn emit_infinite_loop(&mut self) {
        self.repeat([], |this, []| ([], this.int(Type::I1, 1)));
    }

    /// Calls the function that a trap's `"trap-func-name"` names, with the kind of a sanitizer's trap as its argument.
    /// Returns `None` if the trap has no such attribute.
    pub(super) fn call_trap_function(&mut self, trap: Operation, args: &[Value]) -> Option<Value> {
        let (module, site) = (self.context.module, self.function.call_site_at(trap.payload).0);
        let name = module[site.attributes].string("trap-func-name").filter(|name| !name.is_empty())?;
        let flags = site.flags & FunctionFlags::NO_MERGE;
        let arguments: Parts = args.iter().map(|&kind| self.resize(ZExt, kind, Type::I32)).collect();
        Some(self.call_runtime_with_flags(name, flags | FunctionFlags::NO_UNWIND, Type::VOID, &arguments))
    }

    fn system_operand(&mut self, name: &str) -> Value {
        match system_register(name) {
            Some(number) => self.int(Type::I32, number.into()),
            None => self.unsupported(format_args!("the system register {name:?}"), Type::I32),
        }
    }

    pub(in crate::legalize) fn read_system(&mut self, name: &str) -> Value {
        let register = self.system_operand(name);
        self.emit_legal(
            Operation::new(MachineAccess, Type::I64).with_payload(Op::Mrs.pack(Arrangement::None)),
            &[register],
        )
    }

    fn write_system(&mut self, name: &str, value: Value) {
        let operands = [self.system_operand(name), self.resize(ZExt, value, Type::I64)];
        self.emit_legal(
            Operation::new(MachineAccess, Type::VOID).with_payload(Op::Msr.pack(Arrangement::None)),
            &operands,
        );
    }

    /// Three instructions that load the `nest` argument and jump, and 16 bytes on, the two addresses.
    fn write_trampoline(&mut self, code: Value, function: Value, chain: Value) {
        let (nest, target) = (Reg::x(15), Reg::x(17));
        let insts = [
            inst!(Op::LoadNearby, Arrangement::X, nest, 16),
            inst!(Op::LoadNearby, Arrangement::X, target, 20),
            inst!(Op::Br, Arrangement::None, target),
        ];
        let words = insts.map(|inst| self.int(Type::I32, encode(&inst).into()));
        for (offset, value) in [0, 4, 8, 16, 24].into_iter().zip(words.into_iter().chain([chain, function])) {
            let address = self.offset(code, offset);
            self.store(address, value, Align::covering(4));
        }
        let end = self.offset(code, 12);
        self.call_runtime("__clear_cache", Type::VOID, &[code, end]);
    }

    /// Copies or fills with one access an element, from the end if the source lies below.
    fn move_elements(&mut self, to: Value, source: Value, length: Value, size: u32) {
        let (ty, length) = (Type::int(8 * size), self.resize(ZExt, length, Type::I64));
        let atomic = Atomic::new(Ordering::Unordered);
        let access = |opcode, ty| {
            Operation::new(opcode, ty).with_align(Align::covering(size.into())).with_payload(atomic.pack())
        };
        let count = self.binary_imm(LShr, length, size.ilog2().into());
        self.for_each_index(count, |this, mut index| {
            let element = if this.ty(source) == Type::I8 {
                let byte = this.cast(ZExt, source, ty);
                this.binary_imm(Mul, byte, (u64::MAX / 255) as i64)
            } else {
                let (downwards, flipped) = (this.icmp(IntPredicate::Ult, source, to), this.not(index));
                let from_end = this.binary(Add, count, flipped);
                index = this.select(downwards, from_end, index);
                let from = this.ptr_add(source, index, size);
                this.emit(access(AtomicLoad, ty), &[from])
            };
            let address = this.ptr_add(to, index, size);
            this.emit(access(AtomicStore, Type::VOID), &[address, element]);
        });
    }
}
