//! Shuffles. The mask is taken as bytes and tried at every lane size that it allows, so that a shuffle of bytes which
//! moves whole words finds the instruction for words.

use mcc_aarch64::mir::Reg;
use mcc_aarch64::table::{Arrangement, Op};
use mcc_ir::{Type, Value};
use smallvec::SmallVec;

use crate::select::arrangement_of;
use crate::select::selection::Selection;

/// Where a lane comes from: which of two sources, and its lane there. Masks are copied often, so this is one byte.
#[derive(Clone, Copy)]
struct Source(u8);

impl Source {
    const UNDEFINED: Source = Source(u8::MAX);

    fn new(source: usize, lane: u32) -> Source {
        Source((source as u8) << 4 | lane as u8)
    }

    fn get(self) -> Option<(usize, u32)> {
        (self.0 != Source::UNDEFINED.0).then_some((usize::from(self.0 >> 4), u32::from(self.0 & 15)))
    }
}

/// A shuffle at one lane size.
struct Mask {
    arrangement: Arrangement,
    lanes: SmallVec<Source, 16>,
}

impl Mask {
    /// The same shuffle with lanes twice as wide, if it keeps pairs together.
    fn widened(&self) -> Option<Mask> {
        if self.lanes.len() == 2 {
            return None;
        }
        let join = |pair: &[Source]| match (pair[0].get(), pair[1].get()) {
            (None, None) => Some(Source::UNDEFINED),
            (low, high) => {
                let (source, lane) = low.or(high)?;
                let fits = |half: Option<(usize, u32)>, offset: u32| {
                    half.is_none_or(|half| half == (source, lane & !1 | offset))
                };
                (fits(low, 0) && fits(high, 1)).then_some(Source::new(source, lane / 2))
            }
        };
        let arrangement = Arrangement::neon(self.arrangement.element_log2() + 1, self.arrangement.bytes() == 16);
        Some(Mask { arrangement, lanes: self.lanes.chunks(2).map(join).collect::<Option<_>>()? })
    }

    /// Which sources to give an instruction that takes lane `i` from the operand and lane that `pattern` says.
    fn matches(&self, pattern: impl Fn(u32) -> (u32, u32)) -> Option<[usize; 2]> {
        let mut operands = [None; 2];
        for (index, &lane) in (0..).zip(&self.lanes) {
            let (Some((source, lane)), (operand, wanted)) = (lane.get(), pattern(index)) else { continue };
            if lane != wanted || *operands[operand as usize].get_or_insert(source) != source {
                return None;
            }
        }
        let any = operands[0].or(operands[1]).unwrap_or(0);
        Some(operands.map(|source| source.unwrap_or(any)))
    }

    fn first(&self) -> (u32, usize, u32) {
        (0..)
            .zip(&self.lanes)
            .find_map(|(index, lane)| lane.get().map(|(source, lane)| (index, source, lane)))
            .unwrap_or((0, 0, 0))
    }

    /// The lanes that differ from those of one source.
    fn changes(&self, base: usize) -> SmallVec<(u32, usize, u32), 16> {
        let changed = |(index, lane): (u32, &Source)| {
            lane.get().filter(|&lane| lane != (base, index)).map(|(source, lane)| (index, source, lane))
        };
        (0..).zip(&self.lanes).filter_map(changed).collect()
    }
}

impl Selection<'_, '_> {
    pub(super) fn select_shuffle(&mut self, to: Reg, inst: Value) {
        let (function, sources, ty) = (self.function, self.args::<2>(inst), self.function.ty(inst));
        let (size, source_lanes) = (ty.bits() / 8, function.ty(sources[0]).lanes());
        let byte = |index: i32, byte: u32| {
            let index = u32::try_from(index).ok()?;
            let source = if sources[0] == sources[1] { 0 } else { (index / source_lanes) as usize };
            (!function.is_undefined(sources[source])).then_some(Source::new(source, index % source_lanes * size + byte))
        };
        let lanes: SmallVec<Source, 16> = function
            .shuffle_mask(inst)
            .iter()
            .flat_map(|&index| (0..size).map(move |it| byte(index, it).unwrap_or(Source::UNDEFINED)))
            .collect();

        // A short result may also come from the full-length instruction, whose upper half is then of no account.
        let mut masks = SmallVec::<Mask, 8>::new();
        for arrangement in [Arrangement::V16B, Arrangement::V8B]
            .into_iter()
            .filter(|arrangement| arrangement.lanes() as usize >= lanes.len())
        {
            let mut lanes = lanes.clone();
            lanes.resize(arrangement.lanes() as usize, Source::UNDEFINED);
            masks.extend(std::iter::successors(Some(Mask { arrangement, lanes }), Mask::widened));
        }
        if let Some([source, _]) = masks[0].matches(|lane| (0, lane)) {
            let from = self.reg(sources[source]);
            return self.copy(
                to,
                from,
                if function.ty(sources[source]).total_bits() < 128 { Type::DOUBLE } else { ty },
            );
        }
        let done = masks.iter().rev().any(|mask| self.permute_in_one(to, mask, sources))
            || masks.iter().rev().any(|mask| self.permute_in_two(to, mask, sources, ty));
        if !done {
            self.look_up(to, arrangement_of(ty).bytes(), &lanes, sources);
        }
    }

