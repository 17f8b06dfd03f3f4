//! The builders, through which all IR is created.
//!
//! They turn each of the language's several spellings of an operation into the one form that [`Opcode`](crate::Opcode)
//! describes, so the readers only decode. They accept any arguments without panicking: what they need in order to
//! canonicalize they check at once, and the rest is left to the [verifier](crate::verify).

mod address;
mod builtin;
mod call;
mod constants;
mod control;
mod function;
mod instructions;
mod memory;
mod metadata;
mod module;
mod phi;
mod stored;

pub use self::address::{AddressBuilder, GepIndex};
pub use self::call::{Call, Callee, Continuation};
pub use self::function::{BuilderState, FunctionBuilder, Label};
pub use self::memory::MemoryAccess;
pub use self::metadata::EncodedLocation;
pub use self::module::ModuleBuilder;
