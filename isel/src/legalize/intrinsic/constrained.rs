//! Constrained floating point. The instructions already follow the dynamic rounding mode and raise the right
//! exceptions, so each intrinsic is its plain operation, marked strict so that it is neither dropped, moved nor
//! fused.

use mcc_ir::Opcode::*;
use mcc_ir::{Build, FloatMode, FloatPredicate, Operation, Type, Value};

use super::lanewise_named;
use crate::legalize::{Lowering, Parts};

impl Lowering<'_, '_> {
    pub(super) fn lower_constrained(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let (operands, metadata): (Parts, Parts) =
            args.iter().copied().partition(|&arg| self.ty(arg) != Type::METADATA);
        let first = self.ty(*operands.first()?);
        if ty.is_compound()
            || first.is_compound()
            || operands.iter().any(|&x| self.ty(x).is_vector() && self.ty(x).lanes() != ty.lanes())
        {
            return None;
        }
        let predicate = metadata
            .first()
            .and_then(|&text| self.context.module.get_leading_string(self.function.get_metadata_argument(text)))
            .and_then(FloatPredicate::from_keyword);
        let plain = lanewise_named(name, operands.len()).filter(|_| first.is_float() || ty.is_float());
        let mut known = true;
        self.float_mode = if name == "fcmps" { FloatMode::STRICT | FloatMode::SIGNALING } else { FloatMode::STRICT };
        // Lane by lane, since the unused lanes of a register could raise exceptions of their own.
        let result = self.map_lanes(ty, &operands, |this, lane| match (name, predicate, plain) {
            ("fcmp" | "fcmps", Some(predicate), _) if lane.len() == 2 => {
                this.emit(Operation::new(FCmp, Type::I1).with_payload(predicate as u32), lane)
            }
            ("trunc", ..) => this.unary(FTrunc, lane[0]),
            (_, _, Some(op)) => this.op(op, ty.element(), lane),
            _ => this.lower_math(name, ty.element(), lane).unwrap_or_else(|| {
                known = false;
                this.function.poison(ty.element())
            }),
        });
        self.float_mode = FloatMode::empty();
        known.then_some(result)
    }
}
