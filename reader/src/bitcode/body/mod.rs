//! Reads function bodies. Each record goes to the builder as it is decoded; this module resolves the value ids.
//!
//! Value ids continue those of the module, with the arguments, the function's constants and then each result in turn.

mod call;
mod control;
mod debug;
mod instruction;
mod memory;
mod operand;

use std::collections::hash_map;

use mcc_ir::analysis::clear_map;
use mcc_ir::metadata::Attachment;
use mcc_ir::{
    BodyReader, BuilderState, DebugLoc, DebugRecord, Error, Function, FunctionBuilder, GlobalId, Label, Module,
    ParamAttributes, Result, Type, Value,
};
use rustc_hash::FxHashMap;

use self::operand::Operand;
use super::BitcodeIndex;
use super::codes::{block, function};
use super::constants::{AddressedBlocks, BlockAddress, ConstantDecoder, ConstantTable, group_block_addresses};
use super::metadata::{LocalMetadata, LocalResolver};
use super::record::{Operands, Record, unknown_code_error};
use super::stream::{Block, Entry};

/// The first version of LLVM that lists, with a function, the others that take the addresses of its blocks.
const FIRST_VERSION_WITH_ADDRESS_USERS: u32 = 15;

/// The memory of a reader, which is reused from function to function.
#[derive(Debug, Default)]
struct Scratch {
    /// The function's values by their ids, counting from its first. A constant is [`Value::NONE`] unless it has been cached.
    values: Vec<Value>,
    /// The block addresses in the constants of each function that another lists as a user.
    addresses_by_user: FxHashMap<GlobalId, AddressedBlocks>,
    /// The values that have been used before their definitions, by their ids.
    forward_references: FxHashMap<u64, Value>,
    constants: ConstantTable,
    metadata: LocalMetadata,
    /// Each instruction in turn, for the attachments. A call to a debug intrinsic is [`Value::NONE`].
    instructions: Vec<Value>,
    /// The operands of debug records that name a value before its definition: their indices, and the value ids.
    forward_debug_operands: Vec<(usize, u64)>,
    /// The operand bundles of the next call, each with the index of its tag.
    bundles: Vec<(usize, Vec<Operand>)>,
    attachments: Vec<Attachment>,
    arguments: Vec<(Value, ParamAttributes)>,
    /// The entries of a PHI node or the cases of a `switch`.
    pairs: Vec<(Value, Label)>,
}

pub(super) struct BitcodeBodyReader<'m> {
    module: &'m Module<'m>,
    index: &'m BitcodeIndex<'m>,
    state: BuilderState,
    scratch: Scratch,
    record: Record,
}

/// The decoder of one body.
struct BodyDecoder<'r> {
    module: &'r Module<'r>,
    index: &'r BitcodeIndex<'r>,
    builder: FunctionBuilder<'r>,
    scratch: &'r mut Scratch,
    /// The id of the function's first value.
    first_id: u64,
    block_count: usize,
    /// The index of the block that the next instruction belongs to.
    block_index: usize,
    /// Whether that block is yet to be started.
    starts_block: bool,
    /// The location of the last instruction that had one.
    location: DebugLoc,
    /// The call to a debug intrinsic that was just read, which needs the location that follows it.
    pending_record: Option<DebugRecord>,
}

impl<'m> BitcodeBodyReader<'m> {
    pub fn new(module: &'m Module<'m>, index: &'m BitcodeIndex<'m>) -> BitcodeBodyReader<'m> {
        BitcodeBodyReader {
            module,
            index,
            state: BuilderState::default(),
            scratch: Scratch::default(),
            record: Record::default(),
        }
    }
}

