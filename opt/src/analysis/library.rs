//! The functions of the C library whose meaning the optimizer relies on.

use mcc_ir::{
    AttributeKind, Function, FunctionFlags, GlobalId, Linkage, MemoryEffects, Module, ParamFlags, Type, Value,
};

const READS_ARGUMENTS: MemoryEffects = MemoryEffects::READ_ARGUMENTS;
const ARGUMENTS_ONLY: MemoryEffects = READS_ARGUMENTS.union(MemoryEffects::WRITE_ARGUMENTS);
const ARGUMENTS_AND_HEAP: MemoryEffects =
    ARGUMENTS_ONLY.union(MemoryEffects::READ_INACCESSIBLE).union(MemoryEffects::WRITE_INACCESSIBLE);

/// Returns `true` if `name`, used in the function `caller`, denotes the C library's function.
pub(crate) fn is_library_function_available(module: &Module<'_>, caller: GlobalId, name: &[u8]) -> bool {
    let disables_it = |key: &str| {
        key == "no-builtins" || key.strip_prefix("no-builtin-").is_some_and(|disabled| disabled.as_bytes() == name)
    };
    *module[caller].name != *name
        && module.find(name).is_none_or(|id| module[id].function().is_some() && !module[id].linkage.is_local())
        && !module.attributes(caller).strings.iter().any(|(key, _)| disables_it(key))
}

/// Returns the name of the external function that `call` calls with its declared type. It has its standard meaning only
/// if [`is_builtin_call`] also holds, which takes longer to check.
#[inline]
pub(crate) fn get_external_callee_name<'m>(
    module: &'m Module<'_>,
    function: &Function,
    call: Value,
) -> Option<&'m [u8]> {
    let (id, 0) = function.as_global(function.operand(call, 0))? else { return None };
    let callee = &module[id];
    let is_external = callee.definition.is_none() || callee.linkage == Linkage::AvailableExternally;
    (is_external && callee.value_type == function.call_site(call).signature).then_some(&*callee.name)
}

/// Returns `true` if `call` of the function `name` may be replaced by equivalent code.
pub(crate) fn is_builtin_call(module: &Module<'_>, function: &Function, call: Value, name: &[u8]) -> bool {
    let site = function.call_site(call);
    (!site.flags.contains(FunctionFlags::NO_BUILTIN) || module[site.attributes].get(AttributeKind::Builtin).is_some())
        && !site.flags.contains(FunctionFlags::STRICT_FP)
        && site.bundles.is_empty()
        && site.tail != mcc_ir::Tail::Required
        && is_library_function_available(module, function.id, name)
}

/// Returns the memory that a library function accesses, and a letter for each parameter: `r` for a pointer that is only
/// read, `w` for one that may be written, either in upper case if the result may derive from it, and `-` for a number.
fn get_effects(name: &[u8]) -> Option<(MemoryEffects, &'static [u8])> {
    Some(match name {
        b"strlen" => (READS_ARGUMENTS, b"r"),
        b"strnlen" => (READS_ARGUMENTS, b"r-"),
        b"strcmp" | b"strspn" | b"strcspn" => (READS_ARGUMENTS, b"rr"),
        b"strncmp" | b"memcmp" | b"bcmp" => (READS_ARGUMENTS, b"rr-"),
        b"strchr" | b"strrchr" => (READS_ARGUMENTS, b"R-"),
        b"memchr" | b"memrchr" => (READS_ARGUMENTS, b"R--"),
        b"strstr" | b"strpbrk" => (READS_ARGUMENTS, b"Rr"),
        b"strcpy" | b"stpcpy" | b"strcat" => (ARGUMENTS_ONLY, b"Wr"),
        b"strncpy" | b"strncat" | b"memcpy" | b"memmove" => (ARGUMENTS_ONLY, b"Wr-"),
        b"memset" => (ARGUMENTS_ONLY, b"W--"),
        b"free" => (ARGUMENTS_AND_HEAP, b"w"),
        _ => return None,
    })
}

/// Adds to the site of `call` what is known of its callee, if that is a library function.
pub(crate) fn annotate_library_call(module: &Module<'_>, function: &mut Function, call: Value) -> Option<()> {
    let name = get_external_callee_name(module, function, call)?;
    let (memory, letters) = get_effects(name).filter(|_| is_builtin_call(module, function, call, name))?;
    let (site, arguments) = function.call_site_and_arguments_mut(call);
    if !arguments.iter().map(|argument| argument.ty == Type::PTR).eq(letters.iter().map(|&letter| letter != b'-')) {
        return None;
    }
    site.memory &= memory;
    site.flags |= FunctionFlags::NO_UNWIND | FunctionFlags::WILL_RETURN;
    for (argument, letter) in arguments.iter_mut().zip(letters) {
        argument.attributes.flags |= match letter {
            b'r' => ParamFlags::NO_CAPTURE | ParamFlags::NO_WRITE,
            b'R' => ParamFlags::NO_WRITE,
            b'w' => ParamFlags::NO_CAPTURE,
            _ => ParamFlags::empty(),
        };
    }
    Some(())
}
