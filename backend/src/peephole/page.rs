//! `adrp x16, a; ldr q0, [x16, :lo12:a]; adrp x16, b; ldr q1, [x16, :lo12:b]` needs only the first `adrp`, once the
//! function's literals are kept together on one page.

use mcc_aarch64::mir::{Function, Inst, Reg, Symbol, SymbolId};
use mcc_aarch64::table::Op;

/// The bytes that one `adrp` covers.
const PAGE_BYTES: usize = 4096;

/// Whether a function's literals are enough to be worth a pool, and fit a page.
pub(super) fn can_pool(function: &Function) -> bool {
    let sizes = function.symbols.iter().filter_map(|symbol| match *symbol {
        Symbol::Literal { size, .. } => Some(usize::from(size)),
        _ => None,
    });
    let (count, bytes) = sizes.fold((0, 0), |(count, bytes), size| (count + 1, bytes + size));
    count > 2 && bytes <= PAGE_BYTES
}

/// Whether the scratch register holds the page of a literal already, when `inst` is about to put one there.
pub(super) fn is_repeated(function: &Function, window: &[Inst], inst: &Inst) -> bool {
    let takes_page = |inst: &Inst| {
        inst.op == Op::Adrp
            && inst.reg(0) == Reg::SCRATCH
            && matches!(function.symbols[SymbolId::from(inst.operands[1])], Symbol::Literal { .. })
    };
    takes_page(inst) && window.iter().rfind(|earlier| earlier.written().contains(Reg::SCRATCH)).is_some_and(takes_page)
}
