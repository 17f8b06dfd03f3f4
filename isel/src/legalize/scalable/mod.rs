//! Scalable vectors, in SVE's registers.
//!
//! A legal type has 2, 4, 8 or 16 lanes, and so gives each lane a *container* of 64, 32, 16 or 8 bits. A narrower
//! element is *unpacked*: it lies at the low end of its container, and the rest is undefined. In the same way a
//! predicate has a bit for each byte, and those between its lanes are undefined. Lane-by-lane instructions can thus
//! work at the size of the element, and those that move lanes at the size of the container.
//!
//! Lane-by-lane operations stay as they are for selection to combine. All others become rows of the table here.

mod acle;
mod call;
mod convert;
mod fixed;
mod gather;
mod interleave;
mod intrinsic;
mod lanes;
mod lanewise;
mod memory;
mod narrow;
mod permute;
mod predicate;
mod reduce;
mod slices;

use mcc_aarch64::features::Features;
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::analysis::clear_map;
use mcc_ir::{Build, Opcode, Operation, Type, Value};
use rustc_hash::FxHashMap;

use super::{Lowering, Parts};
use crate::representation::{VECTOR_BITS, container_arrangement, container_bits};

/// The type of a whole predicate register.
const SVBOOL: Type = Type::I1.scalable_vector(16);

/// What is remembered about the scalable values of one function.
#[derive(Default, Debug)]
pub(super) struct Memo {
    /// What each expanded value stands for, so that its users can match on that and leave the expansion unused.
    definitions: FxHashMap<Value, (Operation, Parts)>,
    /// The lower and upper lanes of each register that has been unpacked, or was packed from them.
    halves: FxHashMap<Value, [Value; 2]>,
    /// The predicate of each splice, by its lanes and offset.
    splices: FxHashMap<(u32, i32), Value>,
}

impl Memo {
    pub(super) fn clear(&mut self) {
        clear_map(&mut self.definitions);
        clear_map(&mut self.halves);
        clear_map(&mut self.splices);
    }
}

/// The scalable vector that fills one register with the elements of `ty`.
fn packed(ty: Type) -> Type {
    ty.scalable_vector(VECTOR_BITS / ty.bits())
}

/// The integers that fill the containers of a legal type.
fn containers(ty: Type) -> Type {
    ty.with_element(Type::int(container_bits(ty)))
}

impl Lowering<'_, '_> {
    /// The expansion of an operation that takes or gives a scalable vector, or `None` if it is legal.
    pub(super) fn lower_scalable(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        self.require_sve();
        let first_new = self.function.value_count();
        let result = match op.op {
            Trunc | Abs
                if op.ty.bits() > 1
                    && let Some(result) = self.in_narrow_lanes(op, args[0]) =>
            {
                return Some(result);
            }
            // Such lanes have no registers, but their users may yet do without them.
            _ if op.op.is_lanewise() && op.ty.bits() > 64 => self.function.reserve(op.ty),
            _ => self.expand_scalable(op, args)?,
        };
        if result.index() >= first_new && !self.function.op(result).is_constant() && op.op != Call {
            self.state.scalable.definitions.insert(result, (op, args.into()));
        }
        Some(result)
    }

    fn expand_scalable(&mut self, op: Operation, args: &[Value]) -> Option<Value> {
        self.check_scalable(op.ty);
        args.iter().for_each(|&arg| self.check_scalable(self.ty(arg)));
        Some(match op.op {
            _ if self.has_failed() => self.function.poison(op.ty),
            _ if op.op.is_lanewise() => return self.lower_scalable_lanewise(op, args),
            Call => return self.lower_call(op, args),
            ExtractValue | InsertValue => return self.lower_member_access(op, args),
            Load | Store | MaskedLoad | MaskedStore => self.lower_contiguous(op, args),
            Gather | Scatter => self.lower_scattered(op, args),
            SAddOverflow | UAddOverflow | SSubOverflow | USubOverflow | SMulOverflow | UMulOverflow => {
                self.with_overflow(op, args[0], args[1])
            }
            Bitcast => self.bitcast_scalable(args[0], op.ty),
            ActiveLaneMask => return self.lower_lane_mask(op.ty, args[0], args[1]),
            _ if let Some(result) = self.move_odd_lanes(op, args) => result,
            Splat => return self.lower_scalable_splat(op.ty, args[0]),
            StepVector => return self.lower_steps(op.ty),
            ExtractElement => self.extract_scalable_lane(args[0], args[1]),
            InsertElement => self.insert_scalable_lane(args[0], args[1], args[2]),
            ExtractVector => self.extract_subvector(op.ty, args[0], op.payload),
            InsertVector => self.insert_subvector(args[0], args[1], op.payload),
            Reverse => self.reverse_scalable(args[0]),
            Splice => self.splice_scalable(args[0], args[1], op.payload as i32),
            Interleave => self.interleave_scalable(args),
            Deinterleave => {
                let members = self.deinterleave_scalable(args[0], self.part_types(op.ty).len() as u32);
                self.assemble(op.ty, members)
            }
            Reduce => self.reduce_scalable(op.reduction(), args[0]),
            ReduceFrom => self.reduce_scalable_from(op, args[0], args[1]),
            PartialReduceAdd => {
                self.dot_product(args[0], args[1]).unwrap_or_else(|| self.partial_sums(args[0], args[1]))
            }
            ComplexMulAdd | ComplexAdd | ComplexDot => self.lower_complex(op, args),
            other => self.unsupported(format_args!("`{}` of a scalable vector", other.spelling()), op.ty),
        })
    }

