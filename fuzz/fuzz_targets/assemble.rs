//! No text makes the assembler panic or hang, and all that it makes of inline assembly can be encoded and printed.

#![no_main]

use mcc_aarch64::asm::{Environment, InlineAssembler};
use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::table::is_encodable;
use mcc_ir::GlobalId;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    let subtarget = Subtarget { features: Features::all(), ..Subtarget::default() };
    let mut environment = Environment::default();
    _ = environment.assemble_module(text, &subtarget);

    let mut body = Vec::new();
    _ = InlineAssembler::default().assemble(text, GlobalId::new(0), &subtarget, &environment, &mut body);
    for inst in body.iter().take(100) {
        assert!(is_encodable(inst) && !inst.to_string().is_empty());
    }
});
