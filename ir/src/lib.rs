//! mcc's intermediate representation, which has the semantics of LLVM IR.
//!
//! A [`Module`] holds what functions share, and a [`Function`] holds one body. [`ModuleBuilder`] and [`FunctionBuilder`]
//! create them, for the readers of text and bitcode and for any other front end.

pub mod analysis;
mod attributes;
mod builder;
mod builtin;
mod constant;
mod diagnostic;
mod fold;
mod function;
mod ids;
mod integer;
mod intrinsic;
mod keywords;
pub mod limits;
pub mod metadata;
mod module;
mod opcode;
mod payload;
pub mod print;
pub mod syntax;
mod tables;
mod types;
mod typing;
pub mod verify;

pub use attributes::*;
pub use builder::*;
pub use builtin::Builtin;
pub use constant::{AggregateBuilder, Constant};
pub use diagnostic::*;
pub use function::*;
pub use ids::*;
pub use integer::{compare_ints, low_mask, sign_extend};
pub use intrinsic::*;
pub use module::*;
pub use opcode::*;
pub use payload::*;
pub use types::*;
