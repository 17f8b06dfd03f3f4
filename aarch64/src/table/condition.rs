//! Conditions on the flags.

use mcc_ir::IntPredicate;

use super::Operand;

/// A condition on the flags.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs, reason = "named as in assembly")]
#[rustfmt::skip]
pub enum Cond {
    Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le, Al, Nv,
}

impl Cond {
    /// Every condition, in the order of their encodings.
    pub const ALL: [Cond; 16] = {
        use Cond::*;
        [Eq, Ne, Hs, Lo, Mi, Pl, Vs, Vc, Hi, Ls, Ge, Lt, Gt, Le, Al, Nv]
    };

    /// How assembly writes it.
    pub fn name(self) -> &'static str {
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"][self as usize]
    }

    /// The condition that holds when this one does not. `Al` and `Nv` both always hold.
    #[inline]
    pub fn invert(self) -> Cond {
        Self::ALL[self as usize ^ 1]
    }

    /// The condition for an integer comparison with its operands in the other order, if there is one.
    #[inline]
    pub fn swap(self) -> Option<Cond> {
        use Cond::*;
        Some(match self {
            Eq | Ne | Al | Nv => self,
            Hs => Ls,
            Ls => Hs,
            Lo => Hi,
            Hi => Lo,
            Ge => Le,
            Le => Ge,
            Lt => Gt,
            Gt => Lt,
            Mi | Pl | Vs | Vc => return None,
        })
    }

    /// Flags under which the condition holds, as a conditional comparison takes them.
    #[inline]
    pub fn satisfying_flags(self) -> u32 {
        match self {
            Cond::Mi | Cond::Lt => 0b1000,
            Cond::Eq | Cond::Le => 0b0100,
            Cond::Hs | Cond::Hi => 0b0010,
            Cond::Vs => 0b0001,
            _ => 0,
        }
    }
}

impl From<IntPredicate> for Cond {
    #[inline]
    fn from(predicate: IntPredicate) -> Cond {
        use Cond::*;
        [Eq, Ne, Hi, Hs, Lo, Ls, Gt, Ge, Lt, Le][predicate as usize]
    }
}

impl From<Cond> for Operand {
    #[inline]
    fn from(cond: Cond) -> Operand {
        Operand(cond as u32)
    }
}

impl From<Operand> for Cond {
    #[inline]
    fn from(operand: Operand) -> Cond {
        Cond::ALL[operand.0 as usize]
    }
}