    /// Refuses a scalable type that the function cannot hold.
    pub(super) fn check_scalable(&mut self, ty: Type) {
        if ty.is_scalable() {
            self.require_sve();
            if ty.bits() > 64 {
                self.refuse(format!("the type `{ty:?}` is not supported: SVE has no lanes this wide"));
            }
        }
    }

    pub(super) fn require_sve(&mut self) {
        if !self.has(Features::SVE) {
            self.refuse("scalable vectors need the target feature +sve");
        }
    }

    pub(super) fn lower_vscale(&mut self, ty: Type) -> Option<Value> {
        self.require_sve();
        (ty != Type::I64).then(|| {
            let vscale = self.vscale_times(1);
            self.resize(ZExt, vscale, ty)
        })
    }

    pub(super) fn vscale_times(&mut self, factor: i64) -> Value {
        if factor == 0 {
            return self.int(Type::I64, 0);
        }
        let vscale = self.op(VScale, Type::I64, &[]);
        self.binary_imm(Mul, vscale, factor)
    }

    /// The register of `x` as another legal type, with no code: a predicate as any other, or a vector as any other.
    pub(super) fn reinterpret(&mut self, mut x: Value, ty: Type) -> Value {
        // A fixed vector keeps only the start of the register.
        if self.function.op(x) == Bitcast && self.ty(x).is_scalable() {
            x = self.function.operand(x, 0);
        }
        match self.function.as_bits(x) {
            _ if self.ty(x) == ty => x,
            _ if self.function.is_undefined(x) => self.function.undef(ty),
            Some(0) => self.function.constant(ty, 0),
            Some(bits) if self.ty(x).bits() == ty.bits() && (ty.bits() > 1 || self.ty(x).lanes() > ty.lanes()) => {
                self.function.constant(ty, bits)
            }
            _ => self.emit_legal(Operation::new(Bitcast, ty), &[x]),
        }
    }

    fn machine_in(&mut self, row: Op, arrangement: Arrangement, ty: Type, operands: &[Value]) -> Value {
        self.emit_legal(Operation::new(Machine, ty).with_payload(row.pack(arrangement)), operands)
    }

    /// Emits a row that moves whole containers about.
    fn move_lanes(&mut self, row: Op, ty: Type, operands: &[Value]) -> Value {
        self.machine_in(row, container_arrangement(ty), ty, operands)
    }

    /// The row that a value is the result of.
    fn machine_row(&self, value: Value) -> Option<Op> {
        (self.function.op(value) == Machine).then(|| Op::unpack(self.function[value].payload).0)
    }

    /// The operation that a value stands for, and its operands, whether or not it has been expanded.
    fn definition(&self, value: Value) -> (Operation, Parts) {
        let known = self.state.scalable.definitions.get(&value).cloned();
        known.unwrap_or_else(|| (self.function[value].operation(), self.operands_of(value)))
    }

    /// The operands of a value that stands for `op`.
    fn defined_by<const N: usize>(&self, value: Value, op: Opcode) -> Option<[Value; N]> {
        let (operation, operands) = self.definition(value);
        operands[..].try_into().ok().filter(|_| operation.op == op)
    }

    /// Emits straight after `value` is defined, if that is a place. The result is then available wherever `value` is.
    fn after<T>(&mut self, value: Value, emit: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let place = self.function.insert_point_after(value).filter(|_| !self.function.op(value).is_constant())?;
        let here = std::mem::replace(&mut self.place, place);
        let result = emit(self);
        self.place = here;
        Some(result)
    }
}
