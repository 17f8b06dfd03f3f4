//! A function's source locations and debug records.
//!
//! Records are not instructions: they use no value and are in no instruction list, so passes need not know of them and
//! they cannot change the code. Each is anchored to the instruction that it precedes. When that instruction is removed or
//! moved, its records stay at their program point, before its successor; an instruction that is inserted there follows
//! them.

use std::ops::Range;

use oxc_index::IndexVec;

use super::{Block, Function, InsertPoint, Operation, Origin, Value};
use crate::{Constant, MetadataId, Type};

/// A source location within one function: an index into [`DebugInfo::locations`], or none.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct DebugLoc(u32);

impl DebugLoc {
    /// No location.
    pub const NONE: DebugLoc = DebugLoc(u32::MAX);

    /// Returns its index, which is past all locations for [`DebugLoc::NONE`].
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl Default for DebugLoc {
    fn default() -> DebugLoc {
        DebugLoc::NONE
    }
}

/// The contents of a `DILocation`. Equal ones may have several [`DebugLoc`]s, so compare these and not those.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct SourceLocation {
    /// The line, from 1; 0 for code that belongs to no line.
    pub line: u32,
    /// The column, from 1; 0 if it is unknown.
    pub column: u32,
    /// The innermost `DISubprogram` or lexical block.
    pub scope: MetadataId,
    /// The call that the scope is inlined at. Each inlined copy has its own, which precedes this in the table.
    pub inlined_at: DebugLoc,
}

/// What a debug record states.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum DebugKind {
    /// From here on the variable has this value.
    Value,
    /// The variable is stored at this address.
    Declare,
    /// The variable has this value throughout its lifetime.
    DeclareValue,
    /// As `Value`, for a variable that is also stored in memory.
    Assign,
    /// A source label is here.
    Label,
}

/// An operand of a debug record. It does not count as a use.
#[derive(Clone, PartialEq, Debug)]
pub enum DebugOperand {
    /// A value, which may since have been replaced or removed; see [`Function::find_replacement`].
    Local(Value),
    /// A constant.
    Constant(Type, Constant),
}

/// A `DIExpression` with its operands.
#[derive(Clone, Default, Debug)]
pub struct DebugValue {
    /// Its entries of [`DebugInfo::operands`]: none if the value is unknown.
    pub operands: Range<u32>,
    /// Whether the operands are a `DIArgList`.
    pub is_list: bool,
    /// Its entries of [`DebugInfo::expression_words`].
    pub expression: Range<u32>,
}

/// A `#dbg_` record, or a call to one of the intrinsics that preceded them.
#[derive(Clone, Debug)]
pub struct DebugRecord {
    /// What it states.
    pub kind: DebugKind,
    /// The variable or label.
    pub variable: MetadataId,
    /// Its source location.
    pub location: DebugLoc,
    /// The variable's value or address; empty for a label.
    pub value: DebugValue,
    /// For an `Assign`, the `DIAssignID` of its store and the variable's address.
    pub storage: Option<(MetadataId, DebugValue)>,
}

oxc_index::define_index_type! {
    /// A debug record of a function.
    pub struct DebugRecordId = u32;
}

const NO_RECORD: DebugRecordId = DebugRecordId::from_raw_unchecked(u32::MAX);

/// A singly linked list of records.
#[derive(Clone, Copy, Debug)]
pub(super) struct RecordList {
    first: DebugRecordId,
    last: DebugRecordId,
}

impl RecordList {
    const EMPTY: RecordList = RecordList { first: NO_RECORD, last: NO_RECORD };
}

/// A function's debug information; empty without `-g`.
#[derive(Clone, Default, Debug)]
pub struct DebugInfo {
    locations: Vec<SourceLocation>,
    /// The operands of all records.
    pub operands: Vec<DebugOperand>,
    /// The operations and arguments of all their expressions.
    pub expression_words: Vec<u64>,
    records: IndexVec<DebugRecordId, DebugRecord>,
    next_records: IndexVec<DebugRecordId, DebugRecordId>,
    /// The records before each instruction. This and the next table grow on demand.
    before_inst: Vec<RecordList>,
    /// The records at the end of each block that has no terminator.
    at_block_end: Vec<RecordList>,
}

impl DebugInfo {
    pub(super) fn clear(&mut self) {
        self.locations.clear();
        self.operands.clear();
        self.expression_words.clear();
        self.records.clear();
        self.next_records.clear();
        self.before_inst.clear();
        self.at_block_end.clear();
    }

    /// Returns the table that a [`DebugLoc`] indexes.
    #[inline]
    pub fn locations(&self) -> &[SourceLocation] {
        &self.locations
    }

    /// Returns the contents of a location, unless it is [`DebugLoc::NONE`].
    #[inline]
    pub fn get_location(&self, location: DebugLoc) -> Option<&SourceLocation> {
        self.locations.get(location.index())
    }

    /// Adds a location. An `inlined_at` that is not in the table is dropped, so the chain of calls has no cycle.
    #[inline]
    pub fn add_location(&mut self, mut location: SourceLocation) -> DebugLoc {
        if location.inlined_at.index() >= self.locations.len() {
            location.inlined_at = DebugLoc::NONE;
        }
        self.locations.push(location);
        DebugLoc(self.locations.len() as u32 - 1)
    }

    /// Returns every record ever added, including those that have been removed or are in deleted blocks.
    #[inline]
    pub fn records(&self) -> &IndexVec<DebugRecordId, DebugRecord> {
        &self.records
    }

