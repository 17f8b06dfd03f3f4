//! A fast AArch64 code generator: LLVM IR in, ELF objects out.
//!
//! [`compile`] takes text or bitcode, and [`compile_module`] a module from an [`ir::ModuleBuilder`]. They keep no global
//! state, so any number of threads may call them at once.
//!
//! ```
//! use mcc_backend::{FileType, Options, compile};
//!
//! let source = b"define i32 @twice(i32 %x) {\n  %sum = add i32 %x, %x\n  ret i32 %sum\n}\n";
//! let mut options = Options::default();
//! options.cpu = Some("neoverse-v2".into());
//! assert!(compile(source, &options)?.bytes.starts_with(b"\x7fELF"));
//!
//! options.file_type = FileType::Assembly;
//! assert!(String::from_utf8(compile(source, &options)?.bytes)?.contains("twice:"));
//!
//! let error = compile(b"define i32 @f() {\n  ret i32 %missing\n}\n", &options).unwrap_err();
//! assert_eq!(error.location.as_ref().map(|place| place.line), Some(2));
//! eprint!("{}", error.render("broken.ll"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod command_line;
mod diagnostic;
mod driver;
mod dwarf;
#[doc(hidden)]
pub mod encode;
pub mod files;
#[doc(hidden)]
pub mod frame;
mod layout;
mod object;
mod options;
mod output;
mod peephole;
#[doc(hidden)]
pub mod regalloc;
mod stream;
mod support;
mod warning;

pub use diagnostic::{Diagnostic, Location, SourceLocation};
pub use driver::{compile, compile_and_leak, compile_module, is_supported_target, target_help};
pub use mcc_ir as ir;
pub use options::{CodeModel, DebugCompression, FileType, FloatAbi, FramePointer, OptLevel, Options, RelocationModel};
pub use output::{Output, SideFile};
pub use warning::{Severity, WarningFlag, WarningGroup};
