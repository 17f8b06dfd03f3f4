//! The constants of a function. Equal numbers and addresses are one value.

use rustc_hash::FxHashMap;

use super::{Function, Operation, Value};
use crate::{GlobalId, Opcode, Type, low_mask, sign_extend};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct ConstantKey {
    bits: u64,
    ty: Type,
    payload: u32,
    op: Opcode,
}

/// The value of each constant.
#[derive(Default, Debug)]
pub(super) struct ConstantTable(FxHashMap<ConstantKey, Value>);

impl ConstantTable {
    pub(super) fn clear(&mut self) {
        crate::tables::clear_map(&mut self.0);
    }
}

/// A derived clone would copy all the capacity that earlier functions have left behind.
impl Clone for ConstantTable {
    fn clone(&self) -> ConstantTable {
        ConstantTable(self.0.iter().map(|(&key, &value)| (key, value)).collect())
    }
}

impl Function {
    #[inline]
    pub(super) fn intern(&mut self, op: Opcode, ty: Type, payload: u32, bits: u64) -> Value {
        let next = self.nodes.next_idx();
        let value = *self.constants.0.entry(ConstantKey { bits, ty, payload, op }).or_insert(next);
        if value == next {
            let slots = [bits as u32, (bits >> 32) as u32, 0].map(Value::from_raw_unchecked);
            self.push_node(Operation::new(op, ty).with_payload(payload), slots);
        }
        value
    }

    /// The scalar with these bits, cut or zero-extended to its width, or the vector with it in every lane.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.intern(Opcode::Const, ty, 0, bits & low_mask(ty.bits()))
    }

    /// As [`Function::constant`], sign-extending.
    #[inline]
    pub fn signed_constant(&mut self, ty: Type, number: i64) -> Value {
        if ty.bits() <= 64 || number >= 0 {
            self.constant(ty, number as u64)
        } else {
            self.negative_constant(ty, number)
        }
    }

    #[cold]
    fn negative_constant(&mut self, ty: Type, number: i64) -> Value {
        let mut words = vec![u64::MAX; ty.bits().div_ceil(64) as usize];
        words[0] = number as u64;
        self.wide_constant(ty, &words)
    }

    /// As [`Function::constant`], from any number of words, the lowest first.
    pub fn wide_constant(&mut self, ty: Type, words: &[u64]) -> Value {
        let (start, count) = (self.words.len(), ty.bits().div_ceil(64) as usize);
        self.words.extend(words.iter().copied().chain(std::iter::repeat(0)).take(count));
        self.words[start + count - 1] &= low_mask((ty.bits() - 1) % 64 + 1);
        if self.words[start + 1..].iter().all(|&word| word == 0) {
            let low = self.words[start];
            self.words.truncate(start);
            return self.constant(ty, low);
        }
        self.intern(Opcode::WideConst, ty, start as u32, 0)
    }

    /// The `undef` of a type.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.intern(Opcode::Undef, ty, 0, 0)
    }

    /// The `poison` of a type.
    pub fn poison(&mut self, ty: Type) -> Value {
        self.intern(Opcode::Poison, ty, 0, 0)
    }

    /// The address of a global plus an offset, as a pointer of type `ty`.
    #[inline]
    pub fn global(&mut self, ty: Type, global: GlobalId, offset: i64) -> Value {
        self.intern(Opcode::Global, ty, global.raw(), offset as u64)
    }

    /// An `InlineAsm` or `Metadata` operand for an entry of its side table.
    pub fn side_table_operand(&mut self, op: Opcode, ty: Type, index: u32) -> Value {
        self.intern(op, ty, index, 0)
    }

    /// The structure, array or fixed vector of these constants.
    pub fn aggregate(&mut self, ty: Type, members: &[Value]) -> Value {
        if ty.is_vector() && members.iter().all(|&member| member == members[0]) {
            let first = self.nodes[members[0]];
            if matches!(first.op, Opcode::Const | Opcode::Undef | Opcode::Poison) {
                return self.intern(first.op, ty, 0, first.raw_bits());
            }
        }
        let value = self.reserve(ty);
        self.fill(value, Operation::new(Opcode::Aggregate, ty), members);
        value
    }

    /// The bits of a `Const`, zero-extended; for a vector, those of every lane.
    #[inline]
    pub fn as_bits(&self, value: Value) -> Option<u64> {
        let node = &self.nodes[value];
        (node.op == Opcode::Const).then(|| node.raw_bits())
    }

    /// The signed number that a `Const` of at most 64 bits is; for a vector, that in every lane.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let bits = self.as_bits(value)?;
        let width = self.ty(value).bits();
        (1..=64).contains(&width).then(|| sign_extend(bits, width))
    }

    /// The words of a `WideConst`, the lowest first.
    pub fn wide_bits(&self, value: Value) -> &[u64] {
        let node = &self.nodes[value];
        &self.words[node.payload as usize..][..node.ty.bits().div_ceil(64) as usize]
    }

    /// Word `index` of a `Const` or `WideConst`.
    pub fn constant_word(&self, value: Value, index: usize) -> Option<u64> {
        match self.op(value) {
            Opcode::Const => Some(if index == 0 { self.nodes[value].raw_bits() } else { 0 }),
            Opcode::WideConst => Some(self.wide_bits(value).get(index).copied().unwrap_or(0)),
            _ => None,
        }
    }

    /// The global and offset that a `Global` names.
    #[inline]
    pub fn as_global(&self, value: Value) -> Option<(GlobalId, i64)> {
        let node = &self.nodes[value];
        (node.op == Opcode::Global).then(|| (GlobalId::from_raw_unchecked(node.payload), node.raw_bits() as i64))
    }

    /// Whether a value is `undef` or `poison`.
    #[inline]
    pub fn is_undefined(&self, value: Value) -> bool {
        matches!(self.op(value), Opcode::Undef | Opcode::Poison)
    }

    /// Member or lane `index` of a constant, whose type is `ty`.
    pub fn constant_member(&mut self, whole: Value, index: usize, ty: Type) -> Value {
        let node = self.nodes[whole];
        match node.op {
            Opcode::Aggregate => self.operand(whole, index),
            op => self.intern(op, ty, node.payload, node.raw_bits()),
        }
    }
}
