//! The `"kcfi"` bundle, which names the type hash that the target of an indirect call must have.

use mcc_ir::{Build, Operation, Type, Value};

use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    /// Moves the type hash of `call`, if it has one, from its bundle to its call site.
    pub(super) fn with_kcfi_type(&mut self, call: Operation, operands: &[Value]) -> Operation {
        let Some(bundle) = self.find_bundle(call, operands, b"kcfi") else { return call };
        if let [hash] = bundle[..]
            && self.ty(hash) == Type::I32
            && let Some(hash) = self.function.as_bits(hash)
        {
            return self.update_call_site(call, |site| site.kcfi_type = Some(hash as u32));
        }
        self.refuse("the operand bundle \"kcfi\" requires one constant `i32`");
        call
    }
}
