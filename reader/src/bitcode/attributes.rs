//! Attribute groups, each for one function, result or parameter, and the lists of groups that functions and calls name.

use mcc_ir::encoding::{ALL_MEMORY, ARGUMENT_MEMORY, INACCESSIBLE_MEMORY, OTHER_MEMORY, READ_MEMORY, TARGET_MEMORY};
use mcc_ir::{
    ArgumentKind, Attribute, AttributeKind, AttributeSetId, AttributeValue, Error, Module, ParamAttributes, Result,
};
use rustc_hash::FxHashMap;

use super::record::{Operands, Record, decode_signed, unknown_code_error};
use super::stream::{Block, Stream};
use super::types::TypeTable;

const LIST_RECORD: u64 = 2;
const GROUP_RECORD: u64 = 3;
/// The index of a group for the function itself. The result's is 0, and the parameters' follow.
const FUNCTION_INDEX: u64 = u32::MAX as u64;

/// The attributes of one function or call.
#[derive(Clone, Default, Debug)]
pub struct AttributeList {
    pub function: AttributeSetId,
    pub result: ParamAttributes,
    /// The parameters that have attributes, in ascending order of their indices.
    parameters: Vec<(usize, ParamAttributes)>,
}

impl AttributeList {
    /// Returns the attributes of each parameter in turn, without end.
    #[inline]
    pub fn parameters(&self) -> impl Iterator<Item = ParamAttributes> {
        let mut listed = self.parameters.iter().peekable();
        (0..).map(move |index| listed.next_if(|entry| entry.0 == index).map(|entry| entry.1).unwrap_or_default())
    }
}

/// The attribute lists of a module.
#[derive(Default, Debug)]
pub struct AttributeLists {
    /// The lists by their ids, which count from 1.
    lists: Vec<AttributeList>,
    empty: AttributeList,
}

#[derive(Clone, Copy)]
enum Group {
    Function(AttributeSetId),
    Result(ParamAttributes),
    Parameter(usize, ParamAttributes),
}

/// Decodes the attributes of a module.
pub struct AttributeDecoder<'d> {
    pub stream: &'d Stream<'d>,
    pub module: &'d Module<'d>,
    pub types: &'d TypeTable,
    pub llvm_version: u32,
}

impl AttributeLists {
    /// Returns the list with the id `id`, which is an operand of `operands`.
    #[inline]
    pub fn get(&self, id: u64, operands: &Operands<'_>) -> Result<&AttributeList> {
        let Some(index) = id.checked_sub(1) else { return Ok(&self.empty) };
        self.lists.get(index as usize).ok_or_else(|| operands.error(format!("the attribute list {id} is not defined")))
    }
}

impl AttributeDecoder<'_> {
    pub fn read_lists(&self, mut group_block: Block, mut list_block: Block) -> Result<AttributeLists> {
        let (mut record, mut groups, mut lists) = (Record::default(), FxHashMap::default(), Vec::new());
        while group_block.next_record(self.stream, &mut record)? {
            expect_code(&record, GROUP_RECORD)?;
            let mut operands = record.cursor();
            groups.insert(operands.take()?, self.decode_group(operands)?);
        }
        while list_block.next_record(self.stream, &mut record)? {
            expect_code(&record, LIST_RECORD)?;
            let mut list = AttributeList::default();
            for id in &record.operands {
                match *groups
                    .get(id)
                    .ok_or_else(|| record.cursor().error(format!("the attribute group {id} is not defined")))?
                {
                    Group::Function(set) => list.function = set,
                    Group::Result(attributes) => list.result = attributes,
                    Group::Parameter(index, attributes) => list.parameters.push((index, attributes)),
                }
            }
            list.parameters.sort_by_key(|entry| entry.0);
            list.parameters.dedup_by_key(|entry| entry.0);
            lists.push(list);
        }
        Ok(AttributeLists { lists, empty: AttributeList::default() })
    }

    fn decode_group(&self, mut operands: Operands<'_>) -> Result<Group> {
        let (index, mut attributes) = (operands.take()?, Vec::new());
        while !operands.is_empty() {
            attributes.push(self.decode_attribute(&mut operands)?);
        }
        let group = match index {
            FUNCTION_INDEX => self.module.intern_function_attributes(attributes).map(Group::Function),
            0 => self.module.intern_parameter_attributes(attributes).map(Group::Result),
            _ => {
                self.module.intern_parameter_attributes(attributes).map(|set| Group::Parameter(index as usize - 1, set))
            }
        };
        group.map_err(Error::at(operands.position))
    }

    fn decode_attribute(&self, operands: &mut Operands<'_>) -> Result<Attribute> {
        let form = operands.take()?;
        if let 3 | 4 = form {
            let key = operands.take_terminated_bytes()?;
            let value = if form == 4 { operands.take_terminated_bytes()? } else { Vec::new() };
            return Ok(Attribute::string(&String::from_utf8_lossy(&key), &String::from_utf8_lossy(&value)));
        }
        let code = operands.take()?;
        let kind = AttributeKind::ALL.get((code as usize).wrapping_sub(1));
        let &kind = kind.ok_or_else(|| unknown_code_error(operands.position, "the attribute", code))?;
        let value = match (form, kind.argument_kind()) {
            // These had no argument at first.
            (0, ArgumentKind::UnwindTable) => AttributeValue::Int(2),
            (0, ArgumentKind::OptionalSize) => AttributeValue::Int(u64::MAX),
            (0, _) => AttributeValue::None,
            (1, ArgumentKind::Memory) => AttributeValue::Int(self.upgrade_memory_effects(operands.take()?)),
            (1, _) => AttributeValue::Int(operands.take()?),
            (6, _) => AttributeValue::Type(self.types.take(operands)?),
            (7, _) => AttributeValue::Range(Box::new(operands.take_range()?)),
            (8, _) => {
                let [count, _width] = operands.take_array()?;
                let bounds = operands.take_slice(count.saturating_mul(2))?.as_chunks().0;
                AttributeValue::RangeList(
                    bounds.iter().map(|&[start, end]| (decode_signed(start), decode_signed(end))).collect(),
                )
            }
            _ => return Err(unknown_code_error(operands.position, "the form of attribute", form)),
        };
        Ok(Attribute::Keyword(kind, value))
    }

    /// Converts the argument of `memory`, whose top byte is the version of its layout. A location that its writer did not know
    /// has the default access, as in text.
    fn upgrade_memory_effects(&self, encoded: u64) -> u64 {
        let (known, default) = match encoded >> 56 {
            0 => (ARGUMENT_MEMORY | INACCESSIBLE_MEMORY, encoded >> 4 & 3),
            _ if self.llvm_version < 22 => (!TARGET_MEMORY, encoded >> OTHER_MEMORY.trailing_zeros() & 3),
            _ => (ALL_MEMORY, 0),
        };
        (encoded & known | (default * READ_MEMORY) & !known) & ALL_MEMORY
    }
}

fn expect_code(record: &Record, code: u64) -> Result<()> {
    if record.code == code {
        Ok(())
    } else {
        Err(unknown_code_error(record.position(), "the attribute record", record.code))
    }
}
