//! Calls of the target's intrinsics, for instructions that have no operation in the IR.

use mcc_ir::{Build, Builder, CallSite, FunctionFlags, Intrinsic, MemoryEffects, Module, Type, Value};
use smallvec::SmallVec;

/// Calls the pure intrinsic `llvm.aarch64.<name>`, whose full name ends in the vector types `overloads`.
pub fn call(
    builder: &mut Builder<'_>,
    module: &Module<'_>,
    name: &str,
    overloads: &[Type],
    result: Type,
    arguments: &[Value],
) -> Value {
    let name = overloads.iter().fold(format!("llvm.aarch64.{name}"), |name, ty| {
        let (scale, class) = (if ty.is_scalable() { "nx" } else { "" }, if ty.is_float() { 'f' } else { 'i' });
        format!("{name}.{scale}v{}{class}{}", ty.lanes(), ty.bits())
    });
    let params: SmallVec<Type, 4> = arguments.iter().map(|&argument| builder.ty(argument)).collect();
    let signature = module.types.function(result, &params);
    let callee = builder.function.global(Type::PTR, module.declare_function(&name, signature), 0);
    let site = CallSite {
        signature,
        intrinsic: Some(Intrinsic::AArch64),
        flags: FunctionFlags::NO_UNWIND | FunctionFlags::WILL_RETURN,
        memory: MemoryEffects::empty(),
        ..CallSite::default()
    };
    builder.call(site, result, callee, arguments)
}
