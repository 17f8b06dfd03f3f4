//! Slicing: a parameter of an integer width that the target lacks, which is only ever cut into pieces, becomes one
//! parameter for each piece. Parameters that feed each other are sliced together.

use mcc_ir::{Block, Build, Function, Module, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use crate::utils::cfg::insert_point_for_argument;

/// On average a parameter is cut into no more pieces than this.
const MAX_PIECES: usize = 4;

/// The bits of a value from `shift` up, cut to `ty`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct Piece {
    whole: Value,
    shift: u64,
    ty: Type,
}

/// Slices what can be sliced. Few functions have such a parameter, so the tables are made only for those.
pub(super) fn slice_params(module: &Module<'_>, function: &mut Function) {
    let native = &module.types.data_layout().native_ints;
    let is_illegal = |ty: Type| ty.is_int() && !ty.is_vector() && ty.bits() > 16 && !native.contains(&ty.bits());
    let values = || (0..function.value_count()).map(Value::new);
    // For each candidate, the uses that are not yet known to be fit for slicing.
    let mut candidates: FxHashMap<Value, u32> = values()
        .filter(|&value| function.op(value) == Opcode::Param && is_illegal(function.ty(value)))
        .filter(|&param| function[param].block != Block::ENTRY)
        .map(|param| (param, function[param].uses))
        .collect();
    if candidates.is_empty() || native.is_empty() {
        return;
    }
    let cuts: Vec<(Value, Piece)> = values().filter_map(|value| Some((value, as_piece(function, value)?))).collect();
    let passed = candidates.keys().flat_map(|&param| function.operands(param)).copied().collect::<Vec<_>>();
    for whole in cuts.iter().map(|cut| cut.1.whole).chain(passed) {
        candidates.entry(whole).and_modify(|unfit| *unfit -= 1);
    }
    drop_unfit(function, &mut candidates);
    let mut slicer = Slicer { candidates, ..Slicer::default() };
    for (cut, piece) in cuts {
        if slicer.candidates.contains_key(&piece.whole) && slicer.params.len() < MAX_PIECES * slicer.candidates.len() {
            let param = slicer.slice(function, piece);
            function.replace(cut, param);
        }
    }
}

/// `trunc(whole)` or `trunc(whole >> shift)`, where the shift has no other use.
fn as_piece(function: &Function, value: Value) -> Option<Piece> {
    let [source] = (function.op(value) == Opcode::Trunc).then(|| function.args(value))?;
    let ty = function.ty(value);
    if function.op(source) != Opcode::LShr {
        return Some(Piece { whole: source, shift: 0, ty });
    }
    let [whole, shift] = function.args(source);
    let shift = function.as_bits(shift).filter(|&shift| shift < function.ty(whole).bits().into())?;
    (function[source].uses == 1).then_some(Piece { whole, shift, ty })
}

/// Drops the candidates that are needed whole or have an edge with no room to cut on, and those that feed them.
fn drop_unfit(function: &Function, candidates: &mut FxHashMap<Value, u32>) {
    let has_room = |param: Value| {
        function
            .predecessors(function[param].block)
            .iter()
            .all(|&edge| insert_point_for_argument(function, edge, param).is_some())
    };
    let is_unfit = |(&param, &unfit): (&Value, &u32)| (unfit != 0 || !has_room(param)).then_some(param);
    let mut pending: Vec<Value> = candidates.iter().filter_map(is_unfit).collect();
    while let Some(param) = pending.pop() {
        if candidates.remove(&param).is_some() {
            pending.extend(function.operands(param));
        }
    }
}

#[derive(Default)]
struct Slicer {
    candidates: FxHashMap<Value, u32>,
    params: FxHashMap<Piece, Value>,
    /// The pieces cut at the end of a block. All the edges from one block to another must pass the same one.
    cut_in: FxHashMap<(Piece, Block), Value>,
    /// The new parameters that have no arguments yet.
    pending: Vec<(Piece, Value)>,
}

impl Slicer {
    /// The parameter for a piece, with its arguments, which may be more such parameters.
    fn slice(&mut self, function: &mut Function, piece: Piece) -> Value {
        let result = self.param(function, piece);
        while let Some((piece, param)) = self.pending.pop() {
            for index in 0..function.operands(param).len() {
                let edge = function.predecessors(function[param].block)[index];
                let source = Piece { whole: function.argument(edge, piece.whole), ..piece };
                let argument = if self.candidates.contains_key(&source.whole) {
                    self.param(function, source)
                } else {
                    *self.cut_in.entry((source, function[edge].from)).or_insert_with(|| {
                        let place =
                            insert_point_for_argument(function, edge, piece.whole).expect("a candidate has room");
                        let mut builder = function.build(place, piece.whole);
                        let shifted = builder.binary_imm(Opcode::LShr, source.whole, piece.shift as i64);
                        builder.cast(Opcode::Trunc, shifted, piece.ty)
                    })
                };
                function.set_argument(edge, param, argument);
            }
        }
        result
    }

    fn param(&mut self, function: &mut Function, piece: Piece) -> Value {
        *self.params.entry(piece).or_insert_with(|| {
            let param = function.add_param(function[piece.whole].block, piece.ty).expect("an integer is no token");
            function.set_origin(param, function.origin(piece.whole).without_attachments());
            self.pending.push((piece, param));
            param
        })
    }
}
