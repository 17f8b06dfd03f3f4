//! Atomic operations, reduced to what the features give: LSE, the runtime's outline helpers, or exclusive loops.
//!
//! Selection sees only integer loads, stores, exchanges, sums and bitwise operations, and `CompareAndSwap`.
//! Everything else is a loop around that.

use mcc_aarch64::features::Features;
use mcc_ir::Opcode::*;
use mcc_ir::{Atomic, Build, IntPredicate, Operation, Ordering, RmwOperation, Type, Value};
use smallvec::SmallVec;

use crate::legalize::{Lowering, Parts};

/// The ordering that satisfies both the success and the failure of a `cmpxchg`.
fn strongest(atomic: Atomic) -> Ordering {
    match (atomic.ordering, atomic.failure) {
        (_, Ordering::Sequential) => Ordering::Sequential,
        (Ordering::Release, Ordering::Acquire) => Ordering::AcquireRelease,
        (Ordering::Monotonic, failure) => failure,
        (success, _) => success,
    }
}

impl Lowering<'_, '_> {
    pub(super) fn lower_atomic(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        if op.op == Fence {
            return None;
        }
        let ty = if op.op == AtomicLoad { op.ty } else { self.ty(args[1]) };
        let bits = ty.total_bits();
        if !matches!(bits, 8 | 16 | 32 | 64 | 128) || op.align.bytes() < u64::from(bits / 8) {
            if op.atomic().elementwise {
                return Some(self.update_elements(op, args[0], args[1]));
            }
            let construct = format!("an atomic access to `{ty:?}` with alignment {}", op.align.bytes());
            return Some(self.unsupported(construct, op.ty));
        }
        let (address, integer) = (args[0], Type::int(bits));
        let is_word = bits <= 64 && !ty.is_float() && !ty.is_vector();
        Some(match op.op {
            CmpXchg => {
                let atomic = Atomic { ordering: strongest(op.atomic()), ..op.atomic() };
                let old = self.compare_and_swap(op.with_payload(atomic.pack()), address, args[1], args[2]);
                let swapped = self.icmp(IntPredicate::Eq, old, args[1]);
                self.assemble(op.ty, SmallVec::from([old, swapped]))
            }
            AtomicLoad | AtomicStore if is_word => return None,
            AtomicLoad if bits == 128 && self.has(Features::LSE2) => {
                let bits = self.load_pair_atomically(op, address);
                self.cast_from_bits(bits, ty)
            }
            AtomicStore if bits == 128 && self.has(Features::LSE2) => {
                let bits = self.cast_to_bits(args[1]);
                self.store_pair_atomically(op, address, bits);
                self.nothing()
            }
            AtomicLoad => {
                // Exchanging zero for zero is the only 128-bit load that every processor makes in one piece.
                let zero = self.int(integer, 0);
                let bits = if bits == 128 {
                    self.compare_and_swap(op, address, zero, zero)
                } else {
                    self.emit(op.with_type(integer), args)
                };
                self.cast_from_bits(bits, ty)
            }
            AtomicStore if bits == 128 => {
                let atomic = Atomic { operation: RmwOperation::Exchange, ..op.atomic() };
                self.update_in_loop(op.with_type(ty).with_payload(atomic.pack()), address, args[1]);
                self.nothing()
            }
            AtomicStore => {
                let bits = self.cast_to_bits(args[1]);
                self.emit(op, &[address, bits])
            }
            _ if is_word => self.update_word(op, address, args[1]),
            _ => self.update_in_loop(op, address, args[1]),
        })
    }

    /// Emits a fence with `ordering` in the synchronization scope of `access`.
    fn emit_fence(&mut self, access: Operation, ordering: Ordering) {
        let atomic = Atomic { ordering, ..access.atomic() };
        self.emit_legal(Operation::new(Fence, Type::VOID).with_payload(atomic.pack()), &[]);
    }

    /// LSE2 makes an aligned `ldp` single-copy atomic. The barriers are those of Arm's atomics ABI.
    fn load_pair_atomically(&mut self, op: Operation, address: Value) -> Value {
        let ordering = op.atomic().ordering;
        if ordering == Ordering::Sequential {
            // The `ldar` keeps the `ldp` after any earlier `stlr`.
            self.emit_legal(op.with_type(Type::I64), &[address]);
        }
        let value = self.load_pair(address);
        if ordering.acquires() {
            self.emit_fence(op, Ordering::Acquire);
        }
        value
    }

    /// As [`Lowering::load_pair_atomically`], for `stp`.
    fn store_pair_atomically(&mut self, op: Operation, address: Value, value: Value) {
        let ordering = op.atomic().ordering;
        if ordering.releases() {
            self.emit_fence(op, Ordering::Release);
        }
        self.store_pair(address, value);
        if ordering == Ordering::Sequential {
            self.emit_fence(op, ordering);
        }
    }

