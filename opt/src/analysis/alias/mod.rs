//! Whether two memory accesses may overlap, each question answered in constant time.
//!
//! Accesses are apart if their offsets from one base keep them so, if they are into distinct objects, if one is into a
//! local object whose address never escapes, or if their TBAA tags say so. Calls count by their memory effects.

mod objects;
mod tbaa;

use std::sync::Arc;

use mcc_ir::analysis::ReversePostOrder;
use mcc_ir::{
    Align, Build, Function, FunctionFlags, GlobalId, GlobalKind, MemoryEffects, Module, Opcode, ParamFlags, Type, Value,
};

pub(crate) use self::objects::static_size;
use self::objects::{Objects, get_object_extent};
use self::tbaa::TypeTags;
use super::effects::call_memory;
use super::globals::GlobalFacts;

/// How many constant steps of an address are added up.
const MAX_STEPS: usize = 8;
/// A call with more arguments is taken to reach anything that one of them might.
const MAX_ARGUMENTS: usize = 16;

/// What an address is a constant distance from.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Base {
    Value(Value),
    Global(GlobalId),
}

/// Some bytes of memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct MemoryLocation {
    pub(crate) base: Base,
    pub(crate) offset: i64,
    /// Unknown for a scalable vector or a variable length, and for a pointer that a call may use as it likes.
    pub(crate) size: Option<u64>,
    address: Value,
    /// The load or store whose TBAA tag applies.
    tagged: Option<Value>,
}

impl MemoryLocation {
    /// What a plain load or store touches.
    pub(crate) fn of(module: &Module<'_>, function: &Function, access: Value) -> MemoryLocation {
        let ty = accessed_type(function, access);
        let size = match module.types.layout(ty).filter(|layout| !layout.scalable) {
            Some(_) if !ty.is_compound() => Some(module.types.data_layout().store_size(ty)),
            layout => layout.map(|layout| layout.size),
        };
        MemoryLocation { tagged: Some(access), ..MemoryLocation::at(function, function.operand(access, 0), size) }
    }

    /// The same bytes, accessed as any type.
    pub(crate) fn untagged(self) -> MemoryLocation {
        MemoryLocation { tagged: None, ..self }
    }

    /// The bytes that a store writes, or a `memset`, `memcpy` or `memmove` of a constant length.
    pub(crate) fn of_write(module: &Module<'_>, function: &Function, inst: Value) -> Option<MemoryLocation> {
        let location = match function.op(inst) {
            Opcode::Store => MemoryLocation::of(module, function, inst),
            Opcode::MemSet | Opcode::MemCopy | Opcode::MemMove => MemoryLocation::of_bulk_operand(function, inst, 0),
            _ => return None,
        };
        Some(location).filter(|location| location.size.is_some() && !function[inst].is_volatile())
    }

    /// The bytes at the operand `index` of a `memset`, `memcpy` or `memmove`.
    pub(crate) fn of_bulk_operand(function: &Function, inst: Value, index: usize) -> MemoryLocation {
        MemoryLocation::at(function, function.operand(inst, index), function.as_bits(function.operand(inst, 2)))
    }

    /// The same access, with `base` in place of its base.
    pub(crate) fn with_base(self, function: &Function, base: Value) -> MemoryLocation {
        let moved = MemoryLocation::at(function, base, self.size);
        MemoryLocation { offset: moved.offset.wrapping_add(self.offset), tagged: self.tagged, ..moved }
    }

    /// All that the access may touch in any iteration of a loop.
    pub(crate) fn in_any_iteration(self) -> MemoryLocation {
        MemoryLocation { size: None, ..self }
    }

    /// As many bytes, at `offset` from the same base.
    pub(crate) fn with_offset(self, offset: i64) -> MemoryLocation {
        MemoryLocation { offset, ..self }
    }

    /// Returns the offset of `inner` within this location, if all of it lies there.
    pub(crate) fn find_offset_of(&self, inner: &MemoryLocation) -> Option<u64> {
        let offset = u64::try_from(inner.offset.checked_sub(self.offset)?).ok().filter(|_| self.base == inner.base)?;
        (offset.checked_add(inner.size?)? <= self.size?).then_some(offset)
    }

    /// Computes its address, as a pointer of type `ty`.
    pub(crate) fn build_address(&self, builder: &mut impl Build, ty: Type) -> Value {
        match self.base {
            Base::Global(id) => builder.function_mut().global(ty, id, self.offset),
            Base::Value(base) => builder.offset(builder.function().find_replacement(base), self.offset),
        }
    }

