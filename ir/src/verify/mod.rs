//! Checks that a function obeys the rules of the language, so that later phases can rely on them.
//!
//! It runs on all input, in two passes over the instructions. It applies up to legalization,
//! whose operations follow other rules.

mod call;
mod control;
mod dominance;
mod globals;
mod structure;
mod types;

pub(crate) use dominance::DominanceCheck;
pub(crate) use globals::{check_aliases, check_global};

use crate::analysis::Analyses;
use crate::{Error, Function, Module, Opcode, Result, Value, limits};

/// Checks functions. One value is reused for function after function.
#[derive(Debug, Default)]
pub struct Verifier {
    dominance: DominanceCheck,
    /// The cases of the switch at hand.
    cases: Vec<Value>,
}

/// A function under test.
#[derive(Clone, Copy)]
struct FunctionVerifier<'f, 'a> {
    module: &'f Module<'a>,
    function: &'f Function,
}

/// The rule that an instruction breaks, if any.
type VerifyResult = Result<(), &'static str>;

#[inline]
fn require(holds: bool, rule: &'static str) -> VerifyResult {
    if holds { Ok(()) } else { Err(rule) }
}

#[cold]
fn error_at(function: &Function, value: Value, message: impl Into<String>) -> Error {
    Error::new(function.origin(value).position, message)
}

impl Verifier {
    /// Checks a settled function: types, calls, exception pads and dominance.
    pub fn verify(&mut self, module: &Module<'_>, function: &Function, analyses: &mut Analyses) -> Result<()> {
        let subject = FunctionVerifier { module, function };
        for block in function.blocks() {
            for param in function.params(block) {
                subject.check_value(param)?;
            }
            for inst in function.insts(block) {
                subject.check_value(inst)?;
            }
            subject.check_block(block, &mut self.cases)?;
        }
        self.dominance.run(function, analyses)
    }

    /// As [`Verifier::verify`], after checking what only a faulty pass can break: links, edges and use counts.
    pub fn verify_thoroughly(&mut self, module: &Module<'_>, function: &Function) -> Result<()> {
        structure::check(function).map_err(|message| Error::new(module[function.id].position, message))?;
        self.verify(module, function, &mut Analyses::default())
    }

    /// Checks the rules that still hold after legalization: links, edges, use counts and dominance.
    pub fn verify_structure(&mut self, module: &Module<'_>, function: &Function) -> Result<()> {
        structure::check(function).map_err(|message| Error::new(module[function.id].position, message))?;
        self.dominance.run(function, &mut Analyses::default())
    }
}

impl FunctionVerifier<'_, '_> {
    #[inline(always)]
    fn check_value(self, value: Value) -> Result<()> {
        let FunctionVerifier { module, function } = self;
        let node = &function[value];
        if !self.has_valid_types(value) {
            return Err(self.type_error(value));
        }
        if node.op.is_call() {
            self.check_call(value).map_err(|rule| error_at(function, value, rule))?;
        } else if node.op.is_pad() {
            self.check_pad(value).map_err(|rule| error_at(function, value, rule))?;
        }
        // The operands of the commonest operations need no look: they are no larger than the result.
        let is_too_large = |&value: &Value| {
            let ty = function.ty(value);
            ty.is_compound() && module.types.leaf_count(ty) > limits::AGGREGATE_LEAVES
        };
        let may_take_aggregate = !node.op.is_lanewise() && node.op != Opcode::Load;
        if is_too_large(&value) || may_take_aggregate && function.operands(value).iter().any(is_too_large) {
            let message = format!("an aggregate value may have at most {} members", limits::AGGREGATE_LEAVES);
            return Err(error_at(function, value, message));
        }
        Ok(())
    }

    #[cold]
    fn type_error(self, value: Value) -> Error {
        let FunctionVerifier { module, function } = self;
        let (op, show) = (function.op(value), |value| format!("'{}'", module.types.display(function.ty(value))));
        let operands: Vec<String> = function.operands(value).iter().take(4).map(|&operand| show(operand)).collect();
        let operands = if operands.is_empty() { "no operand".to_owned() } else { operands.join(", ") };
        let name = if op.spelling().is_empty() { format!("{op:?}") } else { op.spelling().to_owned() };
        let message = match op {
            Opcode::Return => {
                let result = module.types.display(module.types.signature(module[function.id].value_type).result);
                format!("this function must return type '{result}', but 'ret' has {operands}")
            }
            _ => format!("invalid types or arguments for '{name}': it takes {operands} and gives {}", show(value)),
        };
        error_at(function, value, message)
    }
}
