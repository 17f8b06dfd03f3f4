//! Reading, optimising and printing, with the verifier after every pass.

use mcc_ir::analysis::Analyses;
use mcc_ir::verify::Verifier;
use mcc_ir::{Function, Module};
use mcc_opt::{FunctionJob, Optimizer, Pipeline, Target};

/// The functions that a module defines.
pub fn bodies(module: &Module<'_>) -> Vec<Function> {
    let defined = module
        .globals
        .iter_enumerated()
        .filter(|(_, global)| global.function().is_some() && global.definition.is_some());
    let read = |(id, _)| {
        let mut function = Function::default();
        module.create_body_reader().read(id, &mut function).unwrap();
        Verifier::default().verify(module, &function, &mut Analyses::default()).unwrap();
        function
    };
    defined.map(read).collect()
}

pub fn optimize(
    optimizer: &mut Optimizer<'_>,
    module: &Module<'_>,
    function: &mut Function,
    pipeline: &Pipeline,
) -> Result<(), String> {
    let mut guilty = None;
    let target = Target { neon: true, ..Target::default() };
    let after_pass = &mut |pass, function: &Function| {
        guilty = Some(pass);
        Verifier::default().verify_thoroughly(module, function)
    };
    let result =
        optimizer.run(FunctionJob { function, analyses: &mut Analyses::default(), target, after_pass }, pipeline);
    result.map_err(|error| format!("after {guilty:?}: {error}"))
}

pub fn print(module: &Module<'_>, function: &Function) -> String {
    mcc_ir::print::print_function(module, function).to_text()
}
