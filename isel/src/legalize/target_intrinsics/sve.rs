//! The SVE intrinsics that are not simply a row.

use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::Opcode::*;
use mcc_ir::{Build, Operation, Type, Value};

use super::{Lowering, Parts};

const DOUBLEWORDS: Type = Type::I64.scalable_vector(2);

/// The arrangement of a type that fills one vector or predicate register.
fn full_arrangement(ty: Type) -> Option<Arrangement> {
    let is_full =
        ty.is_scalable() && (ty.bits() == 1 || ty.total_bits() == 128) && matches!(ty.lanes(), 2 | 4 | 8 | 16);
    is_full.then(|| Arrangement::scalable((16 / ty.lanes()).ilog2()))
}

impl Lowering<'_, '_> {
    pub(super) fn lower_sve_intrinsic(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        // Where the inactive lanes do not matter, merging will do.
        if let Some(name) = name.strip_suffix(".u") {
            return self.row_of(&format!("sve.{name}"), ty, args);
        }
        if name.starts_with("prf") || name.contains(".gather") || name.contains(".scatter") {
            return self.lower_sve_access(name, ty, args);
        }
        let first = self.ty(*args.first()?);
        match (name, args) {
            // Older files hold a tuple as one long vector.
            ("tuple.create2" | "tuple.create3" | "tuple.create4", _) if self.all_have_type(args, first) => {
                self.concatenate_tuple(ty, args)
            }
            ("tuple.get", &[tuple, index]) => {
                let payload = self.member_start(first, ty, index)?;
                Some(self.emit(Operation::new(ExtractVector, ty).with_payload(payload), &[tuple]))
            }
            ("tuple.set", &[tuple, index, member]) if first == ty => {
                let payload = self.member_start(ty, self.ty(member), index)?;
                Some(self.emit(Operation::new(InsertVector, ty).with_payload(payload), &[tuple, member]))
            }
            ("ld2" | "ld3" | "ld4", _) if ty.is_scalable() && first.is_scalable() => {
                let members = vec![first.with_element(ty.element()); name[2..].parse().ok()?];
                let loaded = self.row_of(&format!("sve.{name}.sret"), self.tuple_type(&members), args)?;
                let members = self.parts(loaded);
                self.concatenate_tuple(ty, &members)
            }
            ("sel", &[mask, x, y]) if self.all_have_type(&[x, y], ty) && first == ty.with_element(Type::I1) => {
                Some(self.select(mask, x, y))
            }
            // The tied predicate comes last among the arguments.
            ("pfirst" | "pnext" | "brkn.z", [rest @ .., tied]) => {
                self.row_of(&format!("sve.{name}"), ty, &[&[*tied], rest].concat())
            }
            ("ext", &[x, y, lanes]) if self.all_have_type(&[x, y], ty) && ty.bits() > 1 => {
                let bytes =
                    self.function.as_bits(lanes)?.checked_mul((ty.bits() / 8).into()).filter(|&bytes| bytes < 256)?;
                let bytes = self.int(Type::I32, bytes as i64);
                Some(self.row(Op::ZExt, full_arrangement(ty)?, ty, &[x, y, bytes]))
            }
            ("adrb" | "adrh" | "adrw" | "adrd", &[bases, offsets])
                if self.all_have_type(args, ty) && ty.bits() >= 32 =>
            {
                let shift = self.int(Type::I32, "bhwd".find(&name[3..])? as i64);
                Some(self.row(Op::ZAdr, full_arrangement(ty)?, ty, &[bases, offsets, shift]))
            }
            ("pmullb.pair" | "pmullt.pair", _) if full_arrangement(ty).is_some() && ty.bits() > 1 => {
                let wide = if ty.bits() == 64 { ty } else { Type::int(2 * ty.bits()).scalable_vector(ty.lanes() / 2) };
                let product = self.row_of(&format!("sve.{}", &name[..6]), wide, args)?;
                Some(self.bitcast(product, ty))
            }
            ("dupq.lane", &[x, index]) if first == ty && ty.bits() > 1 && self.ty(index) == Type::I64 => {
                full_arrangement(ty).map(|_| self.duplicate_quadword(x, index))
            }
            _ => None,
        }
    }

    fn concatenate_tuple(&mut self, ty: Type, members: &[Value]) -> Option<Value> {
        let member = self.ty(members[0]);
        (member.is_scalable() && ty == member.with_lanes(member.lanes() * members.len() as u32)).then_some(())?;
        let start = self.function.poison(ty);
        Some((0..).zip(members).fold(start, |tuple, (index, &value)| {
            self.emit(Operation::new(InsertVector, ty).with_payload(index * member.lanes()), &[tuple, value])
        }))
    }

    /// The first lane of a member of a tuple that is one long vector.
    fn member_start(&self, tuple: Type, member: Type, index: Value) -> Option<u32> {
        (member.is_scalable() && tuple == member.with_lanes(tuple.lanes())).then_some(())?;
        let index = self.function.as_bits(index).filter(|&index| index < (tuple.lanes() / member.lanes()).into())?;
        Some(index as u32 * member.lanes())
    }

    fn duplicate_quadword(&mut self, x: Value, index: Value) -> Value {
        let ty = self.ty(x);
        if self.function.as_bits(index).is_some_and(|index| index < 4) {
            return self.row(Op::ZDupLane, Arrangement::ZQ, ty, &[x, index]);
        }
        let (steps, doubled) = (self.op(StepVector, DOUBLEWORDS, &[]), self.binary(Add, index, index));
        let (halves, start) = (self.binary_imm(And, steps, 1), self.splat(DOUBLEWORDS, doubled));
        let indices = self.binary(Add, halves, start);
        self.row(Op::ZTbl, Arrangement::ZD, ty, &[x, indices])
    }

    /// A prefetch, gather or scatter, whose arguments may need to trade places to fit a row.
    fn lower_sve_access(&mut self, name: &str, ty: Type, args: &[Value]) -> Option<Value> {
        let mut args = Parts::from(args);
        if name.starts_with("prf") && !args.is_empty() {
            args.rotate_right(1);
        }
        if let Some(result) = self.row_of(&format!("sve.{name}"), ty, &args) {
            return Some(result);
        }
        let [data, .., base, offset] = &mut args[..] else { return None };
        let data = if ty == Type::VOID { self.ty(*data) } else { ty };
        std::mem::swap(base, offset);
        let other = if let Some(start) = name.strip_suffix(".scalar.offset") {
            // An offset too large for an immediate becomes the base.
            let extension = if self.ty(*offset).bits() == 32 { ".uxtw" } else { "" };
            if name.starts_with("prf") {
                format!("sve.prfb.gather{extension}.index")
            } else {
                format!("sve.{start}{extension}")
            }
        } else {
            // Streaming accesses take only a vector of bases.
            if name.ends_with(".index") && self.ty(*base).is_int() && data.bits() >= 8 {
                *base = self.binary_imm(Shl, *base, (data.bits() / 8).ilog2().into());
            }
            format!("sve.{}.scalar.offset", name.trim_end_matches(".index").trim_end_matches(".uxtw"))
        };
        (name.contains("nt1.") || name.ends_with(".offset")).then_some(())?;
        self.row_of(&other, ty, &args)
    }
}
