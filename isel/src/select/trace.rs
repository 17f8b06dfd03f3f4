//! What has become of the IR in the function selected last, for debug information.

use mcc_aarch64::mir::{Reg, Slot, VirtualReg};
use mcc_ir::{Block, Function, Value};

use super::Selector;
use super::call::NextRegisters;

impl Selector {
    /// The register that holds a value, if any code needs the value.
    pub fn register_of(&self, value: Value) -> Option<VirtualReg> {
        let facts = &self.state.facts;
        facts[facts[value].same_as.some().unwrap_or(value)].reg.as_virtual()
    }

    /// The slot that a value is the address of, if any code needs the slot.
    pub fn slot_of(&self, value: Value) -> Option<Slot> {
        self.state.facts[value].slot
    }

    /// The register that each parameter of the entry block arrives in.
    pub fn incoming_registers(function: &Function) -> impl Iterator<Item = (Value, Reg)> {
        let mut next = NextRegisters::default();
        function.params(Block::ENTRY).map(move |param| (param, next.take(function.ty(param))))
    }
}
