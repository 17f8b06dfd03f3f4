//! The check that the fuzz targets of both readers share.

use mcc_ir::analysis::Analyses;
use mcc_ir::{Function, Result, print, verify};

fn reprint(source: &[u8]) -> Result<()> {
    let module = mcc_reader::read_module(source)?;
    let (mut reader, mut verifier) = (module.create_body_reader(), verify::Verifier::default());
    let (mut function, mut analyses, mut bodies) = (Function::default(), Analyses::default(), Vec::new());
    for (id, global) in module.globals.iter_enumerated() {
        if global.function().is_some() && global.definition.is_some() {
            reader.read(id, &mut function)?;
            verifier.verify(&module, &function, &mut analyses)?;
            verifier.verify_thoroughly(&module, &function).expect("the reader links a function rightly");
            bodies.push(print::print_function(&module, &function));
        }
    }
    print::print_module(&module, bodies).map(drop)
}

/// Reads, verifies and prints `source`. Panics if an error is located outside it.
pub fn check_reader(source: &[u8]) {
    if let Err(error) = reprint(source) {
        assert!(error.position().0 as usize <= source.len());
    }
}
