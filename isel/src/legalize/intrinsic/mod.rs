//! The intrinsics that stay calls in the IR. Those that are one machine operation pass through to selection.

mod bit_permutation;
mod constrained;
mod fixed_point;
mod lanes;
mod math;
mod matrix;
mod predicated;
mod runtime;

use mcc_ir::Opcode::{self, *};
use mcc_ir::{Align, Build, Intrinsic, Operation, Type, Value};

use super::Lowering;

/// An intrinsic's name without `llvm.` and without the types that follow it.
fn stem(name: &str) -> &str {
    let name = name.strip_prefix("llvm.").unwrap_or(name);
    let is_type = |word: &[u8]| match word {
        // LLVM ignores how the types are spelt, and some files have a slip after the `nx`.
        [b'n', b'x', ..] => true,
        [b'b', b'f', next, ..] | [b'v' | b'i' | b'f' | b'p' | b'a', next, ..] => next.is_ascii_digit(),
        _ => word.starts_with(b"sl_"),
    };
    let words = name.as_bytes().split(|&byte| byte == b'.');
    let length: usize = words.take_while(|word| !is_type(word)).map(|word| word.len() + 1).sum();
    &name[..length.saturating_sub(1)]
}

/// The lane-by-lane operation with this many operands that an instruction or intrinsic of this name is. A name that
/// both have, as `trunc` is, means the instruction.
fn lanewise_named(name: &str, operands: usize) -> Option<Opcode> {
    let fits = |op: &Opcode| {
        op.is_lanewise() && op.operand_count() == Some(operands) && !matches!(op, ICmp | FCmp | Select | PtrAdd)
    };
    Opcode::ALL.iter().copied().filter(fits).find(|op| op.spelling().trim_start_matches("llvm.") == name)
}

impl Lowering<'_, '_> {
    fn are_all(&self, ty: Type, values: &[Value]) -> bool {
        values.iter().all(|&value| self.ty(value) == ty)
    }
    pub(super) fn lower_intrinsic(&mut self, intrinsic: Intrinsic, op: Operation, operands: &[Value]) -> Option<Value> {
        use Intrinsic::*;
        let args = &operands[1..=self.function.call_site_at(op.payload).1.len()];
        Some(match (intrinsic, args) {
            (Assume | DoNothing | SideEffect | FakeUse | NoAliasScopeDecl | VarAnnotation | VaEnd, _) => self.nothing(),
            (InvariantStart | InvariantEnd, _) => self.function.undef(op.ty),
            (Expect | Annotation | PtrAnnotation | ThreadLocalAddress, &[x, ..]) => x,
            (ArithmeticFence, &[x]) => self.hide(x),
            (LaunderInvariantGroup | StripInvariantGroup, &[x]) => x,
            (IsConstant, &[x]) => self.int(op.ty, matches!(self.function.op(x), Const | WideConst).into()),
            (ObjectSize, &[_, least, ..]) => {
                self.int(op.ty, if self.function.as_bits(least) == Some(0) { -1 } else { 0 })
            }
            (VaStart, &[list]) => self.va_start(list),
            (VaCopy, &[to, from]) => self.va_copy(to, from),
            (Statepoint, _) => self.lower_statepoint(op, operands),
            (GcResult | GcRelocate, _) => self.project_statepoint(op, args),
            (StackMap, &[id, shadow, ref values @ ..]) => self.lower_stack_map(id, shadow, values),
            (Trap | DebugTrap | UbsanTrap, _) => return self.call_trap_function(op, args),
            (SpOnEntry, _) => self.incoming_address(0),
            (ClearCache, _) => self.call_runtime("__clear_cache", Type::VOID, args),
            (LoadRelative, &[table, offset]) => {
                let offset = self.resize(SExt, offset, Type::I64);
                let entry = self.ptr_add(table, offset, 1);
                let distance = self.load(Type::I32, entry, Align::covering(4));
                let distance = self.cast(SExt, distance, Type::I64);
                self.ptr_add(table, distance, 1)
            }
            (PtrMask, &[pointer, mask]) => {
                let address = self.cast(PtrToInt, pointer, self.ty(mask));
                let address = self.binary(And, address, mask);
                self.cast(IntToPtr, address, op.ty)
            }
            (StackSave | StackRestore | FrameAddress | ReturnAddress | AddressOfReturnAddress | ThreadPointer, _)
            | (ReadRegister | ReadVolatileRegister | WriteRegister | ReadCycleCounter | GetRounding | SetRounding, _)
            | (Prefetch | TypeIdFor | UnwindInit | StackAddress, _) => return None,
            _ => self.lower_by_name(op, operands[0], args),
        })
    }

    fn lower_by_name(&mut self, op: Operation, callee: Value, args: &[Value]) -> Value {
        let (callee, _) = self.function.as_global(callee).expect("an intrinsic is called directly");
        let name = &self.context.module[callee].name;
        let stem = stem(str::from_utf8(name).unwrap_or_default());
        let lowered = match stem.strip_prefix("experimental.constrained.") {
            Some(operation) => self.lower_constrained(operation, op.ty, args),
            None if stem.starts_with("aarch64.") => self.lower_target_intrinsic(&stem["aarch64.".len()..], op, args),
            None if let Some(operation) = stem.trim_start_matches("experimental.").strip_prefix("vp.") => {
                self.lower_predicated(operation, op, args)
            }
            None if let Some(operation) = stem.strip_prefix("matrix.") => self.lower_matrix(operation, op, args),
            None if let Some(result) = self.lower_bit_permutation(stem, op.ty, args) => Some(result),
            None if let Some(result) = self.lower_masked_division(stem, op.ty, args) => Some(result),
            None if args.iter().any(|&arg| self.ty(arg).is_scalable()) => self.lower_scalable_intrinsic(stem, op, args),
            None => self
                .lower_math(stem, op.ty, args)
                .or_else(|| self.lower_fixed_point(stem, args))
                .or_else(|| self.lower_lane_intrinsic(stem, op, args))
                .or_else(|| self.lower_runtime(stem, op.ty, args))
                .or_else(|| self.lower_hint(stem, op.ty, args)),
        };
        lowered.unwrap_or_else(|| {
            self.unsupported(format_args!("the intrinsic `{}`", String::from_utf8_lossy(name).escape_debug()), op.ty)
        })
    }

    fn lower_hint(&mut self, stem: &str, ty: Type, args: &[Value]) -> Option<Value> {
        Some(match (stem, args) {
            ("allow.runtime.check" | "allow.ubsan.check" | "experimental.widenable.condition", _) if ty == Type::I1 => {
                self.int(ty, 1)
            }
            ("codeview.annotation" | "pseudoprobe" | "pcmarker", _) if ty == Type::VOID => self.nothing(),
            (
                "experimental.convergence.anchor" | "experimental.convergence.entry" | "experimental.convergence.loop",
                _,
            ) => self.function.poison(ty),
            ("ssa.copy" | "callbr.landingpad" | "preserve.static.offset", &[x]) if self.ty(x) == ty => x,
            _ => return None,
        })
    }
}
