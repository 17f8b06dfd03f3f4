//! The declarations of functions, variables, aliases and comdats.

use mcc_ir::{
    Comdat, ComdatId, ComdatKind, Convention, Definition, Error, FunctionHeader, Global, GlobalFlags, GlobalId,
    GlobalKind, Linkage, ModuleBuilder, Name, Parameter, Result, SourceOffset, TlsModel, Type, Visibility,
};

use super::BitcodeIndex;
use super::codes::module::*;
use super::constants::ConstantDecoder;
use super::record::{Operands, Record, RecordList, unknown_code_error};
use super::stream::Block;

/// The bytes of textual IR that one byte of a function's bitcode stands for, in [`Definition::size`].
const TEXT_BYTES_PER_BYTE: u64 = 5;
/// The same for a whole initializer, whose size is not known before it is decoded.
const INITIALIZER_TEXT_BYTES: u32 = 100;

/// The records that declare globals, and the tables that those index.
#[derive(Default)]
pub struct GlobalRecords {
    /// The globals, by their value ids.
    globals: RecordList,
    comdats: RecordList,
    section_names: Vec<Vec<u8>>,
    collector_names: Vec<Vec<u8>>,
}

type ConstantField = fn(&mut FunctionHeader) -> &mut Option<Box<(Type, mcc_ir::Constant)>>;

/// A constant in a function's header. It may name any global, so it is decoded after all of them.
pub struct HeaderConstant {
    function: GlobalId,
    field: ConstantField,
    value_id: u64,
}

impl HeaderConstant {
    pub(super) fn decode(self, index: &BitcodeIndex<'_>, builder: &mut ModuleBuilder<'_>) -> Result<()> {
        let module = builder.module();
        let (ty, constant) =
            ConstantDecoder::new(module, index, module[self.function].position).decode(self.value_id)?;
        module.types.check_member_type(ty).map_err(Error::at(module[self.function].position))?;
        let header = builder.get_global_mut(self.function)?.function_mut().expect("the global is a function");
        *(self.field)(header) = Some(Box::new((ty, constant)));
        Ok(())
    }
}

impl GlobalRecords {
    pub fn add(&mut self, record: &Record) {
        match record.code {
            SECTION_NAME => self.section_names.push(record.cursor().take_bytes()),
            COLLECTOR_NAME => self.collector_names.push(record.cursor().take_bytes()),
            COMDAT => _ = self.comdats.push(record),
            _ => _ = self.globals.push(record),
        }
    }

    /// Adds the comdats and the globals to the module. `bodies` are the blocks of the defined functions, in order.
    pub(super) fn declare_all<'a>(
        &self,
        index: &mut BitcodeIndex<'a>,
        builder: &mut ModuleBuilder<'a>,
        string_table: &'a [u8],
        bodies: Vec<Block>,
    ) -> Result<Vec<HeaderConstant>> {
        let count = self.globals.count();
        builder.reserve_globals(count);
        index.globals = vec![GlobalId::new(0); count];
        index.bodies.reserve(bodies.len());
        let (bodies, header_constants) = (bodies.into_iter(), Vec::new());
        let mut decoder =
            GlobalDecoder { records: self, index, builder, string_table, bodies, header_constants, unnamed_count: 0 };
        for (_, mut operands) in self.comdats.iter() {
            let (name, code) = (decoder.take_string(&mut operands)?.into(), operands.take()?);
            let kind = operands.decode_enumerator("the kind of comdat", ComdatKind::ALL, code.wrapping_sub(1))?;
            decoder.builder.add_comdat(Comdat { name, kind });
        }
        for kind in [VARIABLE, ALIAS, IFUNC, FUNCTION] {
            for (value_id, (_, operands)) in self.globals.iter().enumerate().filter(|(_, record)| record.0 == kind) {
                decoder.index.globals[value_id] = decoder.declare(kind, operands)?;
            }
        }
        match decoder.bodies.next() {
            Some(extra) => Err(Error::new(extra.get_offset(), "this body belongs to no function")),
            None => Ok(decoder.header_constants),
        }
    }
}

struct GlobalDecoder<'d, 'a> {
    records: &'d GlobalRecords,
    index: &'d mut BitcodeIndex<'a>,
    builder: &'d mut ModuleBuilder<'a>,
    string_table: &'a [u8],
    bodies: std::vec::IntoIter<Block>,
    header_constants: Vec<HeaderConstant>,
    unnamed_count: u32,
}

