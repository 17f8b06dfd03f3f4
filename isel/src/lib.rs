//! Lowers IR to AArch64 machine IR: the ABI, legalization and instruction selection.

mod abi;
mod constraint;
mod context;
pub mod legalize;
mod patterns;
mod representation;
pub mod select;

pub use abi::has_variant_convention;
pub use context::{CodeModel, Context, RelocationModel};
pub use legalize::call::declare_emulated_tls_control;
