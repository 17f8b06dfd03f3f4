//! Machine IR: AArch64 instructions over virtual registers, in SSA form with block parameters.
//!
//! What selection guarantees to the phases after it:
//!
//! - Every virtual register has one definition, which dominates its uses. A tied operand is two operands, the result
//!   and the input, and the allocator gives them one register.
//! - Physical registers live within one block only: from the block's [`BlockData::live_in`] or a definition, to a
//!   `Copy` or an instruction with [`FixedRegs`]. ABI constraints are thus ordinary copies.
//! - Blocks are all reachable and in reverse post-order, with each loop's blocks together. Block 0 is the entry.
//! - A block ends in exactly one terminator, whose targets are the block's edges.
//! - The condition flags never live from one block to another. Nothing that the allocator inserts may change them.
//! - Any edge can be split, except those out of `IndirectJump`, whose targets have no other predecessor.
//! - [`Reg::SCRATCH`] is never allocated: late phases use it within one expansion.

mod function;
mod print;

pub use function::*;

pub use crate::register::*;
pub use crate::table::{Inst, InstFlags, MAX_OPERANDS, Operand, SymbolId};