    /// Expands an `elementwise` update that is too wide or under-aligned for one access into one for each element.
    fn update_elements(&mut self, op: Operation, base: Value, operand: Value) -> Value {
        let payload = Atomic { elementwise: false, ..op.atomic() }.pack();
        let (scalar, stride) = (op.with_type(op.ty.element()).with_payload(payload), u64::from(op.ty.bits() / 8));
        let old_elements = (0..).zip(self.lanes(operand)).map(|(index, element)| {
            let address = self.offset(base, (index * stride) as i64);
            self.emit(scalar.with_align(op.align.at_offset(index * stride)), &[address, element])
        });
        let old_elements: Parts = old_elements.collect();
        self.vector_of(op.ty, &old_elements)
    }

    fn call_outline_helper(&mut self, stem: &str, ordering: Ordering, operands: &[Value]) -> Value {
        let ty = self.ty(operands[0]);
        let suffix =
            [["relax", "rel"], ["acq", "acq_rel"]][usize::from(ordering.acquires())][usize::from(ordering.releases())];
        // The helpers compare whole registers.
        let widened = operands.iter().map(|&x| if self.ty(x).bits() < 32 { self.cast(ZExt, x, Type::I32) } else { x });
        let operands: Parts = widened.collect();
        self.call_runtime(&format!("__aarch64_{stem}{}_{suffix}", ty.bits() / 8), ty, &operands)
    }

    /// Gives the old value.
    fn compare_and_swap(&mut self, op: Operation, address: Value, expected: Value, new: Value) -> Value {
        let ty = self.ty(expected);
        if self.context.subtarget.outline_atomics() {
            return self.call_outline_helper("cas", op.atomic().ordering, &[expected, new, address]);
        }
        let operands = [&[address][..], &self.parts(expected), &self.parts(new)].concat();
        let old = self.emit_tuple(Operation { op: CompareAndSwap, ..op }, &self.part_types(ty), &operands);
        self.assemble(ty, old)
    }

    fn update_word(&mut self, op: Operation, address: Value, x: Value) -> Value {
        use RmwOperation as Rmw;
        let (operation, ordering) = (op.atomic().operation, op.atomic().ordering);
        let is_extremum = matches!(operation, Rmw::Max | Rmw::Min | Rmw::UMax | Rmw::UMin);
        if is_extremum && self.has(Features::LSE) {
            return self.emit_legal(op, &[address, x]);
        }
        // LSE subtracts by adding, and its "and" clears the bits that its operand sets; selection expects the same.
        let (stem, x) = match operation {
            Rmw::Exchange => ("swp", x),
            Rmw::Add => ("ldadd", x),
            Rmw::Sub => ("ldadd", self.negate(x)),
            Rmw::And => ("ldclr", self.not(x)),
            Rmw::Or => ("ldset", x),
            Rmw::Xor => ("ldeor", x),
            _ => return self.update_in_loop(op, address, x),
        };
        if self.context.subtarget.outline_atomics() {
            self.call_outline_helper(stem, ordering, &[x, address])
        } else {
            self.emit_legal(op, &[address, x])
        }
    }

    fn update_in_loop(&mut self, op: Operation, address: Value, x: Value) -> Value {
        let integer = Type::int(op.ty.total_bits());
        // A torn first guess only costs a round.
        let guess = self.load(integer, address, op.align);
        let [old] = self.repeat([guess], |this, [expected]| {
            let old = this.cast_from_bits(expected, op.ty);
            let new = this.updated(op.atomic().operation, old, x);
            let new = this.cast_to_bits(new);
            let found = this.compare_and_swap(op, address, expected, new);
            ([found], this.icmp(IntPredicate::Ne, found, expected))
        });
        self.cast_from_bits(old, op.ty)
    }

    /// What an `atomicrmw` stores.
    fn updated(&mut self, operation: RmwOperation, old: Value, x: Value) -> Value {
        use RmwOperation as Rmw;
        let op = match operation {
            Rmw::Exchange => return x,
            Rmw::Nand => {
                let both = self.binary(And, old, x);
                return self.not(both);
            }
            Rmw::UIncWrap => {
                let (wraps, next) = (self.icmp(IntPredicate::Uge, old, x), self.binary_imm(Add, old, 1));
                let zero = self.int(self.ty(x), 0);
                return self.select(wraps, zero, next);
            }
            Rmw::UDecWrap => {
                // Zero wraps to the greatest number, so one test covers `old == 0` and `old > x`.
                let next = self.binary_imm(Sub, old, 1);
                return self.binary(UMin, next, x);
            }
            Rmw::USubCond => {
                let (fits, difference) = (self.icmp(IntPredicate::Uge, old, x), self.binary(Sub, old, x));
                return self.select(fits, difference, old);
            }
            Rmw::Add => Add,
            Rmw::Sub => Sub,
            Rmw::And => And,
            Rmw::Or => Or,
            Rmw::Xor => Xor,
            Rmw::Max => SMax,
            Rmw::Min => SMin,
            Rmw::UMax => UMax,
            Rmw::UMin => UMin,
            Rmw::FAdd => FAdd,
            Rmw::FSub => FSub,
            Rmw::FMax => MaxNum,
            Rmw::FMin => MinNum,
            Rmw::FMaximum => Maximum,
            Rmw::FMinimum => Minimum,
            Rmw::FMaximumNum => MaximumNum,
            Rmw::FMinimumNum => MinimumNum,
            Rmw::USubSat => USubSat,
        };
        self.binary(op, old, x)
    }
}
