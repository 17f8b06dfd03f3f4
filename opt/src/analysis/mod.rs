//! The analyses that passes share. Those of control flow are in [`mcc_ir::analysis`].

pub(crate) mod alias;
pub(crate) mod call_graph;
pub(crate) mod cost_model;
pub(crate) mod effects;
pub(crate) mod globals;
pub(crate) mod library;
pub(crate) mod memory_ssa;
pub(crate) mod scalar_evolution;
pub(crate) mod value_range;

/// Reads the module `text`, and calls `check` with the body of its first defined function and that body's analyses.
#[cfg(test)]
pub(crate) fn with_test_function(
    text: &str,
    check: impl FnOnce(&mcc_ir::Module<'_>, &mut mcc_ir::Function, &mcc_ir::analysis::Analyses),
) {
    let module = mcc_reader::read_module(text.as_bytes()).unwrap();
    let id = module.globals.position(|global| global.function().is_some() && global.definition.is_some()).unwrap();
    let (mut function, mut analyses) = (mcc_ir::Function::default(), mcc_ir::analysis::Analyses::default());
    module.create_body_reader().read(id, &mut function).unwrap();
    analyses.require_loops(&mut function);
    check(&module, &mut function, &analyses);
}

/// Returns the instructions of `function` that have the opcode `op`, in the order of the text.
#[cfg(test)]
pub(crate) fn find_instructions(function: &mcc_ir::Function, op: mcc_ir::Opcode) -> Vec<mcc_ir::Value> {
    function.blocks().flat_map(|block| function.insts(block)).filter(|&inst| function.op(inst) == op).collect()
}
