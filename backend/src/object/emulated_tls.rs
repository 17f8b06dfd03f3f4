//! The variables that define an emulated thread-local `x`: its control variable `__emutls_v.x`, and its initial value
//! `__emutls_t.x` unless that is zero.

use mcc_ir::{Constant, Global, GlobalId, GlobalKind, Linkage, Module, Result};
use mcc_isel::declare_emulated_tls_control;

use super::Builder;
use super::data::is_zero;
use super::symbols::unescaped;
use super::variables::alignment;

/// Declares the control variables in source order, so that their ids do not depend on the threads that use them.
pub fn declare_controls(module: &Module<'_>) {
    for id in module.globals.indices().filter(|&id| module[id].thread_local.is_some()) {
        declare_emulated_tls_control(module, id);
    }
}

impl Builder<'_> {
    /// Defines the thread-local variable or alias `id`, whose initializer or aliasee is `value`.
    pub(super) fn define_emulated_thread_local(&mut self, id: GlobalId, value: &Constant) -> Result<()> {
        let (module, global) = (self.module, &self.module[id]);
        let control = declare_emulated_tls_control(module, id);
        if module.globals.get(control).is_some() {
            return Err(self.error(control, "has the name of an emulated thread-local's control variable"));
        }
        if matches!(global.kind, GlobalKind::Alias) {
            let &Constant::Address(aliasee, 0) = value else {
                return Err(self.error(id, "stands for a part of an emulated thread-local, which is not supported"));
            };
            return self.define_alias(control, &Constant::Address(declare_emulated_tls_control(module, aliasee), 0));
        }
        let layout = self.layout(id, global.value_type)?;
        let align = alignment(global, layout);
        let initial_value = if is_zero(value) {
            Constant::Zero
        } else {
            let template = module.declare(&[b"__emutls_t.", unescaped(&global.name)].concat(), |name| Global {
                linkage: Linkage::Internal,
                align: Some(align),
                comdat: global.comdat,
                position: global.position,
                ..Global::declaration(name, GlobalKind::Variable { constant: true }, global.value_type)
            });
            if module.globals.get(template).is_some() {
                return Err(self.error(template, "has the name of an emulated thread-local's initial value"));
            }
            self.define_variable(template, value)?;
            Constant::Address(template, 0)
        };
        if self.retained.contains(&id) {
            self.retained.insert(control);
        }
        let fields = [Constant::Bits(layout.size), Constant::Bits(align.bytes()), Constant::Zero, initial_value];
        self.define_variable(control, &Constant::Aggregate(fields.into()))
    }
}
