//! Emulated thread-local storage: the address of `x` is `__emutls_get_address(&__emutls_v.x)`.

use mcc_ir::{Block, Build, Global, GlobalId, GlobalKind, Linkage, Module, Opcode, Type, Value};

use crate::legalize::Lowering;

/// Returns the control variable of the thread-local `id`: its size, its alignment, a word for the runtime, and the
/// address of its initial value.
pub fn declare_emulated_tls_control(module: &Module<'_>, id: GlobalId) -> GlobalId {
    let original = &module[id];
    let name = original.name.strip_prefix(b"\x01").unwrap_or(&original.name);
    let ty = module.types.structure(&[Type::I64, Type::I64, Type::PTR, Type::PTR]);
    let kind = match original.kind {
        GlobalKind::Alias => GlobalKind::Alias,
        _ => GlobalKind::Variable { constant: false },
    };
    module.declare(&[b"__emutls_v.", name].concat(), |name| Global {
        linkage: match original.linkage {
            // A control variable is never zero, which a common symbol is.
            Linkage::Common => Linkage::Weak,
            Linkage::Private => Linkage::Internal,
            linkage => linkage,
        },
        visibility: original.visibility,
        dso_local: original.dso_local,
        comdat: original.comdat,
        definition: original.definition,
        position: original.position,
        ..Global::declaration(name, kind, ty)
    })
}

impl Lowering<'_, '_> {
    /// Replaces each operand in `blocks` that is the address of a thread-local by a call.
    pub(in crate::legalize) fn emulate_thread_locals(&mut self, blocks: &[Block]) {
        for &block in blocks {
            let users: Vec<Value> = self.function.params(block).chain(self.function.insts(block)).collect();
            for user in users {
                (0..self.function.operands(user).len()).for_each(|index| self.emulate_operand(user, index));
            }
        }
    }

    fn emulate_operand(&mut self, user: Value, index: usize) {
        let (module, function) = (self.context.module, &*self.function);
        let operand = function.operand(user, index);
        let Some((global, offset)) = function.as_global(operand) else { return };
        if module[global].thread_local.is_none() || function.op(user).is_pad() {
            return;
        }
        self.start_before(match function.op(user) {
            Opcode::Param => function.terminator(function[function.predecessors(function[user].block)[index]].from),
            _ => user,
        });
        let control = self.function.global(Type::PTR, declare_emulated_tls_control(module, global), 0);
        let base = self.call_runtime("__emutls_get_address", self.ty(operand), &[control]);
        let address = self.offset(base, offset);
        self.function.set_operand(user, index, address);
    }
}
