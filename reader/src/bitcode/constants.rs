//! Constants. A block of them is only indexed at first; each is decoded when something uses it.

use mcc_ir::{
    AggregateBuilder, Compound, Constant, Error, FloatPredicate, GlobalId, InlineAsm, Kind, Module, Opcode, Result,
    SourceOffset, Type, limits, low_mask,
};

use super::BitcodeIndex;
use super::codes::{CASTS, FIRST_INT_PREDICATE, constant, decode_binary_opcode};
use super::record::{Operands, Record, decode_signed, decode_wide, unknown_code_error};
use super::stream::{Block, Stream};
use super::types::TypeTable;

/// Constants can share members, so a few records can describe an enormous tree. One constant may have this many members, plus
/// [`MEMBERS_PER_INPUT_BYTE`] for each byte of the input. Sixteen bytes of plain data count as one member.
const BASE_MEMBER_LIMIT: usize = 1 << 22;
const MEMBERS_PER_INPUT_BYTE: usize = 8;

/// A constant, or where to find it.
#[derive(Clone, Copy, Debug)]
pub enum ConstantEntry {
    /// A scalar of at most 64 bits, or zero of any type.
    Bits(Type, u64),
    Undef(Type),
    Poison(Type),
    /// Any other, with the offset in bits of its record.
    Encoded(Type, u64),
}

/// For each function, the indices of the blocks whose address is taken.
pub type AddressedBlocks = rustc_hash::FxHashMap<GlobalId, Vec<u64>>;

/// Groups `addresses` by the function that each points into.
pub fn group_block_addresses(
    module: &Module<'_>,
    index: &BitcodeIndex<'_>,
    addresses: &[BlockAddress],
) -> Result<AddressedBlocks> {
    let mut blocks = AddressedBlocks::default();
    for address in addresses {
        let function =
            ConstantDecoder::new(module, index, address.position).get_addressed_function(address.function)?;
        blocks.entry(function).or_default().push(address.block);
    }
    Ok(blocks)
}

/// A `blockaddress`: the value id of a function, and the index of a block.
#[derive(Clone, Copy, Debug)]
pub struct BlockAddress {
    pub function: u64,
    pub block: u64,
    pub position: SourceOffset,
}

/// The constants of a module or of one function.
#[derive(Default, Debug)]
pub struct ConstantTable {
    /// The value id of the first.
    first_id: u64,
    entries: Vec<ConstantEntry>,
    block: Option<Block>,
    pub block_addresses: Vec<BlockAddress>,
}

impl ConstantTable {
    /// Empties the table. Its first constant is to have the value id `first_id`.
    pub fn reset(&mut self, first_id: u64) {
        (self.first_id, self.block) = (first_id, None);
        self.entries.clear();
        self.block_addresses.clear();
    }

    /// Returns the value id after the last constant.
    #[inline]
    pub fn end_id(&self) -> u64 {
        self.first_id + self.entries.len() as u64
    }

    #[inline]
    pub fn get(&self, id: u64) -> Option<ConstantEntry> {
        self.entries.get(id.wrapping_sub(self.first_id) as usize).copied()
    }

    /// Indexes a block of constants.
    pub fn read(
        &mut self,
        stream: &Stream<'_>,
        types: &TypeTable,
        mut block: Block,
        record: &mut Record,
    ) -> Result<()> {
        if self.block.is_some() {
            return Err(Error::new(block.get_offset(), "a module or a function may have only one block of constants"));
        }
        let mut ty = Type::I32;
        while block.skim_record(stream, record)? {
            let (mut operands, is_narrow) = (record.cursor(), !ty.is_vector() && ty.bits() <= 64);
            self.entries.push(match record.code {
                constant::SET_TYPE => {
                    ty = types.take(&mut operands)?;
                    continue;
                }
                constant::INTEGER if is_narrow && ty.is_int() => {
                    ConstantEntry::Bits(ty, decode_signed(operands.take()?) as u64 & low_mask(ty.bits()))
                }
                constant::FLOAT if is_narrow && ty.is_float() => {
                    ConstantEntry::Bits(ty, operands.take()? & low_mask(ty.bits()))
                }
                constant::NULL => ConstantEntry::Bits(ty, 0),
                constant::UNDEF => ConstantEntry::Undef(ty),
                constant::POISON => ConstantEntry::Poison(ty),
                code => {
                    if code == constant::BLOCK_ADDRESS {
                        let [_, function, block] = operands.take_array()?;
                        self.block_addresses.push(BlockAddress { function, block, position: operands.position });
                    }
                    ConstantEntry::Encoded(ty, record.start)
                }
            });
        }
        self.block = Some(block);
        Ok(())
    }
}

