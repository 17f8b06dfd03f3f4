//! The intrinsics that stay calls. The others are operations: see [`Opcode`](crate::Opcode).

macro_rules! intrinsics {
    ($($name:ident = $spelling:literal,)*) => {
        /// An intrinsic, or a family of them whose members differ by name.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[allow(missing_docs, reason = "named as in the language")]
        pub enum Intrinsic {
            $($name,)*
            /// Any other name that starts with `llvm.`.
            Other,
        }

        impl Intrinsic {
            /// Each name without `llvm.` and the types that follow it. The longest one that fits a name counts.
            pub const NAMES: &[(&str, Intrinsic)] = &[$(($spelling, Intrinsic::$name)),*];
        }
    };
}

intrinsics! {
    // Families.
    AArch64 = "aarch64",
    Constrained = "experimental.constrained",
    VectorPredicated = "vp",

    // Hints, which need no code.
    Assume = "assume",
    DoNothing = "donothing",
    SideEffect = "sideeffect",
    FakeUse = "fake.use",
    NoAliasScopeDecl = "experimental.noalias.scope.decl",
    InvariantStart = "invariant.start",
    InvariantEnd = "invariant.end",
    VarAnnotation = "var.annotation",
    Expect = "expect",
    Annotation = "annotation",
    PtrAnnotation = "ptr.annotation",
    LaunderInvariantGroup = "launder.invariant.group",
    StripInvariantGroup = "strip.invariant.group",
    ArithmeticFence = "arithmetic.fence",
    IsConstant = "is.constant",
    ObjectSize = "objectsize",

    // The stack, the machine and the runtime.
    VaStart = "va_start",
    VaEnd = "va_end",
    VaCopy = "va_copy",
    StackSave = "stacksave",
    StackRestore = "stackrestore",
    StackAddress = "stackaddress",
    UnwindInit = "eh.unwind.init",
    FrameAddress = "frameaddress",
    ReturnAddress = "returnaddress",
    AddressOfReturnAddress = "addressofreturnaddress",
    SpOnEntry = "sponentry",
    ThreadPointer = "thread.pointer",
    ThreadLocalAddress = "threadlocal.address",
    ReadRegister = "read_register",
    ReadVolatileRegister = "read_volatile_register",
    WriteRegister = "write_register",
    ReadCycleCounter = "readcyclecounter",
    Prefetch = "prefetch",
    ClearCache = "clear_cache",
    Trap = "trap",
    DebugTrap = "debugtrap",
    UbsanTrap = "ubsantrap",
    LoadRelative = "load.relative",
    PtrMask = "ptrmask",
    TypeIdFor = "eh.typeid.for",
    GetRounding = "get.rounding",
    SetRounding = "set.rounding",

    // Garbage collection.
    Statepoint = "experimental.gc.statepoint",
    GcResult = "experimental.gc.result",
    GcRelocate = "experimental.gc.relocate",
    StackMap = "experimental.stackmap",
}