impl BodyReader for BitcodeBodyReader<'_> {
    fn read(&mut self, id: GlobalId, function: &mut Function) -> Result<()> {
        let BitcodeBodyReader { module, index, ref mut state, ref mut scratch, ref mut record } = *self;
        let (builder, first_id) = (FunctionBuilder::new(module, id, function, state)?, index.constants.end_id());
        scratch.values.clear();
        for argument in 0..module.header(id).params.len() {
            scratch.values.push(builder.get_argument(argument)?);
        }
        clear_map(&mut scratch.forward_references);
        scratch.constants.reset(first_id + scratch.values.len() as u64);
        scratch.metadata.clear();
        scratch.instructions.clear();
        scratch.forward_debug_operands.clear();
        scratch.bundles.clear();
        let (location, pending_record) = (DebugLoc::NONE, None);
        let mut decoder = BodyDecoder {
            module,
            index,
            builder,
            scratch,
            first_id,
            block_count: 1,
            block_index: 0,
            starts_block: false,
            location,
            pending_record,
        };
        let mut block = index.bodies[&id].clone();
        loop {
            match block.next_entry(&index.stream, record)? {
                Entry::Record => decoder.decode_record(record.code, record.cursor(), &block)?,
                Entry::Block(nested) => decoder.read_nested_block(nested, record)?,
                Entry::End => return decoder.finish(),
            }
        }
    }
}

