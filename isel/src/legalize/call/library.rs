//! Calls of C library functions that a few instructions can replace.

use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, FloatPredicate, FunctionFlags, IntPredicate, Operation, Type, Value};

use crate::legalize::Lowering;
use crate::legalize::memory::chunks;

/// The most bytes that `bcmp` compares in line.
const LONGEST_COMPARISON: u64 = 64;

impl Lowering<'_, '_> {
    #[inline]
    pub(super) fn inline_library_call(&mut self, op: Operation, operands: &[Value]) -> Option<Value> {
        let callee = &self.context.module[self.function.as_global(operands[0])?.0];
        match (&*callee.name, &operands[1..]) {
            (name @ (b"bcmp" | b"memcmp"), &[x, y, length]) if op.ty == Type::I32 && self.is_builtin(op, callee) => {
                let length = self.function.as_bits(length).filter(|&length| length <= LONGEST_COMPARISON)?;
                if self.needs_aligned_access() || self.ty(x) != Type::PTR || self.ty(y) != Type::PTR {
                    None
                } else if name == b"bcmp" {
                    Some(self.bytes_differ(x, y, length))
                } else {
                    matches!(length, 2 | 4 | 8).then(|| self.order_bytes(x, y, length))
                }
            }
            (b"sqrt" | b"sqrtf", &[x])
                if op.ty == self.ty(x) && self.has_arithmetic_for(op.ty) && self.is_builtin(op, callee) =>
            {
                // The library is needed only to set `errno`.
                let root = self.unary(Sqrt, x);
                let failed = self.fcmp(FloatPredicate::Uno, root, root);
                Some(self.when_with_odds(failed, (1, 1000), [root], |this| [this.emit_legal(op, operands)])[0])
            }
            _ => None,
        }
    }

    fn is_builtin(&self, call: Operation, callee: &mcc_ir::Global<'_>) -> bool {
        let attributes = self.context.module.attributes(self.function.id);
        let site = self.function.call_site_at(call.payload).0;
        self.context.optimize
            && !self.wants_small_code()
            && callee.definition.is_none()
            && site.bundles.is_empty()
            && !site.flags.intersects(FunctionFlags::NO_BUILTIN | FunctionFlags::STRICT_FP)
            && !attributes.strings.iter().any(|(key, _)| key.starts_with("no-builtin"))
    }

    fn load_both(&mut self, addresses: [Value; 2], offset: u64, size: u64) -> [Value; 2] {
        addresses.map(|base| {
            let address = self.offset(base, offset as i64);
            self.load(Type::int(8 * size as u32), address, Align::ONE)
        })
    }

    fn bytes_differ(&mut self, x: Value, y: Value, length: u64) -> Value {
        let mut differ = self.int(Type::I1, 0);
        for (offset, size) in chunks(length, 8, true) {
            let [x, y] = self.load_both([x, y], offset, size);
            let here = self.icmp(IntPredicate::Ne, x, y);
            differ = self.binary(Or, differ, here);
        }
        self.cast(ZExt, differ, Type::I32)
    }

    fn order_bytes(&mut self, x: Value, y: Value, length: u64) -> Value {
        let big_endian = self.load_both([x, y], 0, length).map(|word| self.unary(BSwap, word));
        self.op(UCmp, Type::I32, &big_endian)
    }
}