    /// The `size` bytes at `address`.
    pub(crate) fn at(function: &Function, address: Value, size: Option<u64>) -> MemoryLocation {
        let (mut base, mut offset) = (address, 0i64);
        for _ in 0..MAX_STEPS {
            let is_step = function.op(base) == Opcode::PtrAdd && function[base].payload == 1;
            // Offsets this small cannot add up to a wrap-around, even among 32-bit pointers.
            let step = is_step.then(|| function.as_signed(function.operand(base, 1))).flatten();
            let Some(step) = step.filter(|step| step.unsigned_abs() < 1 << 26) else { break };
            (base, offset) = (function.operand(base, 0), offset + step);
        }
        let (base, start) =
            function.as_global(base).map_or((Base::Value(base), 0), |(id, start)| (Base::Global(id), start));
        MemoryLocation { base, offset: offset.wrapping_add(start), size, address, tagged: None }
    }
}

/// The type that a plain load or store moves.
pub(crate) fn accessed_type(function: &Function, access: Value) -> Type {
    function.ty(if function.op(access) == Opcode::Load { access } else { function.operand(access, 1) })
}

/// The alias analysis of one function. It stays right while values are only moved, removed or replaced by equal ones.
#[derive(Default, Debug)]
pub(crate) struct AliasAnalysis {
    objects: Objects,
    tags: TypeTags,
    pub(crate) globals: Arc<GlobalFacts>,
}

impl AliasAnalysis {
    pub(crate) fn compute(&mut self, module: &Module<'_>, function: &Function, order: &ReversePostOrder) {
        self.objects.compute(module, function, order);
    }

    /// Whether `inst` may do to `location` any of `access`: [`MemoryEffects::READ`], [`MemoryEffects::WRITE`] or both.
    pub(crate) fn may_touch(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        inst: Value,
        access: MemoryEffects,
        location: &MemoryLocation,
    ) -> bool {
        let (reads, writes) = (access.intersects(MemoryEffects::READ), access.intersects(MemoryEffects::WRITE));
        let through = |index, size| MemoryLocation::at(function, function.operand(inst, index), size);
        let length = || function.as_bits(function.operand(inst, 2));
        let mut overlaps = |other: MemoryLocation| self.may_overlap(module, function, &other, location);
        match function.op(inst) {
            Opcode::Load => reads && overlaps(MemoryLocation::of(module, function, inst)),
            Opcode::Store => writes && overlaps(MemoryLocation::of(module, function, inst)),
            Opcode::MaskedLoad => reads && overlaps(through(0, None)),
            Opcode::MaskedStore | Opcode::LifetimeStart | Opcode::LifetimeEnd => writes && overlaps(through(0, None)),
            Opcode::MemSet => writes && overlaps(through(0, length())),
            Opcode::MemCopy | Opcode::MemMove => {
                writes && overlaps(through(0, length())) || reads && overlaps(through(1, length()))
            }
            op if op.is_call() => self.call_may_touch(module, function, inst, access, location),
            // The address of an atomic access counts as escaped, and one may order the accesses of other threads.
            _ => !self.is_private(function, location),
        }
    }

    fn call_may_touch(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        call: Value,
        access: MemoryEffects,
        location: &MemoryLocation,
    ) -> bool {
        let effects = call_memory(function, call) & access;
        let arguments = function.call_arguments(call);
        if function.call_site(call).flags.contains(FunctionFlags::RETURNS_TWICE) {
            return true;
        }
        if effects.intersects(MemoryEffects::READ_OTHER | MemoryEffects::WRITE_OTHER)
            && !self.is_private(function, location)
        {
            return true;
        }
        let through_arguments = effects & (MemoryEffects::READ_ARGUMENTS | MemoryEffects::WRITE_ARGUMENTS);
        arguments.len() > MAX_ARGUMENTS
            || arguments.iter().enumerate().filter(|entry| entry.1.ty.is_pointer()).any(|(index, argument)| {
                let mut effects = through_arguments;
                if argument.attributes.flags.contains(ParamFlags::NO_WRITE) {
                    effects -= MemoryEffects::WRITE;
                }
                // The caller reads what it passes by value, whatever the callee does.
                if argument.attributes.flags.contains(ParamFlags::BY_VAL) {
                    effects |= access & MemoryEffects::READ;
                }
                let reached = MemoryLocation::at(function, function.operand(call, index + 1), None);
                !effects.is_empty() && self.may_overlap(module, function, &reached, location)
            })
    }

