//! Constants as bytes, and the parts of them that only the linker can finish.

use mcc_ir::{Constant, DataLayout, GlobalId, Opcode, Result, Type, Types};
use object::elf;

use super::Builder;
use super::model::{Binding, Place, Relocation, SectionId, SymbolId};

/// `plus - minus + constant`: all that a relocation can compute.
#[derive(Clone, Copy, Default, Debug)]
pub struct Linear {
    pub plus: Option<GlobalId>,
    pub minus: Option<GlobalId>,
    pub constant: i64,
}

impl Linear {
    /// The value of a scalar constant, if it has this form. Bits beyond the type's width are arbitrary.
    pub fn evaluate(layout: &DataLayout, ty: Type, value: &Constant) -> Option<Linear> {
        let (opcode, operands) = match value {
            Constant::Zero | Constant::Undef | Constant::Poison => return Some(Linear::default()),
            &Constant::Bits(bits) => return Some(Linear::number(bits as i64)),
            &Constant::Address(global, constant) => return Some(Linear { plus: Some(global), minus: None, constant }),
            Constant::Expression(opcode, operands) if !ty.is_vector() => (*opcode, operands),
            _ => return None,
        };
        let operand = |index: usize| operands.get(index).and_then(|(ty, value)| Linear::evaluate(layout, *ty, value));
        match opcode {
            Opcode::Add | Opcode::PtrAdd if ty.bits() <= 64 => operand(0)?.add(operand(1)?),
            Opcode::Sub if ty.bits() <= 64 => operand(0)?.add(operand(1)?.negated()),
            Opcode::Trunc | Opcode::PtrToInt | Opcode::IntToPtr | Opcode::Bitcast | Opcode::AddrSpaceCast => {
                // No relocation can clear the upper bits of an address that has been narrowed.
                operand(0).filter(|_| layout.bits(operands[0].0) >= layout.bits(ty).min(64))
            }
            _ => None,
        }
    }

    fn number(constant: i64) -> Linear {
        Linear { constant, ..Linear::default() }
    }

    fn negated(self) -> Linear {
        Linear { plus: self.minus, minus: self.plus, constant: self.constant.wrapping_neg() }
    }

    fn add(mut self, mut other: Linear) -> Option<Linear> {
        for (plus, minus) in [(&mut self.plus, &mut other.minus), (&mut other.plus, &mut self.minus)] {
            if plus == minus {
                (*plus, *minus) = (None, None);
            }
        }
        let only = |a: Option<GlobalId>, b: Option<GlobalId>| (a.is_none() || b.is_none()).then_some(a.or(b));
        let constant = self.constant.wrapping_add(other.constant);
        Some(Linear { plus: only(self.plus, other.plus)?, minus: only(self.minus, other.minus)?, constant })
    }
}

/// A field of an [`Image`] that depends on addresses.
#[derive(Clone, Copy, Debug)]
struct Field {
    offset: u64,
    size: usize,
    value: Linear,
}

/// A field that subtracts an address, and so must wait until every symbol has its place.
#[derive(Clone, Copy, Debug)]
pub struct Difference {
    owner: GlobalId,
    section: SectionId,
    field: Field,
}

/// A field of `size` bytes at `offset` in `section` that holds `plus - minus + addend`.
#[derive(Clone, Copy, Debug)]
pub struct DifferenceField {
    pub section: SectionId,
    pub offset: u64,
    pub size: usize,
    pub plus: SymbolId,
    pub minus: SymbolId,
    pub addend: i64,
    /// Whether the entry of `plus` in the procedure linkage table may stand for it.
    pub allows_plt: bool,
}

/// A constant as it lies in memory.
#[derive(Debug)]
pub struct Image {
    pub bytes: Vec<u8>,
    fields: Vec<Field>,
}

impl Image {
    /// Whether every byte is known now.
    pub fn is_complete(&self) -> bool {
        self.fields.is_empty()
    }

    /// Whether any byte depends on where the program is loaded.
    pub fn has_addresses(&self) -> bool {
        self.fields.iter().any(|field| field.value.minus.is_none())
    }

    /// Recurses as deep as the type nests, which the reader limits.
    fn store(&mut self, types: &Types, offset: u64, ty: Type, value: &Constant) -> Option<()> {
        let layout = types.data_layout();
        match value {
            Constant::Zero | Constant::Undef | Constant::Poison => {}
            Constant::Bytes(bytes) => self.copy(offset, bytes),
            Constant::Bits(bits) => self.copy(offset, &bits.to_le_bytes()[..layout.store_size(ty).min(8) as usize]),
            Constant::Aggregate(lanes) if ty.is_vector() => {
                for (index, lane) in (0..).zip(lanes) {
                    self.store_lane(types, 8 * offset + index * u64::from(layout.bits(ty)), ty.element(), lane)?;
                }
            }
            Constant::Aggregate(members) => {
                for (index, member) in (0..).zip(members) {
                    self.store(types, offset + types.member_offset(ty, index)?, types.member(ty, index)?, member)?;
                }
            }
            Constant::Address(..) | Constant::Expression(..) => {
                let (value, size) = (Linear::evaluate(layout, ty, value)?, layout.bits(ty).min(64) as usize / 8);
                if !layout.bits(ty).is_multiple_of(8) {
                    return None;
                } else if value.plus.is_none() && value.minus.is_none() {
                    self.copy(offset, &value.constant.to_le_bytes()[..size]);
                } else {
                    self.fields.push(Field { offset, size, value });
                }
            }
        }
        Some(())
    }

