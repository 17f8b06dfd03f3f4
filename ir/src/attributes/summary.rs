//! Summaries of attribute sets: the attributes that passes test most often, as bits and small numbers.

#![allow(missing_docs, reason = "keywords are named as in the language")]

use crate::{Align, AttributeSetId, Type};

bitflags::bitflags! {
    /// The keyword attributes of a parameter or result.
    #[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
    pub struct ParamFlags: u32 {
        const ZERO_EXT = 1 << 0;
        const SIGN_EXT = 1 << 1;
        const IN_REG = 1 << 2;
        const BY_VAL = 1 << 3;
        const BY_REF = 1 << 4;
        const STRUCT_RETURN = 1 << 5;
        const IN_ALLOCA = 1 << 6;
        const PREALLOCATED = 1 << 7;
        const NEST = 1 << 8;
        const RETURNED = 1 << 9;
        const SWIFT_SELF = 1 << 10;
        const SWIFT_ASYNC = 1 << 11;
        const SWIFT_ERROR = 1 << 12;
        const NO_ALIAS = 1 << 13;
        const NO_CAPTURE = 1 << 14;
        const NO_UNDEF = 1 << 15;
        const NON_NULL = 1 << 16;
        const NO_READ = 1 << 17;
        const NO_WRITE = 1 << 18;
        const WRITABLE = 1 << 19;
        const IMM_ARG = 1 << 20;
    }
}

/// The attributes of a parameter, argument or result.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct ParamAttributes {
    /// The keywords.
    pub flags: ParamFlags,
    /// `align`.
    pub align: Option<Align>,
    /// `alignstack`.
    pub stack_align: Option<Align>,
    /// `dereferenceable`, saturated.
    pub dereferenceable: u32,
    /// The type that `byval`, `byref`, `sret` or `elementtype` names; else void.
    pub pointee: Type,
    /// The complete set. An argument's does not include what it inherits from the callee's parameter.
    pub set: AttributeSetId,
}

/// A parameter of a function or an argument of a call, as the ABI sees it.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Parameter {
    /// Its type in the source. Legalization splits the value but leaves this alone.
    pub ty: Type,
    /// Its attributes.
    pub attributes: ParamAttributes,
}

bitflags::bitflags! {
    /// The keyword attributes of a function or call.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
    pub struct FunctionFlags: u64 {
        const COLD = 1 << 0;
        const HOT = 1 << 1;
        const CONVERGENT = 1 << 2;
        const MIN_SIZE = 1 << 3;
        const OPT_SIZE = 1 << 4;
        const OPT_NONE = 1 << 5;
        const NAKED = 1 << 6;
        const NO_BUILTIN = 1 << 7;
        const NO_DUPLICATE = 1 << 8;
        const NO_IMPLICIT_FLOAT = 1 << 9;
        const NO_RETURN = 1 << 10;
        const NO_UNWIND = 1 << 11;
        const NO_SYNC = 1 << 12;
        const NO_FREE = 1 << 13;
        const NON_LAZY_BIND = 1 << 14;
        const NULL_POINTER_IS_VALID = 1 << 15;
        const RETURNS_TWICE = 1 << 16;
        const WILL_RETURN = 1 << 17;
        const MUST_PROGRESS = 1 << 18;
        const SPECULATABLE = 1 << 19;
        const STRICT_FP = 1 << 20;
        const UW_TABLE = 1 << 21;
        const SSP = 1 << 22;
        const SSP_STRONG = 1 << 23;
        const SSP_REQUIRED = 1 << 24;
        const ALWAYS_INLINE = 1 << 25;
        const SHADOW_CALL_STACK = 1 << 26;
        const NO_INLINE = 1 << 27;
        const INLINE_HINT = 1 << 28;
        const PRESPLIT_COROUTINE = 1 << 29;
        /// Its body runs, or may run, in SME's streaming mode or with SME's state.
        const SME_BODY = 1 << 30;
        /// Its callers must set up that mode or state.
        const SME_INTERFACE = 1 << 31;
        const NO_MERGE = 1 << 32;
    }
}

bitflags::bitflags! {
    /// The memory that a function or call may touch.
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
    pub struct MemoryEffects: u8 {
        /// Reads through its pointer arguments.
        const READ_ARGUMENTS = 1 << 0;
        /// Writes through its pointer arguments.
        const WRITE_ARGUMENTS = 1 << 1;
        /// Reads memory that the module cannot name.
        const READ_INACCESSIBLE = 1 << 2;
        /// Writes memory that the module cannot name.
        const WRITE_INACCESSIBLE = 1 << 3;
        /// Reads any other memory, `errno` included.
        const READ_OTHER = 1 << 4;
        /// Writes any other memory, `errno` included.
        const WRITE_OTHER = 1 << 5;
        /// Any read.
        const READ = Self::READ_ARGUMENTS.bits() | Self::READ_INACCESSIBLE.bits() | Self::READ_OTHER.bits();
        /// Any write.
        const WRITE = Self::WRITE_ARGUMENTS.bits() | Self::WRITE_INACCESSIBLE.bits() | Self::WRITE_OTHER.bits();
    }
}

impl Default for MemoryEffects {
    fn default() -> MemoryEffects {
        MemoryEffects::all()
    }
}
