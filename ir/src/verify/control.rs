//! Terminators, their edges, and exception pads.

use super::{FunctionVerifier, VerifyResult, error_at, require};
use crate::{Block, Compound, Opcode, Result, Value};

impl FunctionVerifier<'_, '_> {
    pub(super) fn check_block(self, block: Block, cases: &mut Vec<Value>) -> Result<()> {
        let function = self.function;
        let terminator = function.terminator(block);
        self.check_terminator(block, terminator, cases).map_err(|rule| error_at(function, terminator, rule))
    }

    /// The operation that a block starts with.
    #[inline]
    fn opening(self, block: Block) -> Opcode {
        self.function.first_inst(block).map_or(Opcode::Removed, |first| self.function.op(first))
    }

    fn check_terminator(self, block: Block, terminator: Value, cases: &mut Vec<Value>) -> VerifyResult {
        use Opcode::*;
        let (function, node) = (self.function, &self.function[terminator]);
        let edges = function.successors(block);
        let operand_is = |op| function.op(function.operand(terminator, 0)) == op;
        let unwind_edges = match node.op {
            Invoke => 1,
            CatchSwitch => node.payload as usize,
            CleanupReturn => edges.len(),
            _ => 0,
        };
        for (index, &edge) in edges.iter().enumerate() {
            let opening = self.opening(function[edge].to);
            if index + unwind_edges >= edges.len() {
                let fits = matches!(opening, CleanupPad | CatchSwitch) || opening == LandingPad && node.op == Invoke;
                require(
                    fits,
                    "an unwind edge must lead to a block that starts with an exception pad of a fitting kind",
                )?;
            } else if node.op == CatchSwitch {
                let pad = function.first_inst(function[edge].to).filter(|_| opening == CatchPad);
                let is_own = pad.is_some_and(|pad| function.operand(pad, 0) == terminator);
                require(is_own, "each handler of a 'catchswitch' must start with a 'catchpad' within it")?;
            } else {
                require(!opening.is_pad(), "only an unwind edge may lead to an exception pad")?;
            }
        }
        match node.op {
            Switch => self.check_cases(terminator, cases),
            Resume => self.check_personality(),
            CatchSwitch => require(edges.len() > unwind_edges, "a 'catchswitch' must have a handler"),
            CatchReturn => require(operand_is(CatchPad), "'catchret' must name a 'catchpad'"),
            CleanupReturn => require(operand_is(CleanupPad), "'cleanupret' must name a 'cleanuppad'"),
            _ => Ok(()),
        }
    }

    fn check_cases(self, switch: Value, cases: &mut Vec<Value>) -> VerifyResult {
        let function = self.function;
        let (&value, listed) = function.operands(switch).split_first().ok_or("a 'switch' must have an operand")?;
        let is_number = |&case: &Value| {
            matches!(function.op(case), Opcode::Const | Opcode::WideConst) && function.ty(case) == function.ty(value)
        };
        require(listed.iter().all(is_number), "each case of a 'switch' must be a constant of its operand's type")?;
        cases.clear();
        cases.extend_from_slice(listed);
        // Narrow constants are one value if they are equal.
        let key = |&case: &Value| match function.op(case) {
            Opcode::WideConst => (Value::NONE, function.wide_bits(case)),
            _ => (case, &[][..]),
        };
        cases.sort_unstable_by_key(key);
        require(cases.windows(2).all(|pair| key(&pair[0]) != key(&pair[1])), "this 'switch' has a duplicate case")
    }

    fn check_personality(self) -> VerifyResult {
        require(
            self.module.header(self.function.personality_owner).personality.is_some(),
            "a function that handles exceptions needs a personality",
        )
    }

    pub(super) fn check_pad(self, pad: Value) -> VerifyResult {
        use Opcode::*;
        let (function, node) = (self.function, &self.function[pad]);
        self.check_personality()?;
        require(node.block != Block::ENTRY, "the entry block cannot be an exception pad")?;
        require(
            function.previous(pad).is_none(),
            match node.op {
                CatchSwitch => "a 'catchswitch' must be the only instruction of its block, apart from PHI nodes",
                _ => "an exception pad must be the first instruction of its block, after any PHI nodes",
            },
        )?;
        let operands = function.operands(pad);
        match node.op {
            LandingPad => {
                require(node.payload != 0 || !operands.is_empty(), "a 'landingpad' needs a clause or 'cleanup'")?;
                let is_valid = operands.iter().all(|&clause| self.is_clause(clause));
                require(is_valid, "a clause must be a constant pointer or an array of them")
            }
            CatchPad => require(function.op(operands[0]) == CatchSwitch, "a 'catchpad' must be within a 'catchswitch'"),
            _ => {
                let is_parent = matches!(function.op(operands[0]), Const | CatchPad | CleanupPad) && operands[0] != pad;
                require(is_parent, "the parent of an exception pad must be 'none' or another pad")
            }
        }
    }

    fn is_clause(self, clause: Value) -> bool {
        let ty = match self.module.types.compound(self.function.ty(clause)) {
            Some(&Compound::Array { element, .. }) => element,
            _ => self.function.ty(clause),
        };
        crate::typing::is_scalar_pointer(ty) && self.function.op(clause).is_constant()
    }
}
