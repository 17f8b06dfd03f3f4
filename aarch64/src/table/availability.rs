//! Which instructions and system registers a subtarget has.

use super::{Arrangement, Op, system_register};
use crate::features::{Features, Subtarget};

impl Subtarget {
    /// Whether a row exists in an arrangement, and the processor can run it.
    #[inline]
    pub fn supports(&self, op: Op, arrangement: Arrangement) -> bool {
        op.allows(arrangement) && self.has(op.features(arrangement))
    }

    /// The features that it lacks for a row in an arrangement, as a phrase for an error, if it lacks any.
    pub fn lacks(&self, op: Op, arrangement: Arrangement) -> Option<String> {
        let missing = op.features(arrangement) - self.features;
        (!missing.is_empty()).then(|| missing.names().map(|name| format!("+{name}")).collect::<Vec<_>>().join(","))
    }

    /// The system register that holds the thread pointer, as the operand of `Op::ThreadPointer`.
    pub fn thread_register(&self) -> u32 {
        let choices = [
            (Features::TPIDR_EL3, "tpidr_el3"),
            (Features::TPIDR_EL2, "tpidr_el2"),
            (Features::TPIDR_EL1, "tpidr_el1"),
            (Features::TPIDRRO_EL0, "tpidrro_el0"),
        ];
        let name = choices.into_iter().find(|&(feature, _)| self.has(feature)).map_or("tpidr_el0", |(_, name)| name);
        system_register(name).expect("the table has every thread pointer register")
    }
}
