//! Calls of library functions whose meaning is known.

use mcc_ir::{Align, Build, CallSite, FunctionFlags, IntPredicate, MemoryEffects, Opcode, Operation, Type, Value};

use super::Combiner;
use crate::analysis::library::{get_external_callee_name, is_builtin_call, is_library_function_available};

impl<'a> Combiner<'a, '_> {
    pub(super) fn simplify_library_call(&mut self, call: Value) -> Option<Value> {
        let name = get_external_callee_name(self.module, self.function, call)?;
        let rule = match name {
            b"strlen" => Self::simplify_strlen,
            b"strcmp" | b"strncmp" => Self::simplify_string_comparison,
            b"memcmp" | b"bcmp" => Self::simplify_memory_comparison,
            b"strcpy" => Self::simplify_strcpy,
            b"memcpy" | b"memmove" | b"memset" => Self::simplify_memory_call,
            b"__memcpy_chk" | b"__memmove_chk" | b"__memset_chk" => Self::simplify_memory_call,
            b"abs" | b"labs" | b"llabs" => Self::simplify_abs,
            _ => return None,
        };
        let has_wide_pointers = self.module.types.data_layout().pointer(Type::PTR).index_bits == 64;
        (has_wide_pointers && is_builtin_call(self.module, self.function, call, name))
            .then(|| rule(self, call, name))?
    }

    /// Returns the arguments of `call`, if they have exactly `types`.
    fn match_arguments<const N: usize>(&self, call: Value, types: [Type; N]) -> Option<[Value; N]> {
        let has_types = self.function.call_arguments(call).iter().map(|argument| argument.ty).eq(types);
        has_types.then(|| std::array::from_fn(|index| self.function.operand(call, index + 1)))
    }

    fn get_string(&self, address: Value) -> Option<&'a [u8]> {
        self.globals.get_string(self.module, self.function, address)
    }

    /// `strlen("abc")  →  3`
    fn simplify_strlen(&mut self, call: Value, _: &[u8]) -> Option<Value> {
        let [string] = self.match_arguments(call, [Type::PTR]).filter(|_| self.ty(call) == Type::I64)?;
        Some(self.int(Type::I64, self.get_string(string)?.len() as i64))
    }

    /// `strcmp("a", "b")  →  -1`
    fn simplify_string_comparison(&mut self, call: Value, name: &[u8]) -> Option<Value> {
        let (x, y, limit) = match name {
            b"strcmp" => self.match_arguments(call, [Type::PTR; 2]).map(|[x, y]| (x, y, u64::MAX))?,
            _ => self
                .match_arguments(call, [Type::PTR, Type::PTR, Type::I64])
                .and_then(|[x, y, n]| Some((x, y, self.number(n)?)))?,
        };
        let [x, y] = [self.get_string(x)?, self.get_string(y)?].map(|string| string.iter().take(limit as usize));
        (self.ty(call) == Type::I32).then(|| self.int(Type::I32, x.cmp(y) as i64))
    }

    /// `memcmp(x, y, 0)  →  0`, and `memcmp(x, y, 1)  →  *x - *y`
    fn simplify_memory_comparison(&mut self, call: Value, _: &[u8]) -> Option<Value> {
        let [x, y, length] =
            self.match_arguments(call, [Type::PTR, Type::PTR, Type::I64]).filter(|_| self.ty(call) == Type::I32)?;
        if self.number(length).filter(|&length| length <= 1)? == 0 {
            return Some(self.int(Type::I32, 0));
        }
        let [x, y] = [x, y].map(|address| {
            let byte = self.load(Type::I8, address, Align::ONE);
            self.cast(Opcode::ZExt, byte, Type::I32)
        });
        Some(self.binary(Opcode::Sub, x, y))
    }

    /// `memcmp(x, y, n) == 0  →  bcmp(x, y, n) == 0`, where `n` is a small constant: selection expands that in line.
    pub(super) fn weaken_memory_comparison(&mut self, compare: Value, call: Value) -> Option<()> {
        let name = get_external_callee_name(self.module, self.function, call).filter(|name| *name == b"memcmp")?;
        let [_, _, length] = self.match_arguments(call, [Type::PTR, Type::PTR, Type::I64])?;
        let is_equality = matches!(self.function[compare].int_predicate(), IntPredicate::Eq | IntPredicate::Ne);
        let has_bcmp =
            self.module.triple.as_ref().is_some_and(|triple| triple.0.windows(5).any(|part| part == b"linux"))
                && is_library_function_available(self.module, self.function.id, b"bcmp");
        if !is_equality
            || !self.has_one_use(call)
            || self.number(length)? > 64
            || !has_bcmp
            || !is_builtin_call(self.module, self.function, call, name)
        {
            return None;
        }
        let signature = self.function.call_site(call).signature;
        let bcmp = Some(self.module.declare_function("bcmp", signature))
            .filter(|&id| self.module[id].value_type == signature)?;
        let callee = self.function.global(Type::PTR, bcmp, 0);
        self.function.set_operand(call, 0, callee);
        let site: &mut CallSite = self.function.call_site_mut(call);
        site.flags |= FunctionFlags::NO_UNWIND | FunctionFlags::WILL_RETURN;
        site.memory &= MemoryEffects::READ_ARGUMENTS;
        Some(())
    }

    /// `strcpy(to, "abc")  →  memcpy(to, "abc", 4)`
    fn simplify_strcpy(&mut self, call: Value, _: &[u8]) -> Option<Value> {
        let [to, from] = self.match_arguments(call, [Type::PTR; 2]).filter(|_| self.ty(call) == Type::PTR)?;
        let length = self.int(Type::I64, self.get_string(from)?.len() as i64 + 1);
        self.op(Opcode::MemCopy, Type::VOID, &[to, from, length]);
        Some(to)
    }

    /// `memcpy` and its kin become operations. A checking variant does so only if its check is sure to pass.
    fn simplify_memory_call(&mut self, call: Value, name: &[u8]) -> Option<Value> {
        let (op, source_type) = match name.strip_prefix(b"__").unwrap_or(name) {
            [b'm', b'e', b'm', b'c', ..] => (Opcode::MemCopy, Type::PTR),
            [b'm', b'e', b'm', b'm', ..] => (Opcode::MemMove, Type::PTR),
            _ => (Opcode::MemSet, Type::I32),
        };
        let [to, source, length] = match name.ends_with(b"_chk") {
            false => self.match_arguments(call, [Type::PTR, source_type, Type::I64])?,
            true => {
                let [to, source, length, capacity] =
                    self.match_arguments(call, [Type::PTR, source_type, Type::I64, Type::I64])?;
                let always_fits =
                    length == capacity || self.number(capacity).is_some_and(|it| self.known(length).max() <= it);
                always_fits.then_some([to, source, length])?
            }
        };
        // A definition of the function is there to add checks, as glibc's headers do.
        let (callee, _) = self.function.as_global(self.function.operand(call, 0))?;
        (self.ty(call) == Type::PTR && self.module[callee].definition.is_none()).then(|| {
            let source = if op == Opcode::MemSet { self.cast(Opcode::Trunc, source, Type::I8) } else { source };
            self.op(op, Type::VOID, &[to, source, length]);
            to
        })
    }

    fn simplify_abs(&mut self, call: Value, _: &[u8]) -> Option<Value> {
        let ty = Some(self.ty(call)).filter(|&ty| ty == Type::I32 || ty == Type::I64)?;
        let [x] = self.match_arguments(call, [ty])?;
        Some(self.emit(Operation::new(Opcode::Abs, ty), &[x]))
    }
}