impl BodyDecoder<'_> {
    #[inline]
    fn get_next_id(&self) -> u64 {
        self.first_id + self.scratch.values.len() as u64
    }

    #[inline]
    fn create_resolver(&mut self) -> LocalResolver<'_> {
        self.scratch.metadata.create_resolver(self.module, self.index, &self.scratch.constants)
    }

    #[inline(always)]
    fn decode_record(&mut self, code: u64, mut operands: Operands<'_>, block: &Block) -> Result<()> {
        use function::*;
        match code {
            LOCATION | SAME_LOCATION => self.decode_location(code, &mut operands),
            DEBUG_VALUE..=DEBUG_DECLARE_VALUE => self.decode_debug_record(code, &mut operands),
            BUNDLE => self.decode_bundle(&mut operands),
            BLOCK_COUNT => self.create_labels(&mut operands, block),
            BLOCK_ADDRESS_USERS => {
                operands.rest.iter().try_for_each(|&user| self.bind_addresses_of_user(user, &operands))
            }
            _ => self.add_instruction(code, &mut operands),
        }
    }

    fn create_labels(&mut self, operands: &mut Operands<'_>, block: &Block) -> Result<()> {
        // Each block has a terminator, which takes at least two bits.
        let count = operands.take()?;
        if self.block_count != 1 || !(1..=(block.end - block.position) / 2).contains(&count) {
            return Err(operands.error(format!("this function cannot have {count} blocks")));
        }
        self.block_count = count as usize;
        (1..count).for_each(|_| _ = self.builder.create_label());
        Ok(())
    }

    #[inline(always)]
    fn add_instruction(&mut self, code: u64, operands: &mut Operands<'_>) -> Result<()> {
        let forward_reference = match self.scratch.forward_references.is_empty() {
            true => None,
            false => self.scratch.forward_references.get(&self.get_next_id()).copied(),
        };
        self.builder.begin_instruction(operands.position, forward_reference);
        if std::mem::take(&mut self.starts_block) {
            let label = self.get_label(self.block_index as u64, operands)?;
            self.builder.switch_to_block(label)?;
        }
        self.pending_record = None;
        let value = self.decode_instruction(code, operands)?;
        self.scratch.instructions.push(value);
        let Some(node) = self.builder.function().nodes().get(value.index()) else { return Ok(()) };
        if node.op.is_terminator() {
            (self.block_index, self.starts_block) = (self.block_index + 1, true);
        }
        if node.ty != Type::VOID {
            if forward_reference.is_some() {
                self.scratch.forward_references.remove(&self.get_next_id());
            }
            self.scratch.values.push(value);
        }
        Ok(())
    }

    fn read_nested_block(&mut self, nested: Block, record: &mut Record) -> Result<()> {
        match nested.id {
            block::CONSTANTS if self.scratch.instructions.is_empty() => self.read_constants(nested, record),
            block::METADATA => self.scratch.metadata.read(&self.index.stream, nested, record),
            block::ATTACHMENTS => self.read_attachments(nested, record),
            block::VALUE_NAMES | block::USE_LISTS => Ok(()),
            id => Err(unknown_code_error(nested.get_offset(), "within a function, the block", id)),
        }
    }

    fn read_constants(&mut self, block: Block, record: &mut Record) -> Result<()> {
        let constants = &mut self.scratch.constants;
        constants.read(&self.index.stream, &self.index.types, block, record)?;
        self.scratch.values.resize((constants.end_id() - self.first_id) as usize, Value::NONE);
        for address in std::mem::take(&mut constants.block_addresses) {
            if !self.bind_if_own(address)? && self.index.llvm_version < FIRST_VERSION_WITH_ADDRESS_USERS {
                let message =
                    "in bitcode from before LLVM 15, the address of another function's block is not supported";
                return Err(Error::new(address.position, message));
            }
        }
        Ok(())
    }

    /// Binds a `blockaddress` to its block and returns `true`, if that is one of this function.
    fn bind_if_own(&mut self, address: BlockAddress) -> Result<bool> {
        let function =
            ConstantDecoder::new(self.module, self.index, address.position).get_addressed_function(address.function)?;
        let is_own = function == self.builder.function().id;
        if is_own {
            self.bind_block_address(address.block);
        }
        Ok(is_own)
    }

    fn bind_block_address(&mut self, block: u64) {
        let function = self.builder.function().id;
        let global = self.module.declare_block_address(function, block as usize, self.module[function].position);
        self.builder.bind_block_address(Label::from_raw(block.try_into().unwrap_or(u32::MAX)), global);
    }

    /// Binds the addresses of this function's blocks that the function with the value id `user` takes.
    fn bind_addresses_of_user(&mut self, user: u64, operands: &Operands<'_>) -> Result<()> {
        let user = ConstantDecoder::new(self.module, self.index, operands.position).get_addressed_function(user)?;
        let addresses = match self.scratch.addresses_by_user.entry(user) {
            hash_map::Entry::Occupied(entry) => entry.into_mut(),
            hash_map::Entry::Vacant(entry) => entry.insert(read_block_addresses(self.module, self.index, user)?),
        };
        let blocks = addresses.get(&self.builder.function().id).cloned().unwrap_or_default();
        blocks.into_iter().for_each(|block| self.bind_block_address(block));
        Ok(())
    }

    fn read_attachments(&mut self, mut block: Block, record: &mut Record) -> Result<()> {
        let (index, mut attachments) = (self.index, std::mem::take(&mut self.scratch.attachments));
        while block.next_record(&index.stream, record)? {
            let mut operands = record.cursor();
            let instruction = if operands.rest.len() % 2 == 1 { Some(operands.take()?) } else { None };
            attachments.clear();
            index.metadata.take_attachments(operands, &mut self.create_resolver(), &mut attachments)?;
            let Some(instruction) = instruction else {
                self.module[self.builder.function().id].attachments.get_or_init(|| attachments[..].into());
                continue;
            };
            match self.scratch.instructions.get(instruction as usize) {
                Some(&Value::NONE) => {}
                Some(&value) => self.builder.set_attachments(value, &attachments)?,
                None => return Err(operands.error(format!("the instruction {instruction} does not exist"))),
            }
        }
        self.scratch.attachments = attachments;
        Ok(())
    }

    fn finish(mut self) -> Result<()> {
        if self.block_index != self.block_count {
            return Err(self
                .builder
                .error(format!("this function declares {} blocks, but has {}", self.block_count, self.block_index)));
        }
        for &block in self.index.addressed_blocks.get(&self.builder.function().id).into_iter().flatten() {
            self.bind_block_address(block);
        }
        self.resolve_debug_operands();
        self.builder.finish()
    }
}

/// Returns the blocks whose address the constants of the function `user` take.
fn read_block_addresses(module: &Module<'_>, index: &BitcodeIndex<'_>, user: GlobalId) -> Result<AddressedBlocks> {
    let (mut body, mut record) = (index.bodies[&user].clone(), Record::default());
    let mut constants = ConstantTable::default();
    loop {
        match body.next_entry(&index.stream, &mut record)? {
            Entry::Block(nested) if nested.id == block::CONSTANTS => {
                break constants.read(&index.stream, &index.types, nested, &mut record)?;
            }
            Entry::End => break,
            _ => {}
        }
    }
    group_block_addresses(module, index, &constants.block_addresses)
}
