//! The type table. Every typed pointer becomes `ptr`, and every byte type an integer.

use mcc_ir::syntax::symbol;
use mcc_ir::{Compound, Error, Kind, ModuleBuilder, Result, Signature, SourceOffset, Type, limits};

use super::codes::ty;
use super::record::{Operands, Record, RecordList, unknown_code_error};
use super::stream::{Block, Stream};

/// The types of a module, by their ids.
#[derive(Default, Debug)]
pub struct TypeTable {
    types: Vec<Type>,
    /// Whether any is a byte type, which a `bitcast` may convert to and from a pointer.
    pub has_byte_type: bool,
}

#[cold]
fn undefined_type_error(position: SourceOffset, id: u64) -> Error {
    Error::new(position, format!("the type {id} is not defined"))
}

impl TypeTable {
    pub fn read(stream: &Stream<'_>, mut block: Block, builder: &mut ModuleBuilder<'_>) -> Result<TypeTable> {
        let (mut record, mut name, mut unnamed_count) = (Record::default(), None, 0..);
        let (mut records, mut names) = (RecordList::default(), Vec::new());
        while block.next_record(stream, &mut record)? {
            match record.code {
                ty::COUNT => {}
                ty::NAME => name = Some(record.cursor().take_bytes()),
                code => {
                    records.push(&record);
                    names.push(match (code, name.take()) {
                        (ty::NAMED_STRUCT | ty::OPAQUE, Some(name)) => symbol('%', &name).to_string().into_bytes(),
                        (ty::NAMED_STRUCT | ty::OPAQUE, None) => {
                            format!("%{}", unnamed_count.next().unwrap_or(0)).into_bytes()
                        }
                        (_, name) => name.unwrap_or_default(),
                    });
                }
            }
        }
        let mut decoder = TypeDecoder { records: &records, names, types: vec![None; records.count()], builder };
        let types =
            (0..records.count() as u64).map(|id| decoder.get(id, 0, block.get_offset())).collect::<Result<_>>()?;
        Ok(TypeTable { types, has_byte_type: records.iter().any(|(code, _)| code == ty::BYTE) })
    }

    /// Consumes the id of a type.
    #[inline]
    pub fn take(&self, operands: &mut Operands<'_>) -> Result<Type> {
        let id = operands.take()?;
        self.types.get(id as usize).copied().ok_or_else(|| undefined_type_error(operands.position, id))
    }
}

/// Decodes each type after those that it contains, which in typed-pointer files may come later.
struct TypeDecoder<'d, 'a> {
    records: &'d RecordList,
    names: Vec<Vec<u8>>,
    types: Vec<Option<Type>>,
    builder: &'d mut ModuleBuilder<'a>,
}

impl TypeDecoder<'_, '_> {
    fn get(&mut self, id: u64, depth: u32, position: SourceOffset) -> Result<Type> {
        if let Some(ty) = *self.types.get(id as usize).ok_or_else(|| undefined_type_error(position, id))? {
            return Ok(ty);
        }
        // This also ends a type that contains itself.
        if depth > limits::NESTING {
            return Err(Error::new(position, limits::describe_nesting_limit()));
        }
        let ty = self.decode(id as usize, depth + 1)?;
        Ok(*self.types[id as usize].insert(ty))
    }

    fn get_all(&mut self, ids: &[u64], depth: u32, position: SourceOffset) -> Result<Box<[Type]>> {
        ids.iter().map(|&id| self.get(id, depth, position)).collect()
    }

    fn decode(&mut self, id: usize, depth: u32) -> Result<Type> {
        let (code, mut operands) = self.records.get(id);
        let position = operands.position;
        let compound = match code {
            ty::INTEGER | ty::BYTE => return operands.take().and_then(|bits| operands.decode_int_type(bits)),
            ty::POINTER => return operands.take().and_then(|space| operands.decode_pointer_type(space)),
            ty::TYPED_POINTER => {
                return operands.take_array().and_then(|[_, space]| operands.decode_pointer_type(space));
            }
            ty::VECTOR => {
                let [lanes, element] = operands.take_array()?;
                let (element, is_scalable) = (self.get(element, depth, position)?, operands.take_optional() != 0);
                let types = &self.builder.module().types;
                return types
                    .create_vector(element, lanes.try_into().unwrap_or(u32::MAX), is_scalable)
                    .map_err(Error::at(position));
            }
            ty::ARRAY => {
                let [length, element] = operands.take_array()?;
                Compound::Array { length, element: self.get(element, depth, position)? }
            }
            ty::STRUCT | ty::NAMED_STRUCT => {
                let (packed, fields) = (operands.take()? != 0, self.get_all(operands.rest, depth, position)?);
                Compound::Struct { name: (code == ty::NAMED_STRUCT).then(|| self.take_name(id)), fields, packed }
            }
            ty::OPAQUE => Compound::Opaque { name: self.take_name(id) },
            ty::FUNCTION => {
                let [variadic, result] = operands.take_array()?;
                let (result, params) =
                    (self.get(result, depth, position)?, self.get_all(operands.rest, depth, position)?);
                Compound::Function(Signature { result, params, variadic: variadic != 0 })
            }
            ty::TARGET => {
                let type_count = operands.take()?;
                let types = self.get_all(operands.take_slice(type_count)?, depth, position)?;
                Compound::Target {
                    name: self.take_name(id),
                    types,
                    numbers: operands.rest.iter().map(|&it| it as u32).collect(),
                }
            }
            _ => return decode_simple_type(code).ok_or_else(|| unknown_code_error(position, "the type record", code)),
        };
        let ty = self.builder.module().types.create_compound(compound).map_err(Error::at(position))?;
        if matches!(code, ty::NAMED_STRUCT | ty::OPAQUE) {
            self.builder.add_named_type(ty);
        }
        Ok(ty)
    }

    fn take_name(&mut self, id: usize) -> Box<[u8]> {
        std::mem::take(&mut self.names[id]).into()
    }
}

fn decode_simple_type(code: u64) -> Option<Type> {
    Some(match code {
        ty::VOID => Type::VOID,
        ty::HALF => Type::HALF,
        ty::BFLOAT => Type::BFLOAT,
        ty::FLOAT => Type::FLOAT,
        ty::DOUBLE => Type::DOUBLE,
        ty::FP128 => Type::FP128,
        ty::X86_FP80 => Type::simple(Kind::X86Fp80),
        ty::PPC_FP128 => Type::simple(Kind::PpcFp128),
        ty::LABEL => Type::LABEL,
        ty::TOKEN => Type::TOKEN,
        ty::METADATA => Type::METADATA,
        ty::X86_AMX => Type::simple(Kind::X86Amx),
        ty::X86_MMX => Type::I64.vector(1),
        _ => return None,
    })
}
