//! The flags of a node, and the meanings of its payload.

use crate::Type;
use crate::keywords::keywords;

bitflags::bitflags! {
    /// The keywords that qualify an instruction.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
    pub struct Flags: u16 {
        /// `nuw`.
        const NO_UNSIGNED_WRAP = 1 << 0;
        /// `nsw`.
        const NO_SIGNED_WRAP = 1 << 1;
        /// `exact`.
        const EXACT = 1 << 2;
        /// `disjoint`.
        const DISJOINT = 1 << 3;
        /// `nneg`.
        const NON_NEGATIVE = 1 << 4;
        /// `samesign`.
        const SAME_SIGN = 1 << 5;
        /// `inbounds`.
        const IN_BOUNDS = 1 << 6;
        /// `nusw`.
        const NO_UNSIGNED_SIGNED_WRAP = 1 << 7;
        /// `volatile`: the memory access runs exactly where it stands, whether or not its result is used.
        const VOLATILE = 1 << 8;
        /// `nnan`.
        const NO_NANS = 1 << 9;
        /// `ninf`.
        const NO_INFINITIES = 1 << 10;
        /// `nsz`.
        const NO_SIGNED_ZEROS = 1 << 11;
        /// `arcp`.
        const RECIPROCAL = 1 << 12;
        /// `contract`.
        const CONTRACT = 1 << 13;
        /// `afn`.
        const APPROXIMATE = 1 << 14;
        /// `reassoc`.
        const REASSOCIATE = 1 << 15;
        /// `fast`.
        const FAST = 0x7f << 9;
        /// Every flag that can make a result poison.
        const POISONING = 0xff | Self::NO_NANS.bits() | Self::NO_INFINITIES.bits();
    }
}

bitflags::bitflags! {
    /// The special purposes of an `Alloca`.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct AllocaFlags: u8 {
        /// `inalloca`.
        const IN_ALLOCA = 1 << 0;
        /// `swifterror`.
        const SWIFT_ERROR = 1 << 1;
        /// The slot of the stack protector's guard, which only legalization creates.
        const STACK_GUARD = 1 << 2;
    }
}

/// What an `Alloca` allocates.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Allocation {
    /// The type of one element.
    pub ty: Type,
    /// Its special purposes.
    pub flags: AllocaFlags,
}

bitflags::bitflags! {
    /// The constraints on a floating-point operation that legalization has made from a constrained intrinsic. They are
    /// the top bits of its payload.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct FloatMode: u32 {
        /// Its exceptions are observable, so it is never removed, moved or fused.
        const STRICT = 1 << 31;
        /// An `FCmp` raises an exception for a quiet NaN too.
        const SIGNALING = 1 << 30;
    }
}

/// The payload of a `Ctlz` or `Cttz` that is poison for zero, and of an `Abs` that is poison for the least integer.
pub const EDGE_IS_POISON: u32 = 1;

/// The bit in the payload of a `MemCopy` or `MemSet` that must not become a call. The low byte is an alignment.
pub const ALWAYS_INLINE: u32 = 1 << 8;

keywords! {
    /// How `icmp` compares.
    IntPredicate {
        Eq = "eq", Ne = "ne", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

impl IntPredicate {
    /// The predicate that holds when this one does not.
    pub fn inverse(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The predicate for the operands in the other order.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// The same order, on unsigned numbers.
    pub fn unsigned(self) -> IntPredicate {
        if self.is_signed() { Self::ALL[self as usize - 4] } else { self }
    }

    /// Whether it orders signed numbers.
    pub fn is_signed(self) -> bool {
        self as u8 >= IntPredicate::Sgt as u8
    }

    /// Whether it is `eq` or `ne`.
    pub fn is_equality(self) -> bool {
        matches!(self, IntPredicate::Eq | IntPredicate::Ne)
    }
}

keywords! {
    /// How `fcmp` compares. From the low end, the bits of its number say: equal, greater, less, unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPredicate {
    /// The predicate that holds when this one does not.
    pub fn inverse(self) -> FloatPredicate {
        Self::ALL[self as usize ^ 0b1111]
    }

    /// The predicate for the operands in the other order.
    pub fn swapped(self) -> FloatPredicate {
        let bits = self as usize;
        Self::ALL[bits & 0b1001 | (bits & 0b0010) << 1 | (bits & 0b0100) >> 1]
    }
}

keywords! {
    /// How an atomic operation orders other accesses.
    Ordering {
        Unordered = "unordered", Monotonic = "monotonic", Acquire = "acquire", Release = "release",
        AcquireRelease = "acq_rel", Sequential = "seq_cst",
    }
}

impl Ordering {
    /// Whether later accesses stay after the operation.
    pub fn acquires(self) -> bool {
        matches!(self, Ordering::Acquire | Ordering::AcquireRelease | Ordering::Sequential)
    }

    /// Whether earlier accesses stay before the operation.
    pub fn releases(self) -> bool {
        matches!(self, Ordering::Release | Ordering::AcquireRelease | Ordering::Sequential)
    }
}

keywords! {
    /// What `atomicrmw` does.
    RmwOperation {
        Exchange = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        Max = "max", Min = "min", UMax = "umax", UMin = "umin", FAdd = "fadd", FSub = "fsub", FMax = "fmax",
        FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum", UIncWrap = "uinc_wrap", UDecWrap = "udec_wrap",
        USubCond = "usub_cond", USubSat = "usub_sat", FMaximumNum = "fmaximumnum", FMinimumNum = "fminimumnum",
    }
}

/// The payload of an atomic operation.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Atomic {
    /// Its ordering; for `cmpxchg`, on success.
    pub ordering: Ordering,
    /// The ordering of a `cmpxchg` that fails.
    pub failure: Ordering,
    /// The operation of an `atomicrmw`.
    pub operation: RmwOperation,
    /// Whether a `cmpxchg` may fail for no reason.
    pub weak: bool,
    /// Whether it synchronises only with its own thread. Any other scope counts as the whole system.
    pub single_thread: bool,
    /// Whether an `atomicrmw` of a vector is atomic only for each element.
    pub elementwise: bool,
}

impl Atomic {
    /// The payload of a load, store or fence with `ordering` and system scope.
    pub fn new(ordering: Ordering) -> Atomic {
        let operation = RmwOperation::Exchange;
        Atomic { ordering, failure: ordering, operation, weak: false, single_thread: false, elementwise: false }
    }

    /// The node payload for this.
    pub fn pack(self) -> u32 {
        let switches = u8::from(self.weak) | u8::from(self.single_thread) << 1 | u8::from(self.elementwise) << 2;
        u32::from_le_bytes([self.ordering as u8, self.failure as u8, self.operation as u8, switches])
    }

    /// What a node payload says.
    pub fn unpack(payload: u32) -> Atomic {
        let [ordering, failure, operation, switches] = payload.to_le_bytes().map(usize::from);
        Atomic {
            ordering: Ordering::ALL[ordering],
            failure: Ordering::ALL[failure],
            operation: RmwOperation::ALL[operation],
            weak: switches & 1 != 0,
            single_thread: switches & 2 != 0,
            elementwise: switches & 4 != 0,
        }
    }
}