impl<'a> GlobalDecoder<'_, 'a> {
    /// Consumes the offset and the length of a string in the string table.
    fn take_string(&self, operands: &mut Operands<'_>) -> Result<&'a [u8]> {
        let (offset, length) = (operands.take_optional() as usize, operands.take_optional() as usize);
        let string = if length == 0 {
            Some(&[][..])
        } else {
            self.string_table.get(offset..).and_then(|rest| rest.get(..length))
        };
        string
            .filter(|string| !string.contains(&0))
            .ok_or_else(|| operands.error("this name is not in the string table, or has a zero byte"))
    }

    fn declare(&mut self, kind: u64, mut operands: Operands<'_>) -> Result<GlobalId> {
        let (id, mut name) = (self.builder.module().globals.next_idx(), Name::from(self.take_string(&mut operands)?));
        let numbered = name.is_empty();
        if numbered {
            name = self.unnamed_count.to_string().into_bytes().into();
            self.unnamed_count += 1;
        }
        let (position, value_type) = (operands.position, self.index.types.take(&mut operands)?);
        let mut global = Global { numbered, position, ..Global::declaration(name, GlobalKind::Alias, value_type) };
        match kind {
            VARIABLE => self.decode_variable(id, &mut global, &mut operands)?,
            FUNCTION => self.decode_function(id, &mut global, &mut operands)?,
            _ => self.decode_alias(id, &mut global, &mut operands, kind == IFUNC)?,
        }
        self.builder.add_global(global)
    }

    fn set_initializer(&mut self, id: GlobalId, global: &mut Global<'a>, value_id: u64) {
        global.definition = Some(Definition { position: global.position, size: INITIALIZER_TEXT_BYTES });
        self.index.initializers.insert(id, value_id);
    }

    fn decode_variable(&mut self, id: GlobalId, global: &mut Global<'a>, operands: &mut Operands<'_>) -> Result<()> {
        self.builder.module().types.check_member_type(global.value_type).map_err(Error::at(global.position))?;
        let [properties, initializer, linkage, align, section] = operands.take_array()?;
        global.kind = GlobalKind::Variable { constant: properties & 1 != 0 };
        global.pointer_type = operands.decode_pointer_type(properties >> 2)?;
        if let Some(value_id) = initializer.checked_sub(1) {
            self.set_initializer(id, global, value_id);
        }
        global.linkage = decode_linkage(linkage, global.position)?;
        global.align = operands.decode_alignment(align)?;
        global.section =
            get_listed(&self.records.section_names, section, "section", operands)?.cloned().map(Name::from);
        global.visibility = take_visibility(operands)?;
        global.thread_local = take_thread_local(operands)?;
        take_unnamed_addr(global, operands);
        global.flags.set(GlobalFlags::EXTERNALLY_INITIALIZED, operands.take_optional() != 0);
        take_storage_class(global, operands);
        global.comdat = self.take_comdat(operands)?;
        global.variable_attributes = self.index.attributes.get(operands.take_optional(), operands)?.function;
        global.dso_local = operands.take_optional() != 0;
        global.partition = self.take_partition(operands)?;
        let sanitizers = operands.take_optional();
        for (bit, (flag, _)) in GlobalFlags::SANITIZER_KEYWORDS.into_iter().enumerate() {
            global.flags.set(flag, sanitizers >> bit & 1 != 0);
        }
        let code_model = get_listed(
            &["tiny", "small", "kernel", "medium", "large"],
            operands.take_optional(),
            "code model",
            operands,
        )?;
        global.code_model = code_model.map(|name| name.as_bytes().into());
        Ok(())
    }

    fn decode_function(&mut self, id: GlobalId, global: &mut Global<'a>, operands: &mut Operands<'_>) -> Result<()> {
        let types = &self.builder.module().types;
        if !types.is_function(global.value_type) {
            return Err(operands.error("a function must have a function type"));
        }
        let [convention, is_declaration, linkage, attributes, align, section] = operands.take_array()?;
        let list = self.index.attributes.get(attributes, operands)?;
        let params = types.signature(global.value_type).params.iter().zip(list.parameters());
        let mut header = FunctionHeader {
            convention: Convention::from_number(convention as u16),
            params: params.map(|(&ty, attributes)| Parameter { ty, attributes }).collect(),
            result: list.result,
            attributes: list.function,
            ..FunctionHeader::default()
        };
        global.linkage = decode_linkage(linkage, global.position)?;
        global.align = operands.decode_alignment(align)?;
        global.section =
            get_listed(&self.records.section_names, section, "section", operands)?.cloned().map(Name::from);
        global.visibility = take_visibility(operands)?;
        let collector =
            get_listed(&self.records.collector_names, operands.take_optional(), "garbage collector", operands)?;
        header.collector = collector.map(|name| name[..].into());
        take_unnamed_addr(global, operands);
        self.take_header_constant(id, |header| &mut header.prologue, operands);
        take_storage_class(global, operands);
        global.comdat = self.take_comdat(operands)?;
        self.take_header_constant(id, |header| &mut header.prefix, operands);
        self.take_header_constant(id, |header| &mut header.personality, operands);
        global.dso_local = operands.take_optional() != 0;
        let address_space = operands.take_optional();
        global.pointer_type = operands.decode_pointer_type(address_space)?;
        global.partition = self.take_partition(operands)?;
        let preferred_align = operands.take_optional();
        header.preferred_align = operands.decode_alignment(preferred_align)?;
        global.kind = GlobalKind::Function(header);
        if is_declaration == 0 {
            let body = self.bodies.next().ok_or_else(|| operands.error("the body of this function is missing"))?;
            let size = (TEXT_BYTES_PER_BYTE * (body.end - body.position) / 8).try_into().unwrap_or(u32::MAX);
            global.definition = Some(Definition { position: body.get_offset(), size });
            self.index.bodies.insert(id, body);
        }
        Ok(())
    }

    fn decode_alias(
        &mut self,
        id: GlobalId,
        global: &mut Global<'a>,
        operands: &mut Operands<'_>,
        is_ifunc: bool,
    ) -> Result<()> {
        let [address_space, target, linkage] = operands.take_array()?;
        global.pointer_type = operands.decode_pointer_type(address_space)?;
        self.set_initializer(id, global, target);
        global.linkage = decode_linkage(linkage, global.position)?;
        global.visibility = take_visibility(operands)?;
        if is_ifunc {
            global.kind = GlobalKind::IFunc;
        } else {
            take_storage_class(global, operands);
            global.thread_local = take_thread_local(operands)?;
            take_unnamed_addr(global, operands);
        }
        global.dso_local = operands.take_optional() != 0;
        global.partition = self.take_partition(operands)?;
        Ok(())
    }

    fn take_header_constant(&mut self, function: GlobalId, field: ConstantField, operands: &mut Operands<'_>) {
        let value_id = operands.take_optional().checked_sub(1);
        self.header_constants.extend(value_id.map(|value_id| HeaderConstant { function, field, value_id }));
    }

    fn take_comdat(&self, operands: &mut Operands<'_>) -> Result<Option<ComdatId>> {
        let number = operands.take_optional();
        let comdat = get_listed(&self.builder.module().comdats.raw, number, "comdat", operands)?;
        Ok(comdat.map(|_| ComdatId::new(number as usize - 1)))
    }

    fn take_partition(&self, operands: &mut Operands<'_>) -> Result<Option<Box<[u8]>>> {
        Ok(Some(self.take_string(operands)?).filter(|name| !name.is_empty()).map(Box::from))
    }
}

