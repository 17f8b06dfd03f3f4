//! Real builds through `mcc-launcher`.

mod build;
mod cargo;
mod clang;
mod diagnostics;
mod flags;
mod links;
mod optimizer;
mod recipes;
mod signals;
