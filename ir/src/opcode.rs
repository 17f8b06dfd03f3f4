//! The operations. Intrinsics that passes and legalization must understand are operations too, not calls.

use crate::Flags;

/// The operand count of an operation whose operands lie in the function's pool.
const LIST: u8 = u8::MAX;

const PURE: u16 = 0;
const CONSTANT: u16 = 1 << 0;
const LANEWISE: u16 = 1 << 1;
const COMMUTATIVE: u16 = 1 << 2;
const CAST: u16 = 1 << 3;
const TRAPS: u16 = 1 << 4;
const READS: u16 = 1 << 5;
const WRITES: u16 = 1 << 6;
const STAYS: u16 = 1 << 7;
const PAD: u16 = 1 << 8;
const TERMINATOR: u16 = 1 << 9;

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident($operands:expr, $traits:expr, $spelling:literal),)*) => {
        /// What a value is or does. Those without a comment mean what the language says.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[allow(missing_docs, reason = "named as in the language")]
        pub enum Opcode {
            $($(#[$doc])* $name,)*
        }

        impl Opcode {
            /// Every operation, in the order of their numbers.
            pub const ALL: &[Opcode] = &[$(Opcode::$name),*];
            const OPERANDS: &[u8] = &[$($operands),*];
            const TRAITS: &[u16] = &[$($traits),*];
            const SPELLINGS: &[&str] = &[$($spelling),*];
        }
    };
}

opcodes! {
    // Values outside any block.
    /// An integer, float or pointer whose bits fit in 64, zero-extended. A vector has them in every lane; an aggregate
    /// or token is zero.
    Const(0, CONSTANT, ""),
    /// As `Const`, for bits that do not fit in 64; see [`Function::wide_bits`](crate::Function::wide_bits).
    WideConst(0, CONSTANT, ""),
    Undef(0, CONSTANT, ""),
    Poison(0, CONSTANT, ""),
    /// The address of a global plus an offset.
    Global(0, CONSTANT, ""),
    /// A structure, array or fixed vector of constants. A vector whose lanes are all one number is a `Const`.
    Aggregate(LIST, CONSTANT, ""),
    /// A callee. The payload indexes [`Function::inline_asm`](crate::Function::inline_asm).
    InlineAsm(0, CONSTANT, ""),
    /// A `metadata` argument. The payload indexes [`Function::metadata_arguments`](crate::Function::metadata_arguments).
    Metadata(0, CONSTANT, ""),
    /// Replaced by another value, until [`Function::resolve_aliases`](crate::Function::resolve_aliases).
    Forward(0, STAYS, ""),
    /// Deleted, or not defined yet.
    Removed(0, STAYS, ""),
    /// A block parameter, with one operand for each edge into its block. The entry block's are the arguments.
    Param(LIST, PURE, ""),

    // Lane by lane.
    Add(2, LANEWISE | COMMUTATIVE, "add"),
    Mul(2, LANEWISE | COMMUTATIVE, "mul"),
    And(2, LANEWISE | COMMUTATIVE, "and"),
    Or(2, LANEWISE | COMMUTATIVE, "or"),
    Xor(2, LANEWISE | COMMUTATIVE, "xor"),
    FAdd(2, LANEWISE | COMMUTATIVE, "fadd"),
    FMul(2, LANEWISE | COMMUTATIVE, "fmul"),
    Sub(2, LANEWISE, "sub"),
    Shl(2, LANEWISE, "shl"),
    LShr(2, LANEWISE, "lshr"),
    AShr(2, LANEWISE, "ashr"),
    FSub(2, LANEWISE, "fsub"),
    FDiv(2, LANEWISE, "fdiv"),
    FRem(2, LANEWISE, "frem"),
    UDiv(2, LANEWISE | TRAPS, "udiv"),
    SDiv(2, LANEWISE | TRAPS, "sdiv"),
    URem(2, LANEWISE | TRAPS, "urem"),
    SRem(2, LANEWISE | TRAPS, "srem"),
    FNeg(1, LANEWISE, "fneg"),
    Trunc(1, LANEWISE | CAST, "trunc"),
    ZExt(1, LANEWISE | CAST, "zext"),
    SExt(1, LANEWISE | CAST, "sext"),
    FpTrunc(1, LANEWISE | CAST, "fptrunc"),
    FpExt(1, LANEWISE | CAST, "fpext"),
    FpToUi(1, LANEWISE | CAST, "fptoui"),
    FpToSi(1, LANEWISE | CAST, "fptosi"),
    UiToFp(1, LANEWISE | CAST, "uitofp"),
    SiToFp(1, LANEWISE | CAST, "sitofp"),
    PtrToInt(1, LANEWISE | CAST, "ptrtoint"),
    PtrToAddr(1, LANEWISE | CAST, "ptrtoaddr"),
    IntToPtr(1, LANEWISE | CAST, "inttoptr"),
    AddrSpaceCast(1, LANEWISE | CAST, "addrspacecast"),
    /// The payload is an [`IntPredicate`](crate::IntPredicate).
    ICmp(2, LANEWISE, "icmp"),
    /// The payload is a [`FloatPredicate`](crate::FloatPredicate).
    FCmp(2, LANEWISE, "fcmp"),
    /// `condition, yes, no`. The condition of a vector may be a scalar.
    Select(3, LANEWISE, "select"),
    Freeze(1, LANEWISE, "freeze"),
    /// `base + index * payload`, the one form of `getelementptr`. The index has the pointer's shape and index
    /// width; a constant one has a scale of 1.
    PtrAdd(2, LANEWISE, "getelementptr"),
    SMin(2, LANEWISE | COMMUTATIVE, "llvm.smin"),
    SMax(2, LANEWISE | COMMUTATIVE, "llvm.smax"),
    UMin(2, LANEWISE | COMMUTATIVE, "llvm.umin"),
    UMax(2, LANEWISE | COMMUTATIVE, "llvm.umax"),
    SAddSat(2, LANEWISE | COMMUTATIVE, "llvm.sadd.sat"),
    UAddSat(2, LANEWISE | COMMUTATIVE, "llvm.uadd.sat"),
    MinNum(2, LANEWISE | COMMUTATIVE, "llvm.minnum"),
    MaxNum(2, LANEWISE | COMMUTATIVE, "llvm.maxnum"),
    Minimum(2, LANEWISE | COMMUTATIVE, "llvm.minimum"),
    Maximum(2, LANEWISE | COMMUTATIVE, "llvm.maximum"),
    MinimumNum(2, LANEWISE | COMMUTATIVE, "llvm.minimumnum"),
    MaximumNum(2, LANEWISE | COMMUTATIVE, "llvm.maximumnum"),
    SSubSat(2, LANEWISE, "llvm.ssub.sat"),
    USubSat(2, LANEWISE, "llvm.usub.sat"),
    SShlSat(2, LANEWISE, "llvm.sshl.sat"),
    UShlSat(2, LANEWISE, "llvm.ushl.sat"),
    SCmp(2, LANEWISE, "llvm.scmp"),
    UCmp(2, LANEWISE, "llvm.ucmp"),
    CopySign(2, LANEWISE, "llvm.copysign"),
    /// Its `i1` argument is the payload: [`EDGE_IS_POISON`](crate::EDGE_IS_POISON) or 0.
    Abs(1, LANEWISE, "llvm.abs"),
    /// Its `i1` argument is the payload: [`EDGE_IS_POISON`](crate::EDGE_IS_POISON) or 0.
    Ctlz(1, LANEWISE, "llvm.ctlz"),
    /// Its `i1` argument is the payload: [`EDGE_IS_POISON`](crate::EDGE_IS_POISON) or 0.
    Cttz(1, LANEWISE, "llvm.cttz"),
    Ctpop(1, LANEWISE, "llvm.ctpop"),
    BSwap(1, LANEWISE, "llvm.bswap"),
    BitReverse(1, LANEWISE, "llvm.bitreverse"),
    FAbs(1, LANEWISE, "llvm.fabs"),
    Sqrt(1, LANEWISE, "llvm.sqrt"),
    Floor(1, LANEWISE, "llvm.floor"),
    Ceil(1, LANEWISE, "llvm.ceil"),
    Round(1, LANEWISE, "llvm.round"),
    RoundEven(1, LANEWISE, "llvm.roundeven"),
    Rint(1, LANEWISE, "llvm.rint"),
    NearbyInt(1, LANEWISE, "llvm.nearbyint"),
    Canonicalize(1, LANEWISE, "llvm.canonicalize"),
    FTrunc(1, LANEWISE, "llvm.trunc"),
    FpToSiSat(1, LANEWISE, "llvm.fptosi.sat"),
    FpToUiSat(1, LANEWISE, "llvm.fptoui.sat"),
    /// The payload is the mask of classes.
    IsFpClass(1, LANEWISE, "llvm.is.fpclass"),
    FShl(3, LANEWISE, "llvm.fshl"),
    FShr(3, LANEWISE, "llvm.fshr"),
    Fma(3, LANEWISE, "llvm.fma"),
    FMulAdd(3, LANEWISE, "llvm.fmuladd"),
    SAddOverflow(2, COMMUTATIVE, "llvm.sadd.with.overflow"),
    UAddOverflow(2, COMMUTATIVE, "llvm.uadd.with.overflow"),
    SSubOverflow(2, PURE, "llvm.ssub.with.overflow"),
    USubOverflow(2, PURE, "llvm.usub.with.overflow"),
    SMulOverflow(2, COMMUTATIVE, "llvm.smul.with.overflow"),
    UMulOverflow(2, COMMUTATIVE, "llvm.umul.with.overflow"),

    // Vectors and aggregates.
    Bitcast(1, CAST, "bitcast"),
    /// A scalar in every lane; the only form that a splat takes.
    Splat(1, PURE, ""),
    /// `vector, index`.
    ExtractElement(2, PURE, "extractelement"),
    /// `vector, element, index`.
    InsertElement(3, PURE, "insertelement"),
    /// Of fixed vectors; see [`Function::shuffle_mask`](crate::Function::shuffle_mask).
    Shuffle(2, PURE, "shufflevector"),
    /// The payload is the one index.
    ExtractValue(1, PURE, "extractvalue"),
    /// `aggregate, member`. The payload is the one index.
    InsertValue(2, PURE, "insertvalue"),
    /// The payload is the first lane.
    ExtractVector(1, PURE, "llvm.vector.extract"),
    /// `vector, part`. The payload is the first lane.
    InsertVector(2, PURE, "llvm.vector.insert"),
    Reverse(1, PURE, "llvm.vector.reverse"),
    /// By a constant. The payload is the signed offset; a negative one counts from the first vector's end.
    Splice(2, PURE, "llvm.vector.splice"),
    Interleave(LIST, PURE, "llvm.vector.interleave"),
    /// The result is a structure of the parts.
    Deinterleave(1, PURE, "llvm.vector.deinterleave"),
    /// The payload is the [`Opcode`] that combines two lanes.
    Reduce(1, PURE, "llvm.vector.reduce"),
    /// `start, vector`: by `FAdd` or `FMul` (the payload), in order unless `reassoc`.
    ReduceFrom(2, PURE, "llvm.vector.reduce"),
    PartialReduceAdd(2, PURE, "llvm.vector.partial.reduce.add"),
    VScale(0, PURE, "llvm.vscale"),
    StepVector(0, PURE, "llvm.stepvector"),
    ActiveLaneMask(2, PURE, "llvm.get.active.lane.mask"),
    /// `accumulator, n, m` of interleaved pairs: FCMLA or CMLA. The payload is the rotation in degrees.
    ComplexMulAdd(3, PURE, ""),
    /// `n, m` of interleaved pairs: FCADD or CADD. The payload is the rotation in degrees.
    ComplexAdd(2, PURE, ""),
    /// `accumulator, n, m`: CDOT. The payload is the rotation in degrees.
    ComplexDot(3, PURE, ""),

    // Memory; the node holds the alignment.
    /// `count` elements. The payload indexes [`Function::allocations`](crate::Function::allocations).
    Alloca(1, STAYS, "alloca"),
    Load(1, READS, "load"),
    /// `address, value`.
    Store(2, WRITES, "store"),
    /// The payload of each atomic operation is an [`Atomic`](crate::Atomic).
    AtomicLoad(1, READS | WRITES, "load"),
    /// `address, value`.
    AtomicStore(2, READS | WRITES, "store"),
    /// `address, value`.
    AtomicRmw(2, READS | WRITES, "atomicrmw"),
    /// `address, expected, new`.
    CmpXchg(3, READS | WRITES, "cmpxchg"),
    Fence(0, READS | WRITES, "fence"),
    VaArg(1, READS | WRITES, "va_arg"),
    /// `address, mask, inactive`.
    MaskedLoad(3, READS, "llvm.masked.load"),
    /// `address, value, mask`.
    MaskedStore(3, WRITES, "llvm.masked.store"),
    /// `addresses, mask, inactive`.
    Gather(3, READS, "llvm.masked.gather"),
    /// `addresses, value, mask`.
    Scatter(3, WRITES, "llvm.masked.scatter"),
    /// `to, from, length`. The payload is the alignment of `from`, as a power of two, and
    /// [`ALWAYS_INLINE`](crate::ALWAYS_INLINE).
    MemCopy(3, READS | WRITES, "llvm.memcpy"),
    /// As `MemCopy`.
    MemMove(3, READS | WRITES, "llvm.memmove"),
    /// `to, byte, length`. The payload is [`ALWAYS_INLINE`](crate::ALWAYS_INLINE) or 0.
    MemSet(3, WRITES, "llvm.memset"),
    LifetimeStart(1, WRITES, "llvm.lifetime.start"),
    LifetimeEnd(1, WRITES, "llvm.lifetime.end"),
    /// `callee, arguments..., bundle operands...`; see [`Function::call_site`](crate::Function::call_site).
    Call(LIST, READS | WRITES, "call"),

    // Exception pads, each the first instruction of its block.
    /// The operands are the clauses; those of array type are filters. The payload is 1 for `cleanup`.
    LandingPad(LIST, PAD, "landingpad"),
    /// `catchswitch, arguments...`.
    CatchPad(LIST, PAD, "catchpad"),
    /// `parent, arguments...`.
    CleanupPad(LIST, PAD, "cleanuppad"),
    /// `parent`. The edges are the handlers and, if the payload is 1, last the unwind edge.
    CatchSwitch(1, PAD | TERMINATOR, "catchswitch"),

    // Terminators, whose targets are their block's edges.
    /// No operand or one; after legalization, one for each part.
    Return(LIST, TERMINATOR, "ret"),
    Jump(0, TERMINATOR, "br"),
    /// Edge 0 is for true, edge 1 for false.
    Branch(1, TERMINATOR, "br"),
    /// `value, cases...`. Edge 0 is the default, and edge `i` is for operand `i`.
    Switch(LIST, TERMINATOR, "switch"),
    IndirectBranch(1, TERMINATOR, "indirectbr"),
    /// As `Call`, with the edges normal and unwind. The result exists only on the first.
    Invoke(LIST, READS | WRITES | TERMINATOR, "invoke"),
    /// As `Call`, with the edge that falls through and then the indirect ones.
    CallBranch(LIST, READS | WRITES | TERMINATOR, "callbr"),
    Resume(1, TERMINATOR, "resume"),
    CatchReturn(1, TERMINATOR, "catchret"),
    /// With an unwind edge or none.
    CleanupReturn(1, TERMINATOR, "cleanupret"),
    Unreachable(0, TERMINATOR, "unreachable"),

    // Made by legalization, with no spelling in the language.
    /// An integer widened with undefined bits.
    AnyExt(1, LANEWISE, ""),
    /// `size`: an `alloca` that moves the stack pointer by a multiple of 16. Any other then has a fixed slot.
    DynamicAlloca(1, STAYS, ""),
    /// The address of the arguments that the caller put on the stack. The payload is their size.
    IncomingArguments(0, PURE, ""),
    /// The address where the next call's stack arguments go. The payload is their size.
    OutgoingArguments(0, STAYS, ""),
    /// The upper half of the unsigned product.
    UMulHigh(2, LANEWISE | COMMUTATIVE, ""),
    /// The upper half of the signed product.
    SMulHigh(2, LANEWISE | COMMUTATIVE, ""),
    /// The words of two numbers, low first. The result is an array of the sum's words.
    WideAdd(LIST, PURE, ""),
    /// As `WideAdd`.
    WideSub(LIST, PURE, ""),
    /// As `WideAdd`, with the payload and result of an `ICmp`.
    WideCompare(LIST, PURE, ""),
    /// `governing, predicate`: whether any, the first or the last of the governed lanes is true, as the payload says.
    TestLanes(2, PURE, ""),
    /// `address, expected, new`, giving the old value; for 128 bits each is two words.
    CompareAndSwap(LIST, READS | WRITES, ""),
    /// One row of the instruction table, which the payload names.
    Machine(LIST, PURE, ""),
    /// As `Machine`, for a row with effects.
    MachineAccess(LIST, READS | WRITES, ""),
    /// `index`. The payload indexes [`Function::jump_tables`](crate::Function::jump_tables).
    JumpTable(1, TERMINATOR, ""),
}

impl Opcode {
    /// The operations that a reduction can combine lanes with, and the last word of its intrinsic's name.
    #[rustfmt::skip]
    pub const REDUCTIONS: &[(Opcode, &str)] = &[
        (Opcode::Add, "add"), (Opcode::Mul, "mul"), (Opcode::And, "and"), (Opcode::Or, "or"), (Opcode::Xor, "xor"),
        (Opcode::SMin, "smin"), (Opcode::SMax, "smax"), (Opcode::UMin, "umin"), (Opcode::UMax, "umax"),
        (Opcode::FAdd, "fadd"), (Opcode::FMul, "fmul"), (Opcode::MinNum, "fmin"), (Opcode::MaxNum, "fmax"),
        (Opcode::Minimum, "fminimum"), (Opcode::Maximum, "fmaximum"),
    ];

    /// The flags that the language lets the instruction of this name have.
    #[inline]
    pub fn allowed_flags(self) -> Flags {
        use Opcode::*;
        match self {
            Add | Sub | Mul | Shl | Trunc => Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP,
            PtrAdd => Flags::NO_UNSIGNED_WRAP | Flags::NO_UNSIGNED_SIGNED_WRAP | Flags::IN_BOUNDS,
            UDiv | SDiv | LShr | AShr => Flags::EXACT,
            Or => Flags::DISJOINT,
            ZExt => Flags::NON_NEGATIVE,
            UiToFp => Flags::NON_NEGATIVE | Flags::FAST,
            SiToFp => Flags::FAST,
            ICmp => Flags::SAME_SIGN,
            FAdd | FSub | FMul | FDiv | FRem | FNeg | FpTrunc | FpExt | FCmp | Select | Param | Call => Flags::FAST,
            _ => Flags::empty(),
        }
    }

    /// The instruction's keyword or the intrinsic's name without its types; empty if it has neither.
    pub fn spelling(self) -> &'static str {
        Self::SPELLINGS[self as usize]
    }

    /// The number of operands, unless it varies.
    #[inline]
    pub fn operand_count(self) -> Option<usize> {
        let count = Self::OPERANDS[self as usize];
        (count != LIST).then_some(count as usize)
    }

    #[inline]
    fn has(self, traits: u16) -> bool {
        Self::TRAITS[self as usize] & traits != 0
    }

    /// Whether the value lies outside any block and is available everywhere.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.has(CONSTANT)
    }

    /// Whether each lane of the result depends only on the same lane of the operands.
    #[inline]
    pub fn is_lanewise(self) -> bool {
        self.has(LANEWISE)
    }

    /// Whether the two operands may trade places.
    #[inline]
    pub fn is_commutative(self) -> bool {
        self.has(COMMUTATIVE)
    }

    /// Whether it is one of the language's conversion instructions.
    #[inline]
    pub fn is_cast(self) -> bool {
        self.has(CAST)
    }

    /// Returns `true` if it is one of the language's arithmetic or bitwise instructions with two operands.
    #[inline]
    pub fn is_binary_instruction(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor)
            || matches!(self, FAdd | FSub | FMul | FDiv | FRem)
    }

    /// Whether it may read memory. A call's site knows more.
    #[inline]
    pub fn reads_memory(self) -> bool {
        self.has(READS)
    }

    /// Whether it may write memory. A call's site knows more.
    #[inline]
    pub fn writes_memory(self) -> bool {
        self.has(WRITES)
    }

    /// Whether it is an exception pad.
    #[inline]
    pub fn is_pad(self) -> bool {
        self.has(PAD)
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        self.has(TERMINATOR)
    }

    /// Whether it has a call site.
    #[inline]
    pub fn is_call(self) -> bool {
        matches!(self, Opcode::Call | Opcode::Invoke | Opcode::CallBranch)
    }

    /// Whether it must stay even if its result is not used.
    #[inline]
    pub fn has_effects(self) -> bool {
        self.has(WRITES | PAD | TERMINATOR)
    }

    /// Whether it may run anywhere that its operands are available.
    #[inline]
    pub fn is_speculatable(self) -> bool {
        !self.has(TRAPS | READS | WRITES | STAYS | PAD | TERMINATOR) && self != Opcode::Param
    }
}