    /// The lanes of a vector are packed, even if they are not whole bytes.
    fn store_lane(&mut self, types: &Types, first_bit: u64, ty: Type, value: &Constant) -> Option<()> {
        if ty.bits().is_multiple_of(8) {
            return self.store(types, first_bit / 8, ty, value);
        }
        let mut lane = Image { bytes: vec![0; ty.bits().div_ceil(8) as usize], fields: Vec::new() };
        lane.store(types, 0, ty, value)?;
        for bit in 0..ty.bits() as usize {
            let to = first_bit as usize + bit;
            self.bytes[to / 8] |= (lane.bytes[bit / 8] >> (bit % 8) & 1) << (to % 8);
        }
        Some(())
    }

    fn copy(&mut self, offset: u64, bytes: &[u8]) {
        self.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// Whether a constant may be given all zero bits.
pub fn is_zero(value: &Constant) -> bool {
    match value {
        Constant::Zero | Constant::Undef | Constant::Poison | Constant::Bits(0) => true,
        Constant::Bytes(bytes) => bytes.iter().all(|&byte| byte == 0),
        Constant::Aggregate(members) => members.iter().all(is_zero),
        _ => false,
    }
}

impl Builder<'_> {
    /// How a constant that belongs to `owner` lies in memory.
    pub(super) fn layout(&self, owner: GlobalId, ty: Type) -> Result<mcc_ir::Layout> {
        let layout = self.module.types.layout(ty).filter(|layout| !layout.scalable);
        layout.ok_or_else(|| self.error(owner, "holds data of no fixed size"))
    }

    /// The bytes of a constant that belongs to `owner`.
    pub(super) fn image(&self, owner: GlobalId, ty: Type, value: &Constant) -> Result<Image> {
        let size = self.layout(owner, ty)?.size;
        self.check_room(owner, size)?;
        let mut image = Image { bytes: vec![0; size as usize], fields: Vec::new() };
        image.store(&self.module.types, 0, ty, value).ok_or_else(|| self.inexpressible(owner))?;
        Ok(image)
    }

    /// Appends an image to a section.
    pub(super) fn append_image(&mut self, owner: GlobalId, section: SectionId, image: &Image) -> Result<()> {
        let start = self.object.sections[section].append(&image.bytes, false);
        for &field in &image.fields {
            let field = Field { offset: start + field.offset, ..field };
            let Linear { plus: Some(target), minus: None, constant: addend } = field.value else {
                // The target may need a local alias, which must be known before aliases are resolved.
                if let Some(target) = field.value.plus {
                    self.symbol_for_code(target);
                }
                self.differences.push(Difference { owner, section, field });
                continue;
            };
            let kind = match field.size {
                _ if self.module[target].thread_local.is_some() => {
                    return Err(self.error(owner, "holds the address of a thread-local, which is not a constant"));
                }
                8 => elf::R_AARCH64_ABS64,
                4 => elf::R_AARCH64_ABS32,
                2 => elf::R_AARCH64_ABS16,
                _ => return Err(self.inexpressible(owner)),
            };
            let symbol = self.symbol(target);
            self.object.sections[section].relocations.push(Relocation { offset: field.offset, kind, symbol, addend });
        }
        Ok(())
    }

    /// Turns each difference of addresses into a number or a relative relocation.
    pub(super) fn resolve_differences(&mut self) -> Result<()> {
        for Difference { owner, section, field } in std::mem::take(&mut self.differences) {
            self.resolve_difference(section, field).ok_or_else(|| self.inexpressible(owner))?;
        }
        Ok(())
    }

    fn resolve_difference(&mut self, section: SectionId, Field { offset, size, value }: Field) -> Option<()> {
        let target = &self.module[value.plus?];
        let (plus, minus) = (self.symbol_for_code(value.plus?), self.symbol(value.minus?));
        // The address of such a function means nothing, so its entry in the procedure linkage table will do.
        let allows_plt = target.function().is_some() && target.unnamed_addr && !target.dso_local;
        let field = DifferenceField { section, offset, size, plus, minus, addend: value.constant, allows_plt };
        self.write_difference(field).map(drop)
    }

    /// Writes the value of `field` and returns it, or else adds a relocation and returns 0. Returns `None` if no
    /// relocation can compute it.
    pub(super) fn write_difference(&mut self, field: DifferenceField) -> Option<i64> {
        let DifferenceField { section, offset, size, plus, minus, addend, allows_plt } = field;
        let Place::At(base_section, base) = self.object.symbols[minus].place else { return None };
        let from_base = |to: u64| addend.wrapping_add(to.wrapping_sub(base) as i64);
        let plus_symbol = &self.object.symbols[plus];
        if let Place::At(plus_section, to) = plus_symbol.place
            && plus_section == base_section
            && plus_symbol.binding != Binding::Weak
            && self.object.sections[base_section].key.entry_size == 0
        {
            let bytes = &mut self.object.sections[section].bytes[offset as usize..][..size];
            bytes.copy_from_slice(&from_base(to).to_le_bytes()[..size]);
            return Some(from_base(to));
        }
        let kind = match size {
            _ if base_section != section => return None,
            8 => elf::R_AARCH64_PREL64,
            4 if allows_plt => elf::R_AARCH64_PLT32,
            4 => elf::R_AARCH64_PREL32,
            2 => elf::R_AARCH64_PREL16,
            _ => return None,
        };
        let relocation = Relocation { offset, kind, symbol: plus, addend: from_base(offset) };
        self.object.sections[section].relocations.push(relocation);
        Some(0)
    }

    fn inexpressible(&self, owner: GlobalId) -> mcc_ir::Error {
        self.error(owner, "holds a constant expression that no ELF relocation can compute")
    }
}