    pub(crate) fn may_overlap(
        &mut self,
        module: &Module<'_>,
        function: &Function,
        a: &MemoryLocation,
        b: &MemoryLocation,
    ) -> bool {
        if let (true, Some(a_size), Some(b_size)) = (a.base == b.base, a.size, b.size) {
            let distance = b.offset.wrapping_sub(a.offset) as u64;
            return distance < a_size || distance.wrapping_neg() < b_size;
        }
        if self.objects.are_distinct(module, function, &self.globals, a.address, b.address) {
            return false;
        }
        let (Some(a), Some(b)) = (a.tagged, b.tagged) else { return true };
        self.tags.may_alias(module, function, a, b)
    }

    /// Whether only this function can reach a location, through addresses that plainly derive from its object.
    pub(crate) fn is_private(&self, function: &Function, location: &MemoryLocation) -> bool {
        self.objects.is_private(self.objects.root(function, location.address))
    }

    /// Returns the pointer that the address of `location` derives from by address arithmetic.
    pub(crate) fn get_root(&self, function: &Function, location: &MemoryLocation) -> Value {
        self.objects.root(function, location.address)
    }

    /// Whether a location is in a stack object that nothing else can see, so that extra stores to it are harmless.
    pub(crate) fn is_private_stack(&self, function: &Function, location: &MemoryLocation) -> bool {
        let root = self.objects.root(function, location.address);
        function.op(root) == Opcode::Alloca && self.objects.is_private(root)
    }

    /// Returns `true` if `location` is in a private object that is live for only a part of the function.
    pub(crate) fn has_lifetime_markers(&self, function: &Function, location: &MemoryLocation) -> bool {
        self.objects.has_lifetime_markers(self.objects.root(function, location.address))
    }

    /// Whether a location is in a constant.
    pub(crate) fn is_read_only(&self, module: &Module<'_>, function: &Function, location: &MemoryLocation) -> bool {
        let global = function.as_global(self.objects.root(function, location.address));
        global.is_some_and(|(id, _)| {
            matches!(module[id].kind, GlobalKind::Variable { constant: true })
                || self.globals.get_contents(id).is_some()
        })
    }
}

/// Returns `true` if the load or store `access` may read anywhere in the function.
pub(crate) fn is_safe_to_load(module: &Module<'_>, function: &Function, access: Value) -> bool {
    is_dereferenceable(module, function, &MemoryLocation::of(module, function, access), function[access].align)
}

/// Returns `true` if `location` is inside an object that always exists, at a multiple of `align`.
pub(crate) fn is_dereferenceable(
    module: &Module<'_>,
    function: &Function,
    location: &MemoryLocation,
    align: Align,
) -> bool {
    let end = u64::try_from(location.offset).ok().zip(location.size).and_then(|(start, size)| start.checked_add(size));
    end.zip(get_object_extent(module, function, location.base))
        .is_some_and(|(end, object)| end <= object.size && align <= object.align.at_offset(location.offset as u64))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::{find_instructions, with_test_function};

    #[test]
    fn a_call_writes_only_what_it_can_reach() {
        let text = "@global = global i32 0
            declare void @g(ptr, ptr nocapture readonly)
            define void @f(ptr %argument, ptr noalias %restricted) {
              %escaped = alloca i32
              %read = alloca i32
              store i32 0, ptr %argument
              store i32 0, ptr %restricted
              store i32 0, ptr %escaped
              store i32 0, ptr %read
              store i32 0, ptr @global
              call void @g(ptr %escaped, ptr %read)
              ret void
            }";
        with_test_function(text, |module, function, analyses| {
            let mut aliases = AliasAnalysis::default();
            aliases.compute(module, function, &analyses.order);
            let stores = find_instructions(function, Opcode::Store);
            let mut list_written = |writer| -> Vec<bool> {
                let locations = stores.iter().map(|&store| MemoryLocation::of(module, function, store));
                locations.map(|it| aliases.may_touch(module, function, writer, MemoryEffects::WRITE, &it)).collect()
            };
            assert_eq!(list_written(find_instructions(function, Opcode::Call)[0]), [true, false, true, false, true]);
            assert_eq!(list_written(stores[0]), [true, false, false, false, true]);
        });
    }
}
