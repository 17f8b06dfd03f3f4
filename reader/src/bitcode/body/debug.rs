//! Source locations, debug records, and the calls that older files have in their place.
//!
//! A location or a record follows the instruction that it belongs to. Nothing here adds a value to the function.

use mcc_ir::{
    Constant, DebugKind, DebugLoc, DebugOperand, DebugRecord, DebugValue, MetadataId, Result, SourceLocation, Type,
    Value,
};

use super::BodyDecoder;
use crate::bitcode::codes::function::*;
use crate::bitcode::metadata::{DebugValueSource, Resolver, resolve_node};
use crate::bitcode::record::Operands;

impl BodyDecoder<'_> {
    /// Returns the function's location for the `DILocation` with the metadata index `index`.
    #[inline]
    fn import_location(&mut self, index: u64) -> Result<DebugLoc> {
        let Ok(key) = u32::try_from(index) else { return Ok(DebugLoc::NONE) };
        let mut resolver = self.scratch.metadata.create_resolver(self.module, self.index, &self.scratch.constants);
        self.builder.import_location(key, |key| resolver.decode_location(key))
    }

    #[inline]
    fn get_node(&mut self, index: u64, operands: &Operands<'_>) -> Result<MetadataId> {
        resolve_node(&mut self.create_resolver(), index, operands)
    }

    #[inline]
    fn get_last_instruction(&self, operands: &Operands<'_>) -> Result<Value> {
        self.scratch
            .instructions
            .last()
            .copied()
            .ok_or_else(|| operands.error("this record must follow an instruction"))
    }

    #[inline]
    pub(super) fn decode_location(&mut self, code: u64, operands: &mut Operands<'_>) -> Result<()> {
        if code == LOCATION {
            let [line, column, scope, inlined_at] = operands.take_array()?;
            let scope = self.get_node(scope.wrapping_sub(1), operands)?;
            let inlined_at = if inlined_at == 0 { DebugLoc::NONE } else { self.import_location(inlined_at - 1)? };
            let location = SourceLocation { line: line as u32, column: column as u32, scope, inlined_at };
            self.location = self.builder.debug_info_mut().add_location(location);
        }
        match self.get_last_instruction(operands)? {
            Value::NONE => match self.pending_record.take() {
                Some(record) => self.builder.add_debug_record(DebugRecord { location: self.location, ..record }),
                None => Ok(()),
            },
            instruction => self.builder.attach_location(instruction, self.location),
        }
    }

    pub(super) fn decode_debug_record(&mut self, code: u64, operands: &mut Operands<'_>) -> Result<()> {
        let (instruction, [location, variable]) = (self.get_last_instruction(operands)?, operands.take_array()?);
        let kind = match code {
            DEBUG_DECLARE => DebugKind::Declare,
            DEBUG_DECLARE_VALUE => DebugKind::DeclareValue,
            DEBUG_ASSIGN => DebugKind::Assign,
            DEBUG_LABEL => DebugKind::Label,
            _ => DebugKind::Value,
        };
        let (location, variable) = (self.import_location(location)?, self.get_node(variable, operands)?);
        let mut record = DebugRecord { kind, variable, location, value: DebugValue::default(), storage: None };
        if code == DEBUG_SIMPLE_VALUE {
            let (expression, id) = (operands.take()?, self.take_id(operands)?);
            record.value = self.create_debug_value(&[id], false, expression, operands)?;
        } else if kind != DebugKind::Label {
            let [expression, value] = operands.take_array()?;
            record.value = self.decode_debug_value(value, expression, operands)?;
        }
        if kind == DebugKind::Assign {
            let [id, expression, address] = operands.take_array()?;
            record.storage =
                Some((self.get_node(id, operands)?, self.decode_debug_value(address, expression, operands)?));
        }
        self.builder.add_debug_record_before(instruction, record)
    }

    /// Decodes the arguments of a call to a debug intrinsic. It becomes a record once its location follows.
    pub(super) fn decode_debug_call(&mut self, kind: DebugKind, operands: &mut Operands<'_>) -> Result<()> {
        let mut take_index = || self.take_id(operands);
        let (first, location) = (take_index()?, DebugLoc::NONE);
        let record = if kind == DebugKind::Label {
            DebugRecord {
                kind,
                variable: self.get_node(first, operands)?,
                location,
                value: DebugValue::default(),
                storage: None,
            }
        } else {
            let (variable, expression) = (take_index()?, take_index()?);
            let storage =
                if kind == DebugKind::Assign { Some([take_index()?, take_index()?, take_index()?]) } else { None };
            let (variable, value) =
                (self.get_node(variable, operands)?, self.decode_debug_value(first, expression, operands)?);
            let storage = match storage {
                Some([id, address, expression]) => {
                    Some((self.get_node(id, operands)?, self.decode_debug_value(address, expression, operands)?))
                }
                None => None,
            };
            DebugRecord { kind, variable, location, value, storage }
        };
        self.pending_record = Some(record);
        Ok(())
    }

    /// Decodes the value with the metadata index `value` under the expression with the metadata index `expression`.
    fn decode_debug_value(&mut self, value: u64, expression: u64, operands: &Operands<'_>) -> Result<DebugValue> {
        let resolver = self.create_resolver();
        let list = match resolver.get_debug_value(value) {
            DebugValueSource::Value(id) => return self.create_debug_value(&[id], false, expression, operands),
            DebugValueSource::Unknown => return self.create_debug_value(&[], false, expression, operands),
            DebugValueSource::List(list) => list,
        };
        let get_id = |&index: &u64| match resolver.get_debug_value(index) {
            DebugValueSource::Value(id) => Ok(id),
            _ => Err(operands.error("each member of a 'DIArgList' must be a value")),
        };
        let ids: smallvec::SmallVec<u64, 4> = list.iter().map(get_id).collect::<Result<_>>()?;
        self.create_debug_value(&ids, true, expression, operands)
    }

    fn create_debug_value(
        &mut self,
        ids: &[u64],
        is_list: bool,
        expression: u64,
        operands: &Operands<'_>,
    ) -> Result<DebugValue> {
        let first = self.builder.function().debug.operands.len();
        for (index, &id) in (first..).zip(ids) {
            let operand = if id < self.first_id || self.get_constant_entry(id).is_some() {
                let (ty, constant) = self.create_constant_decoder(operands).decode(id)?;
                DebugOperand::Constant(ty, constant)
            } else if let Some(value) = self.get_defined_value(id) {
                DebugOperand::Local(value)
            } else {
                self.scratch.forward_debug_operands.push((index, id));
                DebugOperand::Constant(Type::I1, Constant::Poison)
            };
            self.builder.debug_info_mut().operands.push(operand);
        }
        let resolver = self.scratch.metadata.create_resolver(self.module, self.index, &self.scratch.constants);
        let words = &mut self.builder.debug_info_mut().expression_words;
        let start = words.len() as u32;
        resolver.read_expression(expression, words)?;
        Ok(DebugValue {
            operands: first as u32..(first + ids.len()) as u32,
            is_list,
            expression: start..words.len() as u32,
        })
    }

    pub(super) fn resolve_debug_operands(&mut self) {
        for &(index, id) in &self.scratch.forward_debug_operands {
            if let Some(value) = self.get_defined_value(id) {
                self.builder.debug_info_mut().operands[index] = DebugOperand::Local(value);
            }
        }
    }
}
