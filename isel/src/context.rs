//! What lowering one function depends on.

use mcc_aarch64::asm::Environment;
use mcc_aarch64::features::{Features, Subtarget};
use mcc_ir::{GlobalId, Linkage, Module};

/// What the code may assume about where it is loaded.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum RelocationModel {
    /// Anywhere, in an executable or a shared object.
    #[default]
    Pic,
    /// In an executable at a fixed address.
    Static,
}

/// How far from the code its data may be.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub enum CodeModel {
    /// Within the 4 GiB that `adrp` reaches.
    #[default]
    Small,
    /// Anywhere in the address space.
    Large,
}

/// What lowering one function depends on.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a, 'source> {
    /// The function's module.
    pub module: &'a Module<'source>,
    /// The processor that the function is for.
    pub subtarget: &'a Subtarget,
    /// What the inline assembly of the module shares.
    pub assembly: &'a Environment,
    /// Whether to spend time on better code.
    pub optimize: bool,
    /// What the code may assume about where it is loaded.
    pub relocation: RelocationModel,
    /// How far from the code its data may be.
    pub code_model: CodeModel,
    /// Whether thread-locals are reached through `__emutls_get_address`.
    pub emulates_tls: bool,
}

impl Context<'_, '_> {
    /// Whether the function may use these features.
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.subtarget.has(features)
    }

    /// Returns `true` if an address is built from four 16-bit immediates, and not relative to the code.
    #[inline]
    pub fn uses_absolute_addresses(&self) -> bool {
        self.code_model == CodeModel::Large && self.relocation == RelocationModel::Static
    }

    /// Returns `true` if the address of `global` is computed, and `false` if it is loaded from the GOT.
    #[inline]
    pub(crate) fn is_direct(&self, global: GlobalId) -> bool {
        let global = &self.module[global];
        // `adrp` reaches neither null nor distant data, and cannot set a tag.
        let is_distant = self.code_model == CodeModel::Large || self.has(Features::TAGGED_GLOBALS);
        let is_near = global.linkage != Linkage::ExternWeak && (!is_distant || global.function().is_some());
        global.dso_local && (is_near || self.uses_absolute_addresses())
    }
}
