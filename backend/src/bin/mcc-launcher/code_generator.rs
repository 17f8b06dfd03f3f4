//! Calls mcc's library.

use std::sync::atomic::{AtomicBool, Ordering};

use mcc_backend::{Diagnostic, Options, Output};

/// Compiles `ir`. Most processes compile one module and exit, so the first call tunes the heap for its input and does
/// not free the module.
pub fn compile(ir: &[u8], options: &Options) -> Result<Output, Diagnostic> {
    static HAS_COMPILED: AtomicBool = AtomicBool::new(false);
    if HAS_COMPILED.swap(true, Ordering::Relaxed) {
        return mcc_backend::compile(ir, options);
    }
    mcc_backend::compile_and_leak(ir, options, crate::heap::prepare(ir))
}
