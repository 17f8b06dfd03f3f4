//! The address-significance table, which tells `--icf=safe` the symbols whose sections it must not merge.

use mcc_ir::{Global, GlobalFlags, GlobalId};
use mcc_opt::ipo::OptimizedModule;

use super::Builder;
use super::model::{Binding, Place, SymbolId};

/// Returns `true` if the program may compare the address of `global` with another.
fn is_address_significant(global: &Global<'_>) -> bool {
    !global.unnamed_addr
        && !global.flags.contains(GlobalFlags::LOCAL_UNNAMED_ADDR)
        && global.thread_local.is_none()
        && !global.name.starts_with(b"llvm.")
}

impl Builder<'_> {
    /// Fills in the table, if the options ask for one. It lists every symbol that the IR does not exempt, which
    /// includes those of assembly. A module that has been `optimized` also exempts the functions that it only calls.
    pub(super) fn list_significant_symbols(&mut self, optimized: Option<&OptimizedModule>) {
        if !self.options.addrsig {
            return;
        }
        let (symbols, is_referenced) = (&self.object.symbols, self.object.referenced_symbols());
        let is_significant = |&id: &SymbolId| {
            let is_only_called = || optimized.is_some_and(|it| !it.is_address_taken(GlobalId::new(id.index())));
            let exists = matches!(symbols[id].place, Place::At(..)) || is_referenced[id];
            exists
                && match self.module.globals.raw.get(id.index()) {
                    Some(global) => {
                        is_address_significant(global) && !(global.function().is_some() && is_only_called())
                    }
                    None => symbols[id].binding != Binding::Temporary,
                }
        };
        self.object.significant_symbols = Some(symbols.indices().filter(is_significant).collect());
    }
}
