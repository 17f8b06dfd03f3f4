//! Checks the legalizer's output, for `-verify-each`.

use mcc_ir::analysis::Analyses;
use mcc_ir::verify::Verifier;
use mcc_ir::{Error, Function, Module, Opcode, Result, Type, Value};

use crate::representation::is_legal;

/// Checks the links, use counts and dominance of a legalized function, and that every operand has a legal type.
pub fn verify(verifier: &mut Verifier, module: &Module<'_>, function: &Function) -> Result<()> {
    verifier.verify_structure(module, function)?;
    let mut analyses = Analyses::default();
    analyses.update_order(function);
    for &block in analyses.order.blocks() {
        for value in function.params(block).chain(function.insts(block)) {
            if let Some(ty) = find_illegal_type(function, value) {
                let message = format!("{:?} has the illegal type {ty:?}", function.op(value));
                return Err(Error::new(function.origin(value).position, message));
            }
        }
    }
    Ok(())
}

fn find_illegal_type(function: &Function, value: Value) -> Option<Type> {
    let is_register = |ty: Type| is_legal(ty) || [Type::METADATA, Type::TOKEN].contains(&ty);
    let result = function.ty(value);
    // An instruction with several results has an aggregate type.
    if !is_register(result) && result != Type::VOID && !result.is_compound() {
        return Some(result);
    }
    // A landing pad's filter clauses are constant arrays.
    let takes_aggregates = matches!(function.op(value), Opcode::ExtractValue | Opcode::LandingPad);
    let mut operand_types = function.operands(value).iter().map(|&operand| function.ty(operand));
    operand_types.find(|&ty| !(is_register(ty) || takes_aggregates && ty.is_compound()))
}