/// Returns the entry `number` of `table`, counting from 1, or `None` for 0. `what` names an entry.
fn get_listed<'t, T>(table: &'t [T], number: u64, what: &str, operands: &Operands<'_>) -> Result<Option<&'t T>> {
    let get =
        |index| table.get(index as usize).ok_or_else(|| operands.error(format!("the {what} {number} is not defined")));
    number.checked_sub(1).map(get).transpose()
}

fn decode_linkage(code: u64, position: SourceOffset) -> Result<Linkage> {
    Ok(match code {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 => Linkage::Common,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        16 => Linkage::Weak,
        17 => Linkage::WeakOdr,
        18 => Linkage::LinkOnce,
        19 => Linkage::LinkOnceOdr,
        _ => return Err(unknown_code_error(position, "the linkage", code)),
    })
}

fn take_visibility(operands: &mut Operands<'_>) -> Result<Visibility> {
    let code = operands.take_optional();
    operands.decode_enumerator("the visibility", Visibility::ALL, code)
}

fn take_thread_local(operands: &mut Operands<'_>) -> Result<Option<TlsModel>> {
    Ok(get_listed(TlsModel::ALL, operands.take_optional(), "thread-local model", operands)?.copied())
}

fn take_unnamed_addr(global: &mut Global<'_>, operands: &mut Operands<'_>) {
    let code = operands.take_optional();
    global.unnamed_addr = code == 1;
    global.flags.set(GlobalFlags::LOCAL_UNNAMED_ADDR, code == 2);
}

fn take_storage_class(global: &mut Global<'_>, operands: &mut Operands<'_>) {
    let code = operands.take_optional();
    global.flags.set(GlobalFlags::DLLIMPORT, code == 1);
    global.flags.set(GlobalFlags::DLLEXPORT, code == 2);
}
