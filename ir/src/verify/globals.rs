//! The rules for globals, which a module must obey to be finished.

use super::call::check_parameter;
use super::{VerifyResult, require};
use crate::{
    Compound, Constant, Error, FunctionHeader, Global, GlobalId, GlobalKind, Linkage, Module, Result, Type, Types,
    Visibility,
};

/// Checks one global by itself.
pub(crate) fn check_global(types: &Types, global: &Global<'_>) -> Result<()> {
    check(types, global).map_err(|rule| Error::new(global.position, rule))
}

fn check(types: &Types, global: &Global<'_>) -> VerifyResult {
    let (linkage, ty) = (global.linkage, global.value_type);
    if global.definition.is_some() {
        require(linkage != Linkage::ExternWeak, "a definition cannot have 'extern_weak' linkage")?;
    } else {
        require(
            matches!(linkage, Linkage::External | Linkage::ExternWeak),
            "a declaration must have external linkage",
        )?;
        require(global.comdat.is_none(), "a declaration cannot be in a comdat")?;
    }
    let is_visible = global.visibility == Visibility::Default;
    require(is_visible || !linkage.is_local(), "a symbol with local linkage must have default visibility")?;
    let is_variable = matches!(global.kind, GlobalKind::Variable { .. });
    let needs_variable = matches!(linkage, Linkage::Common | Linkage::Appending);
    require(is_variable || !needs_variable, "only a variable can have 'common' or 'appending' linkage")?;
    match &global.kind {
        GlobalKind::Function(header) => check_header(types, global, header),
        GlobalKind::Variable { constant } => {
            let layout = types.layout(ty);
            require(
                layout.is_some() || global.definition.is_none(),
                "this variable's type has no size, or one beyond 63 bits",
            )?;
            require(layout.is_none_or(|layout| !layout.scalable), "a global variable cannot have a scalable type")?;
            let is_array = matches!(types.compound(ty), Some(Compound::Array { .. }));
            require(is_array || linkage != Linkage::Appending, "only an array can have 'appending' linkage")?;
            let is_plain = !constant && global.comdat.is_none();
            require(is_plain || linkage != Linkage::Common, "a 'common' variable cannot be constant or in a comdat")
        }
        _ => {
            require(global.pointer_type.is_pointer() && !global.pointer_type.is_vector(), "an alias must be a pointer")
        }
    }
}

fn check_header(types: &Types, global: &Global<'_>, header: &FunctionHeader) -> VerifyResult {
    let is_function = matches!(types.compound(global.value_type), Some(Compound::Function(_)));
    require(is_function, "a function must have a function type")?;
    let param_types = header.params.iter().map(|param| &param.ty);
    require(param_types.eq(&types.signature(global.value_type).params), "the parameters must match the function type")?;
    header.params.iter().try_for_each(|param| check_parameter(types, param))?;
    if header.intrinsic.is_some() {
        return require(global.definition.is_none(), "an intrinsic cannot be defined");
    }
    let signature = types.signature(global.value_type);
    let is_special = |ty: &Type| matches!(*ty, Type::TOKEN | Type::METADATA);
    let has_special = signature.params.iter().any(is_special) || is_special(&signature.result);
    require(!has_special, "only an intrinsic can take or return a token or metadata")
}

/// Checks that each alias leads, through any others, to a definition.
pub(crate) fn check_aliases(module: &Module<'_>) -> Result<()> {
    // For each alias that a walk has passed, the alias where that walk started.
    let mut reached_from = rustc_hash::FxHashMap::<GlobalId, GlobalId>::default();
    for start in module.globals.indices() {
        let mut id = start;
        while matches!(module[id].kind, GlobalKind::Alias) {
            let fail = |message| Err(Error::new(module[id].position, message));
            match reached_from.insert(id, start) {
                Some(earlier) if earlier == start => return fail("this alias is part of a cycle"),
                Some(_) => break,
                None => {}
            }
            let Constant::Address(target, _) = module.read_initializer(id)? else { break };
            if module[target].definition.is_none() {
                return fail("an alias must point to a definition");
            }
            id = target;
        }
    }
    Ok(())
}
