//! Keeps promoted variables visible in a debugger: a record that declares a variable to be stored in a slot becomes one
//! record for each value that the slot is given.

use mcc_ir::analysis::clear_map;
use mcc_ir::{DebugKind, DebugOperand, DebugRecord, DebugRecordId, DebugValue, Function, InsertPoint, Value};
use rustc_hash::FxHashMap;

use super::Slot;

#[derive(Clone, Copy, Debug)]
struct Declaration {
    record: DebugRecordId,
    /// Whether a record of a value has been derived from it.
    is_replaced: bool,
}

/// The declarations of the slots that are being promoted.
#[derive(Default, Debug)]
pub(super) struct DebugDeclarations {
    by_address: FxHashMap<Value, Option<Declaration>>,
}

impl DebugDeclarations {
    /// Finds the declaration of each slot that holds a whole variable. Only the first is followed, or the records could
    /// grow quadratically.
    pub fn collect(&mut self, function: &Function, slots: &[Slot]) {
        clear_map(&mut self.by_address);
        let debug = &function.debug;
        if !debug.has_records() {
            return;
        }
        self.by_address.extend(slots.iter().filter(|slot| slot.is_whole_object).map(|slot| (slot.address, None)));
        for (id, record) in debug.records().iter_enumerated() {
            if let (DebugKind::Declare, [DebugOperand::Local(address)]) =
                (record.kind, debug.get_operands(&record.value))
                && record.value.expression.is_empty()
                && let Some(declaration) = self.by_address.get_mut(address)
            {
                declaration.get_or_insert(Declaration { record: id, is_replaced: false });
            }
        }
    }

    /// Records that the slot at `address` holds `value` from the point that `find_point` returns.
    #[inline]
    pub fn record_value(
        &mut self,
        function: &mut Function,
        address: Value,
        value: Value,
        find_point: impl FnOnce(&Function) -> Option<InsertPoint>,
    ) {
        if self.by_address.is_empty() {
            return;
        }
        let (Some(Some(declaration)), Some(point)) = (self.by_address.get_mut(&address), find_point(function)) else {
            return;
        };
        declaration.is_replaced = true;
        let value =
            DebugValue { operands: function.debug.add_operands([DebugOperand::Local(value)]), ..DebugValue::default() };
        let record =
            DebugRecord { kind: DebugKind::Value, value, ..function.debug.records()[declaration.record].clone() };
        function.debug.insert_record(point, record);
    }

    /// Removes the declarations that have been replaced.
    pub fn remove_replaced(&self, function: &mut Function) {
        let mut replaced: Vec<_> =
            self.by_address.values().flatten().filter(|it| it.is_replaced).map(|it| it.record).collect();
        replaced.sort_unstable();
        for inst in (0..function.value_count()).map(Value::new).take_while(|_| !replaced.is_empty()) {
            function.debug.retain_records(inst, |record| replaced.binary_search(&record).is_err());
        }
    }
}
