//! What is known of global variables once the whole module has been read: which never change, and which never escape.

use mcc_ir::{Constant, Function, GlobalId, Linkage, Module, Type, Types, Value};
use oxc_index::IndexVec;
use smallvec::SmallVec;

/// The widest load that is folded, in bytes.
const MAX_LOAD_BYTES: usize = 64;

/// Returns `true` if the linker or the loader may replace the definition of `id` by one with other behavior.
pub(crate) fn is_interposable(module: &Module<'_>, id: GlobalId) -> bool {
    let global = &module[id];
    matches!(global.linkage, Linkage::LinkOnce | Linkage::Weak | Linkage::Common | Linkage::ExternWeak)
        || !global.dso_local && module.flag("SemanticInterposition").is_some_and(|flag| flag != 0)
}

/// Returns `true` if the definition of `id` is the one that runs. An ODR definition may be replaced by one that was
/// optimized differently, so what is inferred from its body need not hold.
pub(crate) fn has_exact_definition(module: &Module<'_>, id: GlobalId) -> bool {
    matches!(module[id].linkage, Linkage::External | Linkage::Internal | Linkage::Private)
        && !is_interposable(module, id)
}

/// What is known of one variable.
#[derive(Clone, Default, Debug)]
pub(crate) struct VariableFacts {
    /// Its contents, if they never change.
    pub(crate) contents: Option<Constant>,
    /// Whether its address is only ever loaded from and stored to.
    pub(crate) is_unescaped: bool,
}

/// The facts about all variables. The default knows nothing.
#[derive(Default, Debug)]
pub struct GlobalFacts {
    pub(crate) variables: IndexVec<GlobalId, VariableFacts>,
}

impl GlobalFacts {
    pub(crate) fn get_contents(&self, id: GlobalId) -> Option<&Constant> {
        self.variables.get(id)?.contents.as_ref()
    }

    pub(crate) fn is_unescaped(&self, id: GlobalId) -> bool {
        self.variables.get(id).is_some_and(|facts| facts.is_unescaped)
    }

    /// Returns the constant that a load of `ty` from `address` yields, if it is known.
    pub(crate) fn fold_load(
        &self,
        module: &Module<'_>,
        function: &mut Function,
        address: Value,
        ty: Type,
    ) -> Option<Value> {
        if ty.is_compound() || ty.is_scalable() || ty.bits() == 0 || !ty.bits().is_multiple_of(8) {
            return None;
        }
        let size = Some(ty.total_bits() as usize / 8).filter(|&size| size <= MAX_LOAD_BYTES)?;
        let part = self.find_subobject(module, function, address, size as u64)?;
        if let Constant::Address(target, offset) = *part.constant {
            let is_whole_pointer = part.offset == 0 && ty == part.ty && ty == module[target].pointer_type;
            return is_whole_pointer.then(|| function.global(ty, target, offset));
        }
        let mut bytes = [0; MAX_LOAD_BYTES];
        part.read_bytes(&module.types, &mut bytes[..size])?;
        if ty.is_pointer() && bytes != [0; MAX_LOAD_BYTES] || ty.bits() > 128 {
            return None;
        }
        let create_lane = |lane: &[u8]| {
            function.constant_u128(ty.element(), lane.iter().rfold(0, |high, &byte| high << 8 | u128::from(byte)))
        };
        let lanes: SmallVec<Value, 16> = bytes[..size].chunks(ty.bits() as usize / 8).map(create_lane).collect();
        Some(if ty.is_vector() { function.aggregate(ty, &lanes) } else { lanes[0] })
    }

    /// Returns the bytes before the terminator of the constant C string at `address`.
    pub(crate) fn get_string(&self, module: &Module<'_>, function: &Function, address: Value) -> Option<&[u8]> {
        let (id, offset) = function.as_global(address)?;
        let offset = u64::try_from(offset).ok()?;
        match self.get_contents(id)? {
            Constant::Zero if offset < module.types.layout(module[id].value_type)?.size => Some(&[]),
            Constant::Bytes(image) if module.types.member(module[id].value_type, 0) == Some(Type::I8) => {
                let rest = image.get(offset as usize..)?;
                Some(&rest[..memchr::memchr(0, rest)?])
            }
            _ => None,
        }
    }

