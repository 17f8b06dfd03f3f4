//! Pointers that the data layout makes 32 bits wide, such as clang's `__ptr32`.
//!
//! In a register such a pointer is always extended to the 64-bit address that it stands for, so a memory access uses it
//! like any other. Every other operation is done on `i32`, and its result is extended again.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, Intrinsic, Operation, Type, Value, low_mask, sign_extend};

use super::{Lowering, Parts};

/// The address space of `__ptr32 __sptr`, whose pointers are sign-extended. All others are zero-extended.
const SIGNED_ADDRESS_SPACE: u32 = 270;

/// Whether `ty` is a pointer, or a vector of them, outside the default address space.
#[inline]
pub(super) fn has_address_space(ty: Type) -> bool {
    ty.is_pointer() && ty.address_space() != 0
}

impl Lowering<'_, '_> {
    /// Whether `ty` is a 32-bit pointer. Refuses vectors of them, and every other layout but the 64-bit one.
    pub(super) fn check_narrow_pointer(&mut self, ty: Type) -> bool {
        if !has_address_space(ty) {
            return false;
        }
        let layout = self.types.data_layout().pointer(ty);
        match (layout.bits, layout.index_bits) {
            (64, 64) => false,
            (32, 32) if !ty.is_vector() => true,
            (bits, index_bits) => {
                self.unsupported(format_args!("`{ty:?}` with {bits}-bit pointers and {index_bits}-bit indices"), ty);
                false
            }
        }
    }

    /// Extends a constant that is a 32-bit pointer. Refuses the address of a global, which may need more bits.
    pub(super) fn normalize_pointer_constant(&mut self, constant: Value) {
        let ty = self.ty(constant);
        if self.function[constant].uses == 0 || !self.check_narrow_pointer(ty) {
            return;
        }
        let Some(bits) = self.function.as_bits(constant) else {
            return self.refuse(format!("the address of a global as the 32-bit `{ty:?}` is not supported"));
        };
        let address =
            if ty.address_space() == SIGNED_ADDRESS_SPACE { sign_extend(bits, 32) as u64 } else { bits & low_mask(32) };
        if address != bits {
            let extended = self.function.constant(ty, address);
            self.function.replace(constant, extended);
        }
    }

    /// Extends `value` if it is a 32-bit pointer from outside the function, whose upper bits are undefined.
    pub(super) fn normalize_pointer(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        if !self.check_narrow_pointer(ty) {
            return value;
        }
        let bits = self.truncate_pointer(value);
        self.extend_pointer(bits, ty)
    }

    /// The expansion of an operation on 32-bit pointers, or `None` if their width does not matter to it.
    pub(super) fn lower_narrow_pointers(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        let is_result_narrow = self.check_narrow_pointer(op.ty);
        let mut is_last_narrow = false;
        for &arg in args {
            is_last_narrow = self.check_narrow_pointer(self.ty(arg));
        }
        let bits = match (op.op, args) {
            _ if self.has_failed() => return Some(self.function.poison(op.ty)),
            (Load | AtomicLoad, _) if is_result_narrow => self.emit(op.with_type(Type::I32), args),
            (Store | AtomicStore | AtomicRmw, &[address, value]) if is_last_narrow => {
                let bits = self.truncate_pointer(value);
                self.emit(if is_result_narrow { op.with_type(Type::I32) } else { op }, &[address, bits])
            }
            (CmpXchg, &[address, expected, new]) if is_last_narrow => {
                let operands = [address, self.truncate_pointer(expected), self.truncate_pointer(new)];
                let result = self.emit(op.with_type(self.types.structure(&[Type::I32, Type::I1])), &operands);
                let mut parts = self.parts(result);
                parts[0] = self.extend_pointer(parts[0], self.ty(new));
                return Some(self.assemble(op.ty, parts));
            }
            (ICmp, _) if is_last_narrow => {
                let operands: Parts = args.iter().map(|&pointer| self.truncate_pointer(pointer)).collect();
                self.emit(op, &operands)
            }
            (PtrAdd, &[base, index]) if is_result_narrow => {
                let (base, index) = (self.truncate_pointer(base), self.resize(SExt, index, Type::I32));
                let offset = self.binary_imm(Mul, index, op.payload.into());
                self.binary(Add, base, offset)
            }
            (PtrToInt | PtrToAddr, &[pointer]) if is_last_narrow => {
                let bits = self.truncate_pointer(pointer);
                self.resize(ZExt, bits, op.ty)
            }
            (IntToPtr, &[integer]) if is_result_narrow => self.resize(ZExt, integer, Type::I32),
            (AddrSpaceCast, &[pointer]) if is_result_narrow => self.truncate_pointer(pointer),
            (Alloca | Call, _) if is_result_narrow && self.yields_full_address(op) => {
                return Some(self.unsupported(format_args!("a 64-bit address as the 32-bit `{:?}`", op.ty), op.ty));
            }
            _ => return None,
        };
        Some(if is_result_narrow { self.extend_pointer(bits, op.ty) } else { bits })
    }

    /// Whether an `alloca` or a call yields an address in the stack or a system register, whatever its type says.
    fn yields_full_address(&self, op: Operation) -> bool {
        use Intrinsic::{AddressOfReturnAddress, FrameAddress, ReturnAddress, SpOnEntry, StackSave, ThreadPointer};
        op.op == Alloca
            || matches!(
                self.function.call_site_at(op.payload).0.intrinsic,
                Some(AddressOfReturnAddress | FrameAddress | ReturnAddress | SpOnEntry | StackSave | ThreadPointer)
            )
    }

    /// The low 32 bits of any pointer.
    fn truncate_pointer(&mut self, pointer: Value) -> Value {
        let address = self.emit_legal(Operation::new(PtrToInt, Type::I64), &[pointer]);
        self.cast(Trunc, address, Type::I32)
    }

    /// The pointer of type `ty` whose 32 bits are `bits`.
    fn extend_pointer(&mut self, bits: Value, ty: Type) -> Value {
        let address = self.cast(if ty.address_space() == SIGNED_ADDRESS_SPACE { SExt } else { ZExt }, bits, Type::I64);
        self.emit_legal(Operation::new(IntToPtr, ty), &[address])
    }
}