    /// Returns `true` if the function has ever had a record.
    #[inline]
    pub fn has_records(&self) -> bool {
        !self.records.is_empty()
    }

    /// Returns the operands of a value.
    #[inline]
    pub fn get_operands(&self, value: &DebugValue) -> &[DebugOperand] {
        &self.operands[value.operands.start as usize..value.operands.end as usize]
    }

    /// Returns the operations and arguments of a value's expression.
    #[inline]
    pub fn get_expression(&self, value: &DebugValue) -> &[u64] {
        &self.expression_words[value.expression.start as usize..value.expression.end as usize]
    }

    /// Stores operands, and returns the range for [`DebugValue::operands`].
    pub fn add_operands(&mut self, operands: impl IntoIterator<Item = DebugOperand>) -> Range<u32> {
        let start = self.operands.len() as u32;
        self.operands.extend(operands);
        start..self.operands.len() as u32
    }

    /// Stores an expression, and returns the range for [`DebugValue::expression`].
    pub fn add_expression(&mut self, words: impl IntoIterator<Item = u64>) -> Range<u32> {
        let start = self.expression_words.len() as u32;
        self.expression_words.extend(words);
        start..self.expression_words.len() as u32
    }

    /// Returns the records that precede an instruction, in order.
    #[inline]
    pub fn records_before(&self, inst: Value) -> impl Iterator<Item = DebugRecordId> {
        let exists = |&id: &DebugRecordId| id != NO_RECORD;
        let first = self.before_inst.get(inst.index()).map(|list| list.first).filter(exists);
        std::iter::successors(first, move |&id| Some(self.next_records[id]).filter(exists))
    }

    /// Adds a record at `point`, after those that are there.
    pub fn insert_record(&mut self, point: InsertPoint, record: DebugRecord) {
        let id = self.records.push(record);
        self.next_records.push(NO_RECORD);
        self.append_records(point, RecordList { first: id, last: id });
    }

    /// Removes the records before `inst` that `keep` rejects.
    pub fn retain_records(&mut self, inst: Value, mut keep: impl FnMut(DebugRecordId) -> bool) {
        let point = InsertPoint { block: Block::NONE, before: inst };
        let mut id = self.take_records(point).first;
        while id != NO_RECORD {
            let next = std::mem::replace(&mut self.next_records[id], NO_RECORD);
            if keep(id) {
                self.append_records(point, RecordList { first: id, last: id });
            }
            id = next;
        }
    }

    #[inline]
    fn get_list_table(&mut self, point: InsertPoint) -> (&mut Vec<RecordList>, usize) {
        match point.before.some() {
            Some(inst) => (&mut self.before_inst, inst.index()),
            None => (&mut self.at_block_end, point.block.index()),
        }
    }

    #[inline]
    pub(super) fn take_records(&mut self, point: InsertPoint) -> RecordList {
        let (lists, index) = self.get_list_table(point);
        lists.get_mut(index).map_or(RecordList::EMPTY, |list| std::mem::replace(list, RecordList::EMPTY))
    }

    #[inline]
    pub(super) fn append_records(&mut self, point: InsertPoint, records: RecordList) {
        if records.first == NO_RECORD {
            return;
        }
        let (lists, index) = self.get_list_table(point);
        if index >= lists.len() {
            lists.resize(index + 64, RecordList::EMPTY);
        }
        match std::mem::replace(&mut lists[index].last, records.last) {
            NO_RECORD => lists[index].first = records.first,
            last => self.next_records[last] = records.first,
        }
    }

    /// Moves the records at `from` to `to`, ahead of those that are there.
    #[inline(never)]
    pub(super) fn transfer_records(&mut self, from: InsertPoint, to: InsertPoint) {
        let moved = self.take_records(from);
        if moved.first != NO_RECORD {
            let present = self.take_records(to);
            self.append_records(to, moved);
            self.append_records(to, present);
        }
    }
}

impl Function {
    /// Returns the source location of a value.
    #[inline]
    pub fn location(&self, origin: Origin) -> Option<&SourceLocation> {
        self.debug.get_location(origin.location)
    }

    /// As [`Function::insert`], but the instruction precedes the records at `point`.
    pub(crate) fn insert_before_records(
        &mut self,
        point: InsertPoint,
        operation: Operation,
        operands: &[Value],
        origin: Origin,
    ) -> Value {
        let records = self.debug.take_records(point);
        let value = self.insert(point, operation, operands, origin);
        self.debug.append_records(point, records);
        value
    }

    /// Copies the records that precede `inst` to `point`, with each value operand replaced by what `translate` returns.
    pub fn copy_debug_records(&mut self, inst: Value, point: InsertPoint, mut translate: impl FnMut(Value) -> Value) {
        for id in self.debug.records_before(inst).collect::<Vec<_>>() {
            let mut record = self.debug.records[id].clone();
            for value in [&mut record.value].into_iter().chain(record.storage.as_mut().map(|storage| &mut storage.1)) {
                let translated = self.debug.get_operands(value).iter().map(|operand| match *operand {
                    DebugOperand::Local(local) => DebugOperand::Local(translate(self.find_replacement(local))),
                    _ => operand.clone(),
                });
                let translated: Vec<DebugOperand> = translated.collect();
                value.operands = self.debug.add_operands(translated);
            }
            self.debug.insert_record(point, record);
        }
    }
}