    fn permute_in_one(&mut self, to: Reg, mask: &Mask, sources: [Value; 2]) -> bool {
        let (arrangement, count, (first, _, first_lane)) = (mask.arrangement, mask.arrangement.lanes(), mask.first());
        if let Some([source, _]) = mask.matches(|_| (0, first_lane)) {
            emit!(self, Op::VDupLane, arrangement, to, self.reg(sources[source]), first_lane);
            return true;
        }
        for (op, bits) in [(Op::VRev64, 64), (Op::VRev32, 32), (Op::VRev16, 16)] {
            let group = bits / arrangement.element_bits();
            if let Some([source, _]) = (group > 1).then(|| mask.matches(|lane| (0, lane ^ (group - 1)))).flatten() {
                emit!(self, op, arrangement, to, self.reg(sources[source]));
                return true;
            }
        }
        let joined = |index: u32| (index / count, index % count);
        for (second, [zip, unzip, transpose]) in
            (0..).zip([[Op::VZip1, Op::VUzp1, Op::VTrn1], [Op::VZip2, Op::VUzp2, Op::VTrn2]])
        {
            let found = (mask.matches(|lane| (lane % 2, lane / 2 + second * count / 2)).map(|it| (zip, it)))
                .or_else(|| mask.matches(|lane| joined(2 * lane + second)).map(|it| (unzip, it)))
                .or_else(|| mask.matches(|lane| (lane % 2, lane & !1 | second)).map(|it| (transpose, it)));
            if let Some((op, operands)) = found {
                self.emit_with_inputs(op, arrangement, to, &operands.map(|source| sources[source]));
                return true;
            }
        }
        let start = (first_lane + count - first) % count;
        let Some([low, high]) = mask.matches(|lane| joined(lane + start)) else { return false };
        emit!(
            self,
            Op::VExt,
            arrangement,
            to,
            self.reg(sources[low]),
            self.reg(sources[high]),
            start * arrangement.element_bits() / 8
        );
        true
    }

    /// Reversals, and a source with a lane or two replaced. In a loop, a table lookup is better than two insertions.
    fn permute_in_two(&mut self, to: Reg, mask: &Mask, sources: [Value; 2], ty: Type) -> bool {
        let (arrangement, count) = (mask.arrangement, mask.arrangement.lanes());
        if let Some([source, _]) =
            mask.matches(|lane| (0, count - 1 - lane)).filter(|_| arrangement.bytes() == 16 && count > 2)
        {
            let halves = make!(self, Op::VRev64, arrangement, self.reg(sources[source]));
            emit!(self, Op::VExt, arrangement, to, halves, halves, 8);
            return true;
        }
        let most = if self.hoists_constants() { 1 } else { 2 };
        let changes =
            (0..2).map(|base| (base, mask.changes(base))).find(|(_, changes)| (1..=most).contains(&changes.len()));
        let Some((base, changes)) = changes else { return false };
        let mut vector = self.reg(sources[base]);
        if self.function.ty(sources[base]).total_bits() != ty.total_bits() {
            let resized = self.new_reg(crate::select::class_of(ty));
            self.copy(resized, vector, Type::DOUBLE);
            vector = resized;
        }
        for (position, &(lane, source, from)) in changes.iter().enumerate() {
            let result = if position + 1 == changes.len() { to } else { self.new_reg(crate::select::class_of(ty)) };
            emit!(self, Op::VInsLane, arrangement, result, vector, lane, self.reg(sources[source]), from);
            vector = result;
        }
        true
    }

    fn look_up(&mut self, to: Reg, length: u32, lanes: &[Source], sources: [Value; 2]) {
        let arrangement = Arrangement::neon(0, length == 16);
        let bytes = |byte: &dyn Fn(usize, u32) -> u32| {
            lanes.iter().rev().fold(0, |all, lane| {
                all << 8 | u128::from(lane.get().map_or(0xff, |(source, lane)| byte(source, lane)))
            })
        };
        let uses = |source: usize| lanes.iter().filter_map(|lane| lane.get()).any(|lane| lane.0 == source);
        if !uses(0) || !uses(1) {
            let indices = self.vector_constant(bytes(&|_, lane| lane), arrangement);
            return emit!(self, Op::VTbl1, arrangement, to, self.reg(sources[usize::from(uses(1))]), indices);
        }
        let [x, y] = sources.map(|source| self.reg(source));
        let source_length = self.function.ty(sources[0]).total_bits() / 8;
        if source_length == length
            && (0..).zip(lanes).all(|(index, lane)| lane.get().is_none_or(|lane| lane.1 == index))
        {
            let from_second = self.vector_constant(bytes(&|source, _| 0xff * source as u32), arrangement);
            return emit!(self, Op::VBit, arrangement, to, x, y, from_second);
        }
        let indices = self.vector_constant(bytes(&|source, lane| source as u32 * source_length + lane), arrangement);
        if source_length == 8 {
            emit!(self, Op::VTbl1, arrangement, to, make!(self, Op::VZip1, Arrangement::V2D, x, y), indices);
        } else {
            emit!(self, Op::VTbl2, arrangement, to, self.join(&[x, y], Arrangement::V16B), indices);
        }
    }
}
