//! The mathematical intrinsics that the C library computes.

use mcc_ir::Opcode::*;
use mcc_ir::{Align, Build, Kind, Type, Value};
use smallvec::SmallVec;

use crate::legalize::{Lowering, Parts};

const UNARY: [&str; 15] = [
    "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "exp", "exp2", "exp10", "log", "log2", "log10",
];

impl Lowering<'_, '_> {
    /// The intrinsic of this name, unless there is none with these types.
    pub(in crate::legalize) fn lower_math(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let x = *args.first()?;
        let source = self.ty(x);
        let is_like_x = |ty: Type| ty.with_element(Type::I1) == source.with_element(Type::I1) && !ty.is_compound();
        Some(match (name, &args[1..]) {
            ("convert.from.fp16", []) if source == Type::I16 && ty.is_float() && is_like_x(ty) => {
                let half = self.bitcast(x, Type::HALF);
                self.cast(FpExt, half, ty)
            }
            _ if !source.is_float() => return None,
            ("convert.to.fp16", []) if ty == Type::I16 && is_like_x(ty) => {
                let half = self.cast(FpTrunc, x, Type::HALF);
                self.bitcast(half, ty)
            }
            (_, []) if ty == source && UNARY.contains(&name) => self.call_math(name, ty, args),
            ("pow" | "atan2", &[y]) if ty == source && self.ty(y) == ty => self.call_math(name, ty, args),
            ("powi" | "ldexp", &[n])
                if ty == source && self.ty(n).is_int() && (is_like_x(self.ty(n)) || !self.ty(n).is_vector()) =>
            {
                let int = self.ty(n).with_element(Type::I32);
                let n = if self.ty(n).bits() > 32 { self.clamp(n, true, int) } else { self.cast(SExt, n, int) };
                self.call_math(name, ty, &[x, n])
            }
            ("lround" | "llround" | "lrint" | "llrint", []) if ty.is_int() && is_like_x(ty) => {
                let whole = self.unary(if name.ends_with("round") { Round } else { Rint }, x);
                self.op(FpToSi, ty, &[whole])
            }
            ("sincos", []) if *self.part_types(ty) == [source; 2] => {
                let members =
                    SmallVec::from([self.call_math("sin", source, args), self.call_math("cos", source, args)]);
                self.assemble(ty, members)
            }
            ("modf" | "frexp", []) => match *self.part_types(ty) {
                [first, second] if first == source && is_like_x(second) && (second == source) == (name == "modf") => {
                    self.call_with_second_result(name, ty, x)
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Calls a function, named as for `double`, on each lane. Types of 16 bits go through `float`.
    pub(in crate::legalize) fn call_math(&mut self, name: &str, ty: Type, args: &[Value]) -> Value {
        self.map_lanes(ty, args, |this, operands| {
            let computed = if ty.bits() == 16 { Type::FLOAT } else { ty.element() };
            let operands: Parts = operands
                .iter()
                .map(|&x| if this.ty(x).is_float() { this.cast(FpExt, x, computed) } else { x })
                .collect();
            let (suffix, mode) = match computed.kind() {
                Kind::Float => ("f", "sf"),
                Kind::Double => ("", "df"),
                _ => ("l", "tf"),
            };
            let symbol = if name == "powi" { format!("__powi{mode}2") } else { format!("{name}{suffix}") };
            let result = this.call_runtime(&symbol, computed, &operands);
            this.cast(FpTrunc, result, ty.element())
        })
    }

    /// A function that writes its second result through a pointer.
    fn call_with_second_result(&mut self, name: &str, ty: Type, x: Value) -> Value {
        let types = self.part_types(ty);
        let written = match types[1].element() {
            second if !second.is_float() => Type::I32,
            second if second.bits() == 16 => Type::FLOAT,
            second => second,
        };
        let align = Align::covering(self.store_size(written));
        let (slot, mut seconds) = (self.temporary(written, align), Parts::new());
        let first = self.map_lanes(types[0], &[x], |this, lane| {
            let first = this.call_math(name, types[0].element(), &[lane[0], slot]);
            let (second, to) = (this.load(written, slot, align), types[1].element());
            seconds.push(if to.is_float() { this.cast(FpTrunc, second, to) } else { this.resize(SExt, second, to) });
            first
        });
        let members = SmallVec::from([first, self.vector_of(types[1], &seconds)]);
        self.assemble(ty, members)
    }
}
