//! The types, and the payloads, that each operation allows.

use super::FunctionVerifier;
use crate::typing::*;
use crate::{Atomic, Compound, Flags, Node, Opcode, Ordering, RmwOperation, Type, Value};

impl FunctionVerifier<'_, '_> {
    #[inline]
    pub(super) fn has_valid_types(self, value: Value) -> bool {
        use Opcode::*;
        let (node, operands) = (&self.function[value], self.function.operands(value));
        let operand = |index: usize| operands.get(index).map_or(Type::VOID, |&operand| self.function.ty(operand));
        let (ty, x, y) = (node.ty, operand(0), operand(1));
        let all_alike = || operands.iter().all(|&operand| self.function.ty(operand) == ty);
        let layout = self.module.types.data_layout();
        match node.op {
            Load => is_scalar_pointer(x) && self.is_sized(ty),
            Store => is_scalar_pointer(x) && self.is_sized(y),
            PtrAdd => ty.is_pointer() && x == ty && y == ty.with_element(Type::int(layout.pointer(ty).index_bits)),
            ICmp => x == y && (x.is_int() || x.is_pointer()) && is_mask_for(ty, x),
            FCmp => x == y && x.is_float() && is_mask_for(ty, x),
            Param => all_alike() && self.allows_flags(node) && !matches!(ty, Type::TOKEN | Type::METADATA | Type::VOID),
            Select => {
                let condition_fits = x == Type::I1 || is_mask_for(x, ty);
                condition_fits && y == ty && operand(2) == ty && ty != Type::TOKEN && self.allows_flags(node)
            }
            Call | Invoke | CallBranch => is_scalar_pointer(x) && self.allows_flags(node),
            Jump | Unreachable | Resume | LandingPad => true,
            Branch => x == Type::I1,
            Switch => is_scalar_int(x),
            IndirectBranch => is_scalar_pointer(x),
            Return => {
                operands.len() <= 1 && x == self.module.types.signature(self.module[self.function.id].value_type).result
            }
            CatchSwitch | CatchPad | CleanupPad | CatchReturn | CleanupReturn => x == Type::TOKEN,
            Freeze => x == ty && ty != Type::TOKEN,
            Abs | Ctlz | Cttz | Ctpop | BitReverse | FShl | FShr => ty.is_int() && all_alike(),
            BSwap => ty.is_int() && x == ty && ty.bits().is_multiple_of(16),
            FNeg | FAbs | Sqrt | Floor | Ceil | Round | RoundEven | Rint | NearbyInt | Canonicalize | FTrunc | Fma
            | FMulAdd => ty.is_float() && all_alike(),
            SCmp | UCmp => x == y && x.is_int() && ty.is_int() && ty.bits() >= 2 && same_shape(x, ty),
            IsFpClass => x.is_float() && is_mask_for(ty, x) && node.payload < 1 << 10,
            FpToSiSat | FpToUiSat => is_valid_cast(layout, node.op, x, ty),
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
                x == y && x.is_int() && self.fields(ty) == [x, x.with_element(Type::I1)]
            }
            ExtractValue => self.module.types.member(x, node.payload.into()) == Some(ty),
            InsertValue => x == ty && self.module.types.member(ty, node.payload.into()) == Some(y),
            op if op.is_cast() => is_valid_cast(layout, op, x, ty),
            op if op.is_lanewise() => is_valid_binary(op, ty) && x == ty && y == ty,
            op if op.reads_memory() || op.writes_memory() || op == Alloca => {
                self.is_valid_access(node, [x, y, operand(2)])
            }
            _ => self.is_valid_vector_operation(value, [x, y, operand(2)]),
        }
    }

    #[inline]
    pub(super) fn is_sized(self, ty: Type) -> bool {
        ty.bits() != 0 || self.module.types.layout(ty).is_some() || self.is_target_type(ty)
    }

    fn is_target_type(self, ty: Type) -> bool {
        matches!(self.module.types.compound(ty), Some(Compound::Target { .. }))
    }

    /// The fields of a structure, or none.
    pub(super) fn fields(&self, ty: Type) -> &[Type] {
        match self.module.types.compound(ty) {
            Some(Compound::Struct { fields, .. }) => fields,
            _ => &[],
        }
    }

    /// Fast-math flags need a result that is made of floating-point numbers.
    #[inline]
    fn allows_flags(self, node: &Node) -> bool {
        !node.flags.intersects(Flags::FAST) || node.ty.is_float() || node.ty.is_compound()
    }

    fn is_valid_access(self, node: &Node, [x, y, z]: [Type; 3]) -> bool {
        use Opcode::*;
        let (ty, at_address) = (node.ty, is_scalar_pointer(x));
        let is_void = ty == Type::VOID;
        match node.op {
            Alloca => is_scalar_int(x) && self.is_sized(self.function.allocations[node.payload as usize].ty),
            AtomicLoad | AtomicStore | AtomicRmw | CmpXchg | Fence => {
                self.is_valid_atomic(node, node.atomic(), [x, y, z])
            }
            VaArg => at_address && self.is_sized(ty),
            MaskedLoad => at_address && ty.is_vector() && is_mask_for(y, ty) && z == ty,
            MaskedStore => at_address && y.is_vector() && is_mask_for(z, y) && is_void,
            Gather => x.is_pointer() && ty.is_vector() && same_shape(x, ty) && is_mask_for(y, ty) && z == ty,
            Scatter => x.is_pointer() && y.is_vector() && same_shape(x, y) && is_mask_for(z, y) && is_void,
            MemCopy | MemMove => at_address && is_scalar_pointer(y) && is_scalar_int(z) && is_void,
            MemSet => at_address && y == Type::I8 && is_scalar_int(z) && is_void,
            LifetimeStart | LifetimeEnd => at_address && is_void,
            _ => false,
        }
    }

    fn is_valid_atomic(self, node: &Node, atomic: Atomic, [x, y, z]: [Type; 3]) -> bool {
        use {Ordering::*, RmwOperation::*};
        let Atomic { ordering, failure, operation, .. } = atomic;
        let accessed = if node.op == Opcode::AtomicLoad { node.ty } else { y };
        let bits = self.module.types.data_layout().bits(accessed) * accessed.lanes();
        let is_access = is_scalar_pointer(x) && bits >= 8 && bits.is_power_of_two() && !accessed.is_scalable();
        match node.op {
            Opcode::Fence => ordering.acquires() || ordering.releases(),
            Opcode::AtomicLoad => is_access && !matches!(ordering, Release | AcquireRelease),
            Opcode::AtomicStore => is_access && !matches!(ordering, Acquire | AcquireRelease),
            Opcode::CmpXchg => {
                let orderings_fit = ordering != Unordered && matches!(failure, Monotonic | Acquire | Sequential);
                is_access && orderings_fit && y == z && (is_scalar_int(y) || is_scalar_pointer(y))
            }
            _ => {
                let operand_fits = match operation {
                    Exchange => true,
                    FAdd | FSub | FMax | FMin | FMaximum | FMinimum | FMaximumNum | FMinimumNum => y.is_float(),
                    _ => y.is_int(),
                };
                let modifier_fits = !atomic.elementwise || y.is_vector() && ordering != Sequential;
                is_access && ordering != Unordered && modifier_fits && operand_fits && node.ty == y
            }
        }
    }

    fn is_valid_vector_operation(self, value: Value, [x, y, z]: [Type; 3]) -> bool {
        use Opcode::*;
        let (function, node) = (self.function, &self.function[value]);
        let (ty, payload) = (node.ty, node.payload);
        let is_rotation = payload.is_multiple_of(90) && payload < 360;
        let has_pairs = ty.is_vector() && ty.lanes().is_multiple_of(2) && !ty.is_pointer();
        match node.op {
            Splat => ty.is_vector() && x == ty.element(),
            ExtractElement => x.is_vector() && ty == x.element() && is_scalar_int(y),
            InsertElement => ty.is_vector() && x == ty && y == ty.element() && is_scalar_int(z),
            Shuffle => {
                let in_range =
                    function.shuffle_mask(value).iter().all(|lane| (-1..2 * x.lanes() as i32).contains(lane));
                x == y && x.is_vector() && !x.is_scalable() && ty == x.vector(ty.lanes()) && in_range
            }
            ExtractVector => is_part(ty, x, payload),
            InsertVector => x == ty && is_part(y, ty, payload),
            Reverse => ty.is_vector() && x == ty,
            Splice => {
                let lanes = ty.lanes() as i32;
                ty.is_vector()
                    && x == ty
                    && y == ty
                    && (ty.is_scalable() || (-lanes..lanes).contains(&(payload as i32)))
            }
            Interleave => {
                let parts = function.operands(value);
                parts.iter().all(|&part| function.ty(part) == x) && is_woven(ty, x, parts.len())
            }
            Deinterleave => {
                let parts = self.fields(ty);
                parts
                    .first()
                    .is_some_and(|&first| parts.iter().all(|&part| part == first) && is_woven(x, first, parts.len()))
            }
            Reduce => x.is_vector() && ty == x.element() && is_valid_binary(node.reduction(), ty),
            ReduceFrom => y.is_vector() && ty == y.element() && x == ty && ty.is_float(),
            PartialReduceAdd => {
                let is_multiple = y.is_vector() && y.lanes().is_multiple_of(ty.lanes());
                ty.is_int() && is_multiple && x == ty && ty == y.with_lanes(ty.lanes())
            }
            VScale => is_scalar_int(ty),
            StepVector => ty.is_vector() && ty.is_int() && ty.bits() >= 8,
            ActiveLaneMask => ty.is_vector() && ty.element() == Type::I1 && x == y && is_scalar_int(x),
            ComplexMulAdd => has_pairs && [x, y, z] == [ty; 3] && is_rotation,
            ComplexAdd => has_pairs && [x, y] == [ty; 2] && matches!(payload, 90 | 270),
            ComplexDot => {
                let is_quartered = y.is_int() && y.bits() * 4 == ty.bits() && y.lanes() == ty.lanes() * 4;
                ty.is_int() && ty.is_vector() && x == ty && y == z && is_quartered && is_rotation
            }
            _ => false,
        }
    }
}

/// Whether a vector `part` can lie in a vector `whole` from lane `first` on.
fn is_part(part: Type, whole: Type, first: u32) -> bool {
    let fits = match (part.is_scalable(), whole.is_scalable()) {
        (true, false) => false,
        (false, true) => true,
        _ => u64::from(first) + u64::from(part.lanes()) <= whole.lanes().into(),
    };
    fits && part.is_vector()
        && whole.is_vector()
        && part.element() == whole.element()
        && first.is_multiple_of(part.lanes())
}

/// Whether `count` vectors of type `part` make one of type `whole`.
fn is_woven(whole: Type, part: Type, count: usize) -> bool {
    let lanes_fit = (2..=8).contains(&count) && whole.lanes() == part.lanes() * count as u32;
    lanes_fit && part.is_vector() && part == whole.with_lanes(part.lanes())
}