    /// Returns the smallest member of a constant variable that contains the `size` bytes at `address`.
    fn find_subobject(
        &self,
        module: &Module<'_>,
        function: &Function,
        address: Value,
        size: u64,
    ) -> Option<Subobject<'_>> {
        let ((id, offset), types) = (function.as_global(address)?, &module.types);
        let (constant, offset) = (self.get_contents(id)?, u64::try_from(offset).ok()?);
        let contains = |part: &Subobject<'_>| types.layout(part.ty).is_some_and(|it| part.offset + size <= it.size);
        let mut part = Some(Subobject { ty: module[id].value_type, constant, offset }).filter(contains)?;
        while let Some((member, _)) = part.find_member(types).filter(|found| contains(&found.0)) {
            part = member;
        }
        (!types.data_layout().big_endian).then_some(part)
    }
}

/// A byte offset within a constant.
#[derive(Clone, Copy)]
struct Subobject<'a> {
    ty: Type,
    constant: &'a Constant,
    offset: u64,
}

impl<'a> Subobject<'a> {
    /// Returns the last member of a structure or array that starts at or before the offset, and the distance from the
    /// offset to the member after it.
    fn find_member(self, types: &Types) -> Option<(Subobject<'a>, u64)> {
        let Constant::Aggregate(members) = self.constant else { return None };
        let get_start = |member: &Constant| types.member_offset(self.ty, members.element_offset(member)? as u64);
        let index = members.partition_point(|member| get_start(member).is_some_and(|start| start <= self.offset));
        let constant = &members[index.checked_sub(1)?];
        let (ty, offset) = (types.member(self.ty, index as u64 - 1)?, self.offset - get_start(constant)?);
        let distance = members.get(index).and_then(get_start).map_or(u64::MAX, |next| next - self.offset);
        Some((Subobject { ty, constant, offset }, distance))
    }

    /// Copies the bytes from the offset on to `out`, which is zeroed. Padding and undefined bytes stay zero.
    fn read_bytes(mut self, types: &Types, mut out: &mut [u8]) -> Option<()> {
        let mut copy_from = |image: &[u8]| {
            out.iter_mut().zip(image.iter().skip(self.offset as usize)).for_each(|(to, &from)| *to = from);
        };
        match self.constant {
            Constant::Zero | Constant::Undef | Constant::Poison => {}
            Constant::Bits(bits) if self.ty.bits().is_multiple_of(8) => copy_from(&bits.to_le_bytes()),
            Constant::Bytes(image) if types.layout(self.ty)?.size == image.len() as u64 => copy_from(image),
            Constant::Aggregate(_) => {
                while !out.is_empty() {
                    let (member, distance) = self.find_member(types)?;
                    let (own, rest) = out.split_at_mut(distance.min(out.len() as u64) as usize);
                    member.read_bytes(types, own)?;
                    (self.offset, out) = (self.offset + own.len() as u64, rest);
                }
            }
            _ => return None,
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::with_test_function;

    #[test]
    fn loads_are_folded_within_and_across_members() {
        let text = "@g = constant { i8, i16, [2 x i32], ptr } { i8 1, i16 770, [2 x i32] [i32 4, i32 5], ptr @g }
            define void @f() { ret void }";
        with_test_function(text, |module, function, _| {
            let id = module.find(b"g").unwrap();
            let contents = Some(module.read_initializer(id).unwrap());
            let facts = GlobalFacts { variables: vec![VariableFacts { contents, is_unescaped: false }].into() };
            let mut load = |offset, ty| {
                let address = function.global(Type::PTR, id, offset);
                let value = facts.fold_load(module, function, address, ty)?;
                Some((function.as_bits(value), function.as_global(value)))
            };
            assert_eq!(load(0, Type::I32), Some((Some(0x0302_0001), None)));
            assert_eq!(load(4, Type::I64), Some((Some(5 << 32 | 4), None)));
            assert_eq!(load(16, Type::PTR), Some((None, Some((id, 0)))));
            for (offset, ty) in [(16, Type::I64), (12, Type::I64), (24, Type::I8), (-1, Type::I8)] {
                assert_eq!(load(offset, ty), None, "at offset {offset}");
            }
        });
    }
}
