//! The AArch64 target of mcc: its features, its instruction table, machine IR and an assembler.
//!
//! Each module imports only from those before it here: `register`, `features`, `table`, `assembly`, `mir`, `asm`.

pub mod asm;
mod assembly;
pub mod features;
#[cfg(test)]
mod llvm_mc;
pub mod mir;
mod register;
pub mod table;