/// Decodes one constant, with all that it consists of.
pub(super) struct ConstantDecoder<'d> {
    module: &'d Module<'d>,
    index: &'d BitcodeIndex<'d>,
    /// The constants of the function that uses it.
    local: Option<&'d ConstantTable>,
    /// The position of the record that refers to the current constant.
    position: SourceOffset,
    depth: u32,
    remaining_members: usize,
}

impl<'d> ConstantDecoder<'d> {
    /// Creates a decoder for a constant of the module, which the record at `position` refers to.
    #[inline]
    pub fn new(module: &'d Module<'d>, index: &'d BitcodeIndex<'d>, position: SourceOffset) -> ConstantDecoder<'d> {
        let remaining_members = BASE_MEMBER_LIMIT + MEMBERS_PER_INPUT_BYTE * index.stream.bytes.len();
        ConstantDecoder { module, index, local: None, position, depth: 0, remaining_members }
    }

    /// Extends the decoder to the constants of a function.
    #[inline]
    pub fn with_local(self, local: &'d ConstantTable) -> ConstantDecoder<'d> {
        ConstantDecoder { local: Some(local), ..self }
    }

    /// Returns the type and the value of the constant with the value id `id`.
    pub fn decode(&mut self, id: u64) -> Result<(Type, Constant)> {
        self.consume_members(1)?;
        if let Some(&global) = self.index.globals.get(id as usize) {
            return Ok((
                self.module.get_address_type(global).map_err(Error::at(self.position))?,
                Constant::Address(global, 0),
            ));
        }
        let (ty, start) = match self.find_entry(id)?.1 {
            ConstantEntry::Bits(ty, bits) => return Ok((ty, Constant::from_bits(bits))),
            ConstantEntry::Undef(ty) => return Ok((ty, Constant::Undef)),
            ConstantEntry::Poison(ty) => return Ok((ty, Constant::Poison)),
            ConstantEntry::Encoded(ty, start) => (ty, start),
        };
        // This also ends a constant that contains itself.
        if self.depth == limits::NESTING {
            return Err(Error::new(self.position, limits::describe_nesting_limit()));
        }
        let record = self.read_record(id, start)?;
        let outer = std::mem::replace(&mut self.position, record.position());
        self.depth += 1;
        let (found, constant) = self.decode_record(ty, record.code, record.cursor())?;
        self.check_type(found, ty)?;
        (self.depth, self.position) = (self.depth - 1, outer);
        Ok((ty, constant))
    }

    /// Returns the inline assembly with the value id `id`, if that is what the constant is.
    pub fn decode_inline_asm(&self, id: u64) -> Result<Option<InlineAsm>> {
        let ConstantEntry::Encoded(_, start) = self.find_entry(id)?.1 else { return Ok(None) };
        let record = self.read_record(id, start)?;
        if record.code != constant::INLINE_ASM {
            return Ok(None);
        }
        let mut operands = record.cursor();
        let [_, flags] = operands.take_array()?;
        let [side_effects, align_stack, intel_dialect, may_unwind] = [0, 1, 2, 3].map(|bit| flags >> bit & 1 != 0);
        let (template, constraints) = (operands.take_counted_bytes()?.into(), operands.take_counted_bytes()?.into());
        Ok(Some(InlineAsm { template, constraints, side_effects, align_stack, intel_dialect, may_unwind }))
    }

    /// Returns the defined function that a `blockaddress` names.
    pub fn get_addressed_function(&self, id: u64) -> Result<GlobalId> {
        let function = self.index.globals.get(id as usize).filter(|function| self.index.bodies.contains_key(function));
        function
            .copied()
            .ok_or_else(|| Error::new(self.position, "'blockaddress' must name a function that this module defines"))
    }

    #[inline]
    fn find_entry(&self, id: u64) -> Result<(&'d ConstantTable, ConstantEntry)> {
        let mut tables = [&self.index.constants].into_iter().chain(self.local);
        let found = tables.find_map(|table| Some((table, table.get(id)?)));
        found.ok_or_else(|| Error::new(self.position, format!("the value {id} is not a constant")))
    }

    fn read_record(&self, id: u64, start: u64) -> Result<Record> {
        let (mut record, block) = (Record::default(), self.find_entry(id)?.0.block.as_ref());
        block.expect("a table with entries has a block").read_record_at(&self.index.stream, start, &mut record)?;
        Ok(record)
    }

    #[inline]
    fn consume_members(&mut self, count: usize) -> Result<()> {
        let remaining = self.remaining_members.checked_sub(count);
        self.remaining_members = remaining.ok_or_else(|| {
            Error::new(self.position, "this constant is too large once its shared members are expanded")
        })?;
        Ok(())
    }

    fn check_type(&self, found: Type, expected: Type) -> Result<()> {
        if found == expected {
            Ok(())
        } else {
            Err(Error::new(self.position, self.module.types.describe_mismatch(found, expected)))
        }
    }

    fn take_operand(&mut self, operands: &mut Operands<'_>) -> Result<(Type, Constant)> {
        self.decode(operands.take()?)
    }

    /// Consumes the id of a type, which the constant has itself, and the id of a constant.
    fn take_typed_operand(&mut self, operands: &mut Operands<'_>) -> Result<(Type, Constant)> {
        operands.take().and_then(|_| self.take_operand(operands))
    }

    fn decode_record(&mut self, ty: Type, code: u64, mut operands: Operands<'_>) -> Result<(Type, Constant)> {
        use constant::*;
        self.consume_members(operands.rest.len() / 16)?;
        let constant = match code {
            INTEGER | WIDE_INTEGER | BYTE | WIDE_BYTE | FLOAT => {
                let scalar = decode_number(ty.element(), code, operands)?;
                if ty.is_vector() { Constant::splat(ty, scalar) } else { scalar }
            }
            AGGREGATE | DATA | STRING | C_STRING => self.decode_aggregate(ty, code, operands)?,
            GEP | GEP_WITHOUT_FLAGS | INBOUNDS_GEP | GEP_WITH_RANGE | GEP_WITH_RANGE_INDEX => {
                return self.decode_address(code, operands);
            }
            CAST => {
                let (op, operand) =
                    (operands.take_enumerator("the conversion", CASTS)?, self.take_typed_operand(&mut operands)?);
                let layout = self.module.types.data_layout();
                let is_byte_cast = op == Opcode::Bitcast && self.index.types.has_byte_type;
                let cast = if is_byte_cast {
                    Constant::cast_bytes(layout, operand, ty)
                } else {
                    Constant::cast(layout, op, operand, ty)
                };
                cast.map_err(Error::at(self.position))?
            }
            BLOCK_ADDRESS => {
                let [_, function, block] = operands.take_array()?;
                let id = self.module.declare_block_address(
                    self.get_addressed_function(function)?,
                    block as usize,
                    self.position,
                );
                return Ok((self.module[id].pointer_type, Constant::Address(id, 0)));
            }
            // The function's own address always serves.
            DSO_LOCAL_EQUIVALENT | NO_CFI => return self.take_typed_operand(&mut operands),
            PTRAUTH | PTRAUTH_WITH_SYMBOL => return Err(operands.error("'ptrauth' constants are not supported")),
            INLINE_ASM => return Err(operands.error("inline assembly can only be called")),
            _ => return self.decode_expression(ty, code, operands),
        };
        Ok((ty, constant))
    }

    fn decode_aggregate(&mut self, ty: Type, code: u64, operands: Operands<'_>) -> Result<Constant> {
        let types = &self.module.types;
        let (count, element) = match types.compound(ty) {
            Some(&Compound::Array { length, element }) => (Some(length), Some(element)),
            None if ty.is_vector() && !ty.is_scalable() => (Some(ty.lanes().into()), Some(ty.element())),
            _ => (types.member_count(ty), None),
        };
        let is_plain =
            element.is_some_and(|ty| !ty.is_vector() && !ty.is_pointer() && matches!(ty.bits(), 8 | 16 | 32 | 64));
        let terminator = (code == constant::C_STRING).then_some(0);
        if count != Some((operands.rest.len() + terminator.iter().len()) as u64)
            || code != constant::AGGREGATE && !is_plain
        {
            return Err(operands.error(format!("this constant is not a value of type '{}'", types.display(ty))));
        }
        let mut members = AggregateBuilder::new(element);
        for (index, operand) in operands.rest.iter().copied().chain(terminator).enumerate() {
            if code != constant::AGGREGATE {
                members.push(Constant::from_bits(operand));
                continue;
            }
            let (found, member) = self.decode(operand)?;
            self.check_type(
                found,
                element.or_else(|| types.member(ty, index as u64)).expect("the index is below the count"),
            )?;
            members.push(member);
        }
        Ok(members.finish())
    }

    fn decode_address(&mut self, code: u64, mut operands: Operands<'_>) -> Result<(Type, Constant)> {
        let source = self.index.types.take(&mut operands)?;
        if !matches!(code, constant::GEP_WITHOUT_FLAGS | constant::INBOUNDS_GEP) {
            operands.take()?;
        }
        if code == constant::GEP_WITH_RANGE {
            operands.take_range()?;
        }
        let (base, mut indices) = (self.take_typed_operand(&mut operands)?, Vec::new());
        while !operands.is_empty() {
            indices.push(self.take_typed_operand(&mut operands)?);
        }
        Constant::element_address(&self.module.types, source, base, indices).map_err(Error::at(self.position))
    }

    fn decode_expression(&mut self, ty: Type, code: u64, mut operands: Operands<'_>) -> Result<(Type, Constant)> {
        // Each operand is the id of a constant, which is preceded by that of its type where this has `true`.
        let (mut op, has_type): (_, &[bool]) = match code {
            constant::BINARY => {
                let code = operands.take()?;
                (
                    decode_binary_opcode(code, ty)
                        .ok_or_else(|| unknown_code_error(self.position, "the operation", code))?,
                    &[false; 2],
                )
            }
            constant::UNARY => (operands.take_enumerator("the operation", &[Opcode::FNeg])?, &[false]),
            constant::SELECT => (Opcode::Select, &[false; 3]),
            constant::EXTRACT_ELEMENT => (Opcode::ExtractElement, &[true, true]),
            constant::INSERT_ELEMENT => (Opcode::InsertElement, &[false, false, true]),
            constant::SHUFFLE => (Opcode::Shuffle, &[false; 3]),
            constant::RESIZING_SHUFFLE => (Opcode::Shuffle, &[true, false, false]),
            constant::COMPARE => (Opcode::ICmp, &[true, false]),
            _ => return Err(unknown_code_error(self.position, "the constant record", code)),
        };
        let take = |&has_type: &bool| {
            if has_type { self.take_typed_operand(&mut operands) } else { self.take_operand(&mut operands) }
        };
        let mut arguments = has_type.iter().map(take).collect::<Result<Vec<_>>>()?;
        if code == constant::COMPARE {
            let mut predicate = operands.take()?;
            if predicate < FloatPredicate::ALL.len() as u64 {
                op = Opcode::FCmp;
            } else {
                predicate = predicate.wrapping_sub(FIRST_INT_PREDICATE);
            }
            arguments.push((Type::I32, Constant::from_bits(predicate)));
        }
        self.consume_members(ty.lanes() as usize)?;
        Constant::expression(self.module.types.data_layout(), op, arguments).map_err(Error::at(self.position))
    }
}

/// Decodes an integer or a floating-point number of the scalar type `ty`.
fn decode_number(ty: Type, code: u64, mut operands: Operands<'_>) -> Result<Constant> {
    let bits: u128 = match (code == constant::FLOAT, ty.kind()) {
        (false, Kind::Int) => return Ok(Constant::from_big_int(ty, &decode_wide(operands.rest))),
        // The first word has the sign, the exponent and the upper 48 bits of the significand.
        (true, Kind::X86Fp80) => {
            operands.take_array().map(|[high, low]| u128::from(high) << 16 | u128::from(low & 0xffff))?
        }
        (true, Kind::Fp128 | Kind::PpcFp128) => {
            operands.take_array().map(|[low, high]| u128::from(high) << 64 | u128::from(low))?
        }
        (true, _) if ty.is_float() => operands.take()?.into(),
        _ => return Err(operands.error(format!("this number is not a value of type '{ty:?}'"))),
    };
    Ok(Constant::from_scalar_bytes(&bits.to_le_bytes()[..ty.bits() as usize / 8]))
}
