//! Promotion of allocas to values, aggregates included.
//!
//! An alloca whose address is only used to load, store, copy and fill at constant offsets is cut wherever an access
//! starts or ends. First its copies, fills and aggregate accesses become scalar loads and stores along those cuts.
//! Then each partition gets a slot, and an access that spans several partitions is put together from them, or taken apart.
//! Promoting one alloca can free another whose address it held, so there are a few rounds.

mod bulk;
mod partitions;
mod uses;

use mcc_ir::{Function, Module};

use self::partitions::Partitions;
use self::uses::{Access, Uses};
use crate::Context;
use crate::utils::ssa_updater::Slots;

const MAX_ROUNDS: usize = 4;

#[derive(Default, Debug)]
pub(crate) struct Sroa {
    uses: Uses,
    partitions: Partitions,
}

impl Sroa {
    /// Promotes what it can, and says whether there was anything.
    pub(crate) fn run(&mut self, context: &mut Context<'_, '_>, slots: &mut Slots) -> bool {
        for round in 0..MAX_ROUNDS {
            if context.budgets.ssa_steps.is_exhausted() {
                break;
            }
            let (module, function) = (context.module, &mut *context.function);
            self.uses.collect(module, function, &context.analyses.order);
            let expanded = self.expand_bulk_accesses(module, function);
            if expanded {
                function.resolve_aliases();
                self.uses.collect(module, function, &context.analyses.order);
            }
            if !self.give_slots(module, function, slots) && !expanded {
                return round > 0;
            }
            slots.promote(context);
            let function = &mut *context.function;
            function.remove_dead_values();
            function.resolve_aliases();
        }
        true
    }

    fn expand_bulk_accesses(&mut self, module: &Module<'_>, function: &mut Function) -> bool {
        let mut changed = false;
        for (_, accesses) in self.uses.objects() {
            if accesses.iter().any(Access::is_bulk) && self.partitions.partition_alloca(module, accesses).is_some() {
                accesses.iter().for_each(|access| bulk::expand(module, function, access, &self.partitions));
                changed = true;
            }
        }
        changed
    }

    fn give_slots(&mut self, module: &Module<'_>, function: &mut Function, slots: &mut Slots) -> bool {
        let mut changed = false;
        for (object, accesses) in self.uses.objects() {
            if !accesses.iter().any(Access::is_bulk) && self.partitions.partition_alloca(module, accesses).is_some() {
                self.partitions.rewrite(function, object, accesses, slots);
                changed = true;
            }
        }
        changed
    }
}
