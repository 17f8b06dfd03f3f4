//! The reader, the verifier and the printer together. `runtime-tests/tests/printing` checks the output against LLVM.

mod layout;
mod metadata;
mod refusals;

use mcc_ir::{Function, Module, Result, print, verify};
use mcc_reader::read_module;

/// Reads and verifies each function.
fn functions(module: &Module<'_>) -> Result<Vec<Function>> {
    let (mut reader, mut verifier) = (module.create_body_reader(), verify::Verifier::default());
    let defined = module.globals.iter_enumerated().filter(|(_, it)| it.function().is_some() && it.definition.is_some());
    let read = |(id, _)| {
        let mut function = Function::default();
        reader.read(id, &mut function)?;
        verifier.verify(module, &function, &mut mcc_ir::analysis::Analyses::default())?;
        verifier.verify_thoroughly(module, &function).expect("the reader links a function rightly");
        Ok(function)
    };
    defined.map(read).collect()
}

fn reprint(source: &[u8]) -> Result<String> {
    let module = read_module(source)?;
    let bodies: Vec<_> = functions(&module)?.iter().map(|function| print::print_function(&module, function)).collect();
    let text = print::print_module(&module, bodies)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}
