//! The one way that passes make SSA form.
//!
//! A pass that needs a variable with several definitions asks [`Slots`] for a stack slot, and writes plain loads and
//! stores of it. The function is valid and means the same at every step. [`Slots::promote`] then turns all the slots
//! into values at once. A token cannot have a slot, so no pass can make a parameter of one.

mod debug;
mod frontiers;
mod promote;
mod updater;

use mcc_ir::{Align, Block, Build, Function, Type, Value};

use self::promote::Promoter;
pub(crate) use self::updater::{Copies, SsaUpdater, create_lcssa_param, translate};
use crate::Context;

/// An alloca that is only loaded and stored whole, as one type.
#[derive(Clone, Copy, Debug)]
struct Slot {
    address: Value,
    ty: Type,
    /// Whether it is an alloca of the source that one value replaces entirely.
    is_whole_object: bool,
}

/// The stack slots that are waiting to become values.
#[derive(Default, Debug)]
pub(crate) struct Slots {
    slots: Vec<Slot>,
    promoter: Promoter,
}

impl Slots {
    /// The address of a new slot, unless values of this type cannot be kept in one.
    pub(crate) fn create(&mut self, function: &mut Function, ty: Type) -> Option<Value> {
        if ty == Type::TOKEN {
            return None;
        }
        let place = function.insert_point_at_start(Block::ENTRY)?;
        let address = function.build(place, function.terminator(Block::ENTRY)).alloca(ty, Align::ONE);
        self.adopt(address, ty, false);
        Some(address)
    }

    /// Takes on an alloca whose only uses are plain loads and stores of `ty`, which cover all of it if `is_whole_object`.
    pub(crate) fn adopt(&mut self, address: Value, ty: Type, is_whole_object: bool) {
        self.slots.push(Slot { address, ty, is_whole_object });
    }

    /// Whether an address is that of a slot, given that all the slots were created and none adopted.
    pub(crate) fn is_new(&self, address: Value) -> bool {
        self.slots.binary_search_by_key(&address, |slot| slot.address).is_ok()
    }

    /// Turns the slots into values. Some of the new parameters may be dead.
    ///
    /// SSA form can be quadratically larger than the function. Slots that would take it past the budget of the
    /// pass stay in memory.
    pub(crate) fn promote(&mut self, context: &mut Context<'_, '_>) {
        let Context { function, analyses, budgets, .. } = context;
        if !self.slots.is_empty() {
            analyses.require_dominators(function);
            self.promoter.run(function, &analyses.dominators, &self.slots, &mut budgets.ssa_steps);
            self.slots.clear();
        }
    }
}
