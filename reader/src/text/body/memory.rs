//! Instructions on memory and addresses.

use mcc_ir::{Align, AllocaFlags, Atomic, GepIndex, MemoryAccess, Opcode, Ordering, Result, RmwOperation, Type, Value};

use super::BodyParser;

impl BodyParser<'_, '_> {
    pub(super) fn parse_load(&mut self) -> Result<Value> {
        let (is_atomic, is_volatile) = (self.eat_atomic(), self.eat_volatile());
        let (ty, address) = (self.text.parse_type()?, self.parse_next_typed_value()?);
        let access = self.parse_access(is_atomic, is_volatile)?;
        self.builder.load(ty, address, access)
    }

    pub(super) fn parse_store(&mut self) -> Result<Value> {
        let (is_atomic, is_volatile) = (self.eat_atomic(), self.eat_volatile());
        let (value, address) = (self.parse_typed_value()?, self.parse_next_typed_value()?);
        let access = self.parse_access(is_atomic, is_volatile)?;
        self.builder.store(value, address, access)
    }

    #[inline]
    fn eat_atomic(&mut self) -> bool {
        self.text.peek() == b'a' && self.text.eat_word("atomic")
    }

    #[inline]
    fn eat_volatile(&mut self) -> bool {
        self.text.peek() == b'v' && self.text.eat_word("volatile")
    }

    /// Parses the ordering and the alignment of a load or a store.
    #[inline(always)]
    fn parse_access(&mut self, is_atomic: bool, is_volatile: bool) -> Result<MemoryAccess> {
        let atomic = if is_atomic { Some(self.parse_atomic()?) } else { None };
        let align = self.parse_optional_alignment()?;
        if is_atomic && align.is_none() {
            return Err(self.builder.error("an atomic load or store must state its alignment"));
        }
        Ok(MemoryAccess { align, is_volatile, atomic })
    }

    #[inline]
    fn parse_optional_alignment(&mut self) -> Result<Option<Align>> {
        const AS_PRINTED: &[u8] = b", align ";
        if self.text.rest().starts_with(AS_PRINTED) {
            self.text.advance(AS_PRINTED.len());
            return self.text.parse_alignment().map(Some);
        }
        let mut ahead = *self.text;
        if !(ahead.eat(b',') && ahead.eat_word("align")) {
            return Ok(None);
        }
        *self.text = ahead;
        self.text.parse_alignment().map(Some)
    }

    /// Parses an optional scope and an ordering.
    pub(super) fn parse_atomic(&mut self) -> Result<Atomic> {
        let single_thread = self.text.eat_word("singlethread")
            || self.text.eat_word("syncscope")
                && self.text.parse_parenthesized(|text| text.parse_raw_string())? == b"singlethread";
        Ok(Atomic { single_thread, ..Atomic::new(self.parse_ordering()?) })
    }

    fn parse_ordering(&mut self) -> Result<Ordering> {
        self.text.parse_keyword("an atomic ordering", Ordering::from_keyword)
    }

    pub(super) fn parse_atomic_rmw(&mut self) -> Result<Value> {
        let (is_volatile, elementwise) = (self.eat_volatile(), self.text.eat_word("elementwise"));
        let operation = self.text.parse_keyword("an atomic operation", RmwOperation::from_keyword)?;
        let (address, value) = (self.parse_typed_value()?, self.parse_next_typed_value()?);
        let atomic = Some(Atomic { operation, elementwise, ..self.parse_atomic()? });
        let access = MemoryAccess { align: self.parse_optional_alignment()?, is_volatile, atomic };
        self.builder.atomic_rmw(address, value, access)
    }

    pub(super) fn parse_compare_exchange(&mut self) -> Result<Value> {
        let (weak, is_volatile) = (self.text.eat_word("weak"), self.eat_volatile());
        let [address, expected, new] =
            [self.parse_typed_value()?, self.parse_next_typed_value()?, self.parse_next_typed_value()?];
        let success = self.parse_atomic()?;
        let atomic = Some(Atomic { weak, failure: self.parse_ordering()?, ..success });
        let access = MemoryAccess { align: self.parse_optional_alignment()?, is_volatile, atomic };
        self.builder.compare_exchange(address, expected, new, access)
    }

    pub(super) fn parse_alloca(&mut self) -> Result<Value> {
        let mut flags = AllocaFlags::empty();
        flags.set(AllocaFlags::IN_ALLOCA, self.text.eat_word("inalloca"));
        flags.set(AllocaFlags::SWIFT_ERROR, self.text.eat_word("swifterror"));
        let element = self.text.parse_type()?;
        let (mut count, mut align, mut pointer) = (None, None, Type::PTR);
        while self.has_more_operands() {
            self.text.advance(1);
            if align.is_none() && self.text.eat_word("align") {
                align = Some(self.text.parse_alignment()?);
            } else if let Some(address_space) = self.text.parse_address_space()? {
                pointer = Type::pointer(address_space);
            } else if count.is_none() && align.is_none() {
                count = Some(self.parse_typed_value()?);
            } else {
                return Err(self.text.expected("an alignment, an address space or metadata"));
            }
        }
        self.builder.alloca_array(element, count, align, pointer, flags)
    }

    pub(super) fn parse_element_address(&mut self) -> Result<Value> {
        let flags = self.text.parse_flags(Opcode::PtrAdd);
        let (source, base) = (self.text.parse_type()?, self.parse_next_typed_value()?);
        let mut address = self.builder.begin_address(flags, source, base)?;
        while self.has_more_operands() {
            self.text.advance(1);
            let ty = self.text.parse_type()?;
            let literal =
                if ty.is_int() && !ty.is_vector() && ty.bits() <= 64 { self.text.eat_small_integer() } else { None };
            let index = match literal {
                Some(number) => GepIndex::Constant(ty, number),
                None => GepIndex::Value(self.parse_value(ty)?),
            };
            self.builder.add_index(&mut address, index)?;
        }
        self.builder.finish_address(address)
    }
}
