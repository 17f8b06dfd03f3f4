//! The matrix intrinsics. A matrix is a fixed vector that holds one column after another.

use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, Flags, Operation, Type, Value};

use crate::legalize::{Lowering, Parts};

impl Lowering<'_, '_> {
    /// `name` is what follows `matrix.`.
    pub(super) fn lower_matrix(&mut self, name: &str, op: Operation, args: &[Value]) -> Option<Value> {
        let size = |value: Value| {
            self.function
                .as_bits(value)
                .filter(|size| (1..=Type::MAX_LANES.into()).contains(size))
                .map(|size| size as u32)
        };
        let element = if op.ty.is_vector() { op.ty } else { self.ty(*args.first()?) }.element();
        let holds = |ty: Type, rows: u32, columns: u32| {
            ty.is_vector() && !ty.is_scalable() && ty.element() == element && ty.lanes() == rows * columns
        };
        match (name, args) {
            ("transpose", &[x, rows, columns]) => {
                let (rows, columns) = (size(rows)?, size(columns)?);
                let mask = (0..rows * columns).map(|lane| (lane % columns * rows + lane / columns) as i32);
                (holds(op.ty, rows, columns) && self.ty(x) == op.ty).then(|| self.permute(x, &mask.collect::<Vec<_>>()))
            }
            ("multiply", &[x, y, rows, inner, columns]) => {
                let (rows, inner, columns) = (size(rows)?, size(inner)?, size(columns)?);
                let fits =
                    holds(self.ty(x), rows, inner) && holds(self.ty(y), inner, columns) && holds(op.ty, rows, columns);
                fits.then(|| self.multiply_matrices(op, x, y, rows, inner))
            }
            ("column.major.load", &[address, stride, volatile, rows, columns]) => {
                let (rows, columns) =
                    size(rows).zip(size(columns)).filter(|&(rows, columns)| holds(op.ty, rows, columns))?;
                let load = self.column_access(Operation::new(Load, element.vector(rows)), volatile);
                let columns = (0..columns).map(|column| {
                    let address = self.column_address(address, stride, column, element)?;
                    Some(self.emit(load, &[address]))
                });
                let columns = columns.collect::<Option<Parts>>()?;
                Some(self.concatenate(&columns))
            }
            ("column.major.store", &[x, address, stride, volatile, rows, columns]) => {
                let (rows, columns) =
                    size(rows).zip(size(columns)).filter(|&(rows, columns)| holds(self.ty(x), rows, columns))?;
                for column in 0..columns {
                    let operands =
                        [self.column_address(address, stride, column, element)?, self.slice(x, column * rows, rows)];
                    self.emit(self.column_access(Operation::new(Store, Type::VOID), volatile), &operands);
                }
                Some(self.nothing())
            }
            _ => None,
        }
    }

    fn column_access(&self, access: Operation, volatile: Value) -> Operation {
        access.with_align(Align::ONE).with_flags(if self.function.as_bits(volatile) == Some(0) {
            Flags::empty()
        } else {
            Flags::VOLATILE
        })
    }

    fn column_address(&mut self, base: Value, stride: Value, column: u32, element: Type) -> Option<Value> {
        let size = self.types.layout(element).filter(|_| self.ty(stride).is_int() && self.ty(base).is_pointer())?.size;
        let stride = self.resize(ZExt, stride, Type::I64);
        Some(self.ptr_add(base, stride, column * size as u32))
    }

    /// Each column of the product is the sum of the columns of `x`, each times an element of `y`.
    fn multiply_matrices(&mut self, op: Operation, x: Value, y: Value, rows: u32, inner: u32) -> Value {
        let (times, plus) = if op.ty.is_float() { (FMul, FAdd) } else { (Mul, Add) };
        let operation = |opcode| Operation::new(opcode, op.ty.vector(rows)).with_flags(op.flags);
        let columns = (0..op.ty.lanes() / rows).map(|column| {
            let terms = (0..inner).map(|index| {
                let factors = [
                    self.slice(x, index * rows, rows),
                    self.permute(y, &vec![(column * inner + index) as i32; rows as usize]),
                ];
                self.emit(operation(times), &factors)
            });
            let terms: Parts = terms.collect();
            terms[1..].iter().fold(terms[0], |sum, &term| self.emit(operation(plus), &[sum, term]))
        });
        let columns: Parts = columns.collect();
        self.concatenate(&columns)
    }
}
