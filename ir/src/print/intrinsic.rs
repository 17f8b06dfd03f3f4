//! The operations that the language spells as calls to intrinsics.

use std::fmt::{self, Display};

use super::function::FunctionPrinter;
use super::instruction::flags;
use crate::{Align, Kind, Opcode, Type, Value};

/// A type as it appears in the name of an intrinsic, after its dot.
fn mangled(ty: Type) -> impl Display {
    fmt::from_fn(move |f| {
        f.write_str(if ty.is_scalable() { ".nx" } else { "." })?;
        if ty.is_vector() {
            write!(f, "v{}", ty.lanes())?;
        }
        match ty.kind() {
            Kind::Int => write!(f, "i{}", ty.bits()),
            Kind::Ptr => write!(f, "p{}", ty.address_space()),
            Kind::BFloat => f.write_str("bf16"),
            Kind::PpcFp128 => f.write_str("ppcf128"),
            _ => write!(f, "f{}", ty.bits()),
        }
    })
}

impl FunctionPrinter<'_, '_> {
    pub fn intrinsic(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let node = &self.function[value];
        write!(f, "call{} {} @", flags(node, Opcode::Call), self.ty(node.ty))?;
        self.intrinsic_name(value, f)?;
        f.write_str("(")?;
        self.intrinsic_arguments(value, f)?;
        f.write_str(")")
    }

    fn intrinsic_name(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Opcode::*;
        let (node, operands) = (&self.function[value], self.function.operands(value));
        f.write_str(node.op.spelling())?;
        match node.op {
            MemCopy | MemSet if node.is_always_inline() => f.write_str(".inline")?,
            Splice => f.write_str(if (node.payload as i32) < 0 { ".right" } else { ".left" })?,
            Interleave => operands.len().fmt(f)?,
            Deinterleave => self.module.types.member_count(node.ty).unwrap_or_default().fmt(f)?,
            Reduce | ReduceFrom => {
                let name =
                    Opcode::REDUCTIONS.iter().find(|entry| entry.0 == node.reduction()).map_or("", |entry| entry.1);
                write!(f, ".{name}")?;
            }
            _ => {}
        }
        // Whether the name has the result's type, and then which operands' types.
        let (has_result, typed_operands): (bool, &[usize]) = match node.op {
            SCmp | UCmp | FpToSiSat | FpToUiSat | ExtractVector | ActiveLaneMask | MaskedLoad | Gather => (true, &[0]),
            InsertVector | PartialReduceAdd => (true, &[1]),
            ReduceFrom => (false, &[1]),
            MaskedStore | Scatter => (false, &[1, 0]),
            MemCopy | MemMove => (false, &[0, 1, 2]),
            MemSet => (false, &[0, 2]),
            IsFpClass | Reduce | LifetimeStart | LifetimeEnd => (false, &[0]),
            _ if node.ty.is_compound() => (false, &[0]),
            _ => (true, &[]),
        };
        let operand_types = typed_operands.iter().map(|&index| self.function.ty(operands[index]));
        has_result.then_some(node.ty).into_iter().chain(operand_types).try_for_each(|ty| mangled(ty).fmt(f))
    }

    fn intrinsic_arguments(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        use Opcode::*;
        let (node, operands) = (&self.function[value], self.function.operands(value));
        let aligned = |index: usize, align: Align| {
            let (ty, address) = (self.ty(self.function.ty(operands[index])), self.value(operands[index]));
            fmt::from_fn(move |f| write!(f, "{ty} align {} {address}", align.bytes()))
        };
        let (all, typed) = (self.typed_list(operands), |index: usize| self.typed(operands[index]));
        match node.op {
            Abs | Ctlz | Cttz => write!(f, "{all}, i1 {}", node.is_edge_poison()),
            IsFpClass => write!(f, "{all}, i32 {}", node.payload),
            ExtractVector | InsertVector => write!(f, "{all}, i64 {}", node.payload),
            Splice => write!(f, "{all}, i32 {}", (node.payload as i32).unsigned_abs()),
            MaskedLoad | Gather => write!(f, "{}, {}, {}", aligned(0, node.align), typed(1), typed(2)),
            MaskedStore | Scatter => write!(f, "{}, {}, {}", typed(1), aligned(0, node.align), typed(2)),
            MemCopy | MemMove => {
                let from = aligned(1, Align::from_log2(node.payload as u8));
                write!(f, "{}, {from}, {}, i1 {}", aligned(0, node.align), typed(2), node.is_volatile())
            }
            MemSet => write!(f, "{}, {}, {}, i1 {}", aligned(0, node.align), typed(1), typed(2), node.is_volatile()),
            _ => all.fmt(f),
        }
    }

    /// Prints an operation on complex numbers as LLVM's intrinsic for the AArch64 instruction.
    pub fn complex_intrinsic(self, value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (node, operands) = (&self.function[value], self.typed_list(self.function.operands(value)));
        let (ty, rotation) = (node.ty, node.payload);
        let stem = match node.op {
            Opcode::ComplexMulAdd => "cmla",
            Opcode::ComplexAdd => "cadd",
            _ => "cdot",
        };
        write!(f, "call{} {} @llvm.aarch64.", flags(node, Opcode::Call), self.ty(ty))?;
        if !ty.is_float() {
            let suffix = if node.op == Opcode::ComplexDot { "" } else { ".x" };
            write!(f, "sve.{stem}{suffix}{}({operands}, i32 {rotation})", mangled(ty))
        } else if ty.is_scalable() {
            let all_lanes = self.ty(ty.with_element(Type::I1));
            write!(f, "sve.f{stem}{}({all_lanes} splat (i1 true), {operands}, i32 {rotation})", mangled(ty))
        } else {
            write!(f, "neon.v{stem}.rot{rotation}{}({operands})", mangled(ty))
        }
    }
}
