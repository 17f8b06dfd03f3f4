//! The last stage: the definitions that are still referenced after inlining.

use std::sync::{Arc, Mutex, PoisonError};

use mcc_ir::{Constant, Function, GlobalId, Linkage, Module};
use oxc_index::IndexVec;

use super::references::{LiveSet, References, UseKind};
use crate::analysis::globals::GlobalFacts;

/// A definition after the second stage.
#[derive(Debug)]
pub(super) enum FinalDefinition {
    Function(Box<Function>),
    Value(Constant),
}

/// The definitions of an optimized module, each of which can be taken once.
#[derive(Debug)]
pub struct OptimizedModule {
    is_live: IndexVec<GlobalId, bool>,
    /// Whether a live definition uses each global other than by calling it.
    is_address_taken: IndexVec<GlobalId, bool>,
    definitions: IndexVec<GlobalId, Mutex<Option<FinalDefinition>>>,
    pub(crate) globals: Arc<GlobalFacts>,
}

impl OptimizedModule {
    /// Keeps those of `definitions` that the roots of `module` reach.
    pub(super) fn new(
        module: &Module<'_>,
        definitions: IndexVec<GlobalId, Option<(FinalDefinition, References)>>,
        globals: Arc<GlobalFacts>,
    ) -> OptimizedModule {
        let mut live = LiveSet::with_roots(module);
        let mut is_address_taken = oxc_index::index_vec![false; module.globals.len()];
        while let Some(id) = live.worklist.pop() {
            let is_emitted = module[id].linkage != Linkage::AvailableExternally;
            live.is_live[id] = is_emitted;
            let (_, references) = definitions[id].as_ref().expect("what is live now was live when it was read");
            references.list_targets(module).filter(|_| is_emitted).for_each(|target| live.insert(module, target));
            for &(target, kind) in &references.uses {
                if let Some(is_taken) = is_address_taken.get_mut(target) {
                    *is_taken |= kind != UseKind::Call;
                }
            }
        }
        let keep =
            |(definition, &is_live): (Option<(_, _)>, &bool)| Mutex::new(definition.filter(|_| is_live).map(|it| it.0));
        let definitions = definitions.into_iter().zip(&live.is_live).map(keep).collect();
        OptimizedModule { is_live: live.is_live, is_address_taken, definitions, globals }
    }

    /// Returns `true` if the definition `id` is part of the output.
    pub fn is_live(&self, id: GlobalId) -> bool {
        self.is_live[id]
    }

    /// Returns `true` if the output uses `id` other than by calling it.
    pub fn is_address_taken(&self, id: GlobalId) -> bool {
        self.is_address_taken.get(id).is_none_or(|&is_taken| is_taken)
    }

    fn take(&self, id: GlobalId) -> Option<FinalDefinition> {
        self.definitions[id].lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    /// Moves the body of the live function `id` into `function`.
    pub(crate) fn take_body(&self, id: GlobalId, function: &mut Function) {
        let Some(FinalDefinition::Function(mut body)) = self.take(id) else { panic!("a live function has a body") };
        function.swap_with(&mut body);
    }

    /// Returns the initializer, aliasee or resolver of the live global `id`.
    pub fn take_value(&self, id: GlobalId) -> Constant {
        let Some(FinalDefinition::Value(value)) = self.take(id) else { panic!("a live variable has a value") };
        value
    }
}
