//! The names of a function's values and blocks, which share one name space.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use oxc_index::IndexVec;
use rustc_hash::FxBuildHasher;

use crate::text::{NumberMap, Symbol, redefined_error, undefined_error};
use mcc_ir::{Error, Label, Result, SourceOffset, Value};

const NOT_A_VALUE: &str = "a label, not a value";
const NOT_A_LABEL: &str = "not the label of a block";

oxc_index::define_index_type! {
    /// A local name, from its first mention on.
    pub(super) struct Slot = u32;
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Meaning {
    /// Not defined yet, and used, if at all, by a debug record.
    Unknown,
    /// Not defined yet; its uses name this forward reference.
    ForwardValue(Value),
    /// Not defined yet, and used as this label.
    ForwardLabel(Label),
    Value(Value),
    Label(Label),
}

#[derive(Clone, Debug)]
enum Spelling {
    Number(u32),
    /// A part of [`Locals::spellings`].
    Name(Range<u32>),
}

#[derive(Clone, Debug)]
struct Local {
    meaning: Meaning,
    first_mention: SourceOffset,
    spelling: Spelling,
}

/// The names of one function.
#[derive(Debug, Default)]
pub(super) struct Locals {
    slots: IndexVec<Slot, Local>,
    numbered: NumberMap,
    /// Each slot with the hash of its name.
    named: HashTable<(u32, Slot)>,
    spellings: Vec<u8>,
    /// The least number that a definition may still take.
    next_number: u64,
    defined_count: usize,
}

/// Widens a stored hash to what the table needs, which looks at both its ends.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Locals {
    pub fn clear(&mut self) {
        // Clearing takes time in proportion to the capacity, which one huge function must not leave to all the others.
        if self.named.capacity() > 8 * self.named.len() + 4096 {
            self.named = HashTable::new();
        }
        self.named.clear();
        self.slots.clear();
        self.numbered.clear();
        self.spellings.clear();
        (self.next_number, self.defined_count) = (0, 0);
    }

    #[inline]
    pub fn slot(&mut self, symbol: &Symbol<'_>, position: SourceOffset) -> Slot {
        match symbol {
            Symbol::Number(number) => self.numbered(*number, position),
            Symbol::Name(name) => self.named(name, position),
        }
    }

    #[inline(always)]
    pub fn numbered(&mut self, number: u32, position: SourceOffset) -> Slot {
        self.numbered.get(number).map_or_else(|| self.add_numbered(number, position), Slot::from_raw_unchecked)
    }

    #[inline(never)]
    fn add_numbered(&mut self, number: u32, position: SourceOffset) -> Slot {
        let slot = self.add(Spelling::Number(number), position);
        self.numbered.insert(number, slot.raw());
        slot
    }

    pub fn named(&mut self, name: &[u8], position: SourceOffset) -> Slot {
        let hash = FxBuildHasher.hash_one(name) as u32;
        let is_it = |&(other, slot): &(u32, Slot)| {
            other == hash && matches!(&self.slots[slot].spelling, Spelling::Name(range) if self.name(range) == name)
        };
        if let Some(&(_, slot)) = self.named.find(spread(hash), is_it) {
            return slot;
        }
        let start = self.spellings.len() as u32;
        self.spellings.extend_from_slice(name);
        let slot = self.add(Spelling::Name(start..self.spellings.len() as u32), position);
        self.named.insert_unique(spread(hash), (hash, slot), |entry| spread(entry.0));
        slot
    }

    #[inline]
    fn add(&mut self, spelling: Spelling, first_mention: SourceOffset) -> Slot {
        self.slots.push(Local { meaning: Meaning::Unknown, first_mention, spelling })
    }

    /// The slot for a definition that states its number. Numbers may skip, but not go back.
    #[inline(always)]
    pub fn claim_number(&mut self, number: u32, position: SourceOffset) -> Result<Slot> {
        if u64::from(number) < self.next_number {
            return Err(self.out_of_order_error(position));
        }
        self.next_number = u64::from(number) + 1;
        Ok(self.numbered(number, position))
    }

    /// The slot for a definition without a name.
    pub fn next_numbered(&mut self, position: SourceOffset) -> Result<Slot> {
        self.claim_number(self.next_number.try_into().unwrap_or(u32::MAX), position)
    }

    /// Returns the value that a use names, or `None` if that needs a forward reference first.
    #[inline]
    pub fn get_value(&self, slot: Slot, position: SourceOffset) -> Result<Option<Value>> {
        match self.slots[slot].meaning {
            Meaning::Value(value) | Meaning::ForwardValue(value) => Ok(Some(value)),
            Meaning::Unknown => Ok(None),
            _ => Err(self.misuse_error(slot, position, NOT_A_VALUE)),
        }
    }

    pub fn set_forward_reference(&mut self, slot: Slot, value: Value) {
        self.slots[slot].meaning = Meaning::ForwardValue(value);
    }

    /// Returns the slot that a definition without a name would take, if it has been mentioned.
    #[inline]
    pub fn peek_next_numbered(&self) -> Option<Slot> {
        self.numbered.get(self.next_number as u32).map(Slot::from_raw_unchecked)
    }

    /// Returns the forward reference that the definition of `slot` must resolve.
    #[inline]
    pub fn get_forward_reference(&self, slot: Slot) -> Option<Value> {
        if let Meaning::ForwardValue(value) = self.slots[slot].meaning { Some(value) } else { None }
    }

    #[inline]
    pub fn define_value(&mut self, slot: Slot, value: Value, position: SourceOffset) -> Result<()> {
        self.defined_count += 1;
        match std::mem::replace(&mut self.slots[slot].meaning, Meaning::Value(value)) {
            Meaning::Unknown | Meaning::ForwardValue(_) => Ok(()),
            Meaning::ForwardLabel(_) => Err(self.misuse_error(slot, self.slots[slot].first_mention, NOT_A_LABEL)),
            _ => Err(redefined_error(position, '%', &self.symbol(slot))),
        }
    }

    /// Returns the label that a use names; `create` makes it on the first use.
    #[inline]
    pub fn get_label(&mut self, slot: Slot, position: SourceOffset, create: impl FnOnce() -> Label) -> Result<Label> {
        match self.slots[slot].meaning {
            Meaning::Label(label) | Meaning::ForwardLabel(label) => Ok(label),
            Meaning::Unknown => {
                let label = create();
                self.slots[slot].meaning = Meaning::ForwardLabel(label);
                Ok(label)
            }
            _ => Err(self.misuse_error(slot, position, NOT_A_LABEL)),
        }
    }

    /// Defines a name as a label, which `create` makes unless a use already has.
    pub fn define_label(
        &mut self,
        slot: Slot,
        position: SourceOffset,
        create: impl FnOnce() -> Label,
    ) -> Result<Label> {
        let label = match self.slots[slot].meaning {
            Meaning::Unknown => create(),
            Meaning::ForwardLabel(label) => label,
            Meaning::ForwardValue(_) => {
                return Err(self.misuse_error(slot, self.slots[slot].first_mention, NOT_A_VALUE));
            }
            _ => return Err(redefined_error(position, '%', &self.symbol(slot))),
        };
        self.slots[slot].meaning = Meaning::Label(label);
        self.defined_count += 1;
        Ok(label)
    }

    /// Returns the value of a name that has been defined.
    pub fn get_defined_value(&self, slot: Slot) -> Option<Value> {
        if let Meaning::Value(value) = self.slots[slot].meaning { Some(value) } else { None }
    }

    pub fn check_all_defined(&self) -> Result<()> {
        if self.defined_count == self.slots.len() {
            return Ok(());
        }
        let is_undefined = |local: &Local| !matches!(local.meaning, Meaning::Value(_) | Meaning::Label(_));
        let slot = self.slots.position(is_undefined).expect("a name was mentioned and not defined");
        Err(undefined_error(self.slots[slot].first_mention, "value", '%', &self.symbol(slot)))
    }

    #[inline]
    fn name(&self, range: &Range<u32>) -> &[u8] {
        &self.spellings[range.start as usize..range.end as usize]
    }

    fn symbol(&self, slot: Slot) -> Symbol<'_> {
        match &self.slots[slot].spelling {
            Spelling::Number(number) => Symbol::Number(*number),
            Spelling::Name(range) => Symbol::Name(self.name(range).into()),
        }
    }

    #[cold]
    fn out_of_order_error(&self, position: SourceOffset) -> Error {
        Error::new(position, format!("this must be numbered {} or higher", self.next_number))
    }

    #[cold]
    fn misuse_error(&self, slot: Slot, position: SourceOffset, truth: &str) -> Error {
        Error::new(position, format!("'{}' is {truth}", self.symbol(slot).display('%')))
    }
}
