//! Widening narrow induction variables to 64 bits, so that addresses need no extension and evolve affinely.
//!
//! An extension moves through arithmetic whose flags state that it does not wrap. The narrow value becomes a truncation with
//! the same flag, so it is poison exactly where it was.

use mcc_ir::analysis::{KnownBits, Loop, Loops};
use mcc_ir::{Build, Flags, Function, InsertPoint, Opcode, Operation, Type, Value};

use crate::Context;
use crate::utils::loop_form::{add_preheader, entry_jump};

/// How many levels of arithmetic an extension moves through.
const MAX_DEPTH: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    Signed,
    Unsigned,
}

impl Extension {
    fn get_opcode(self) -> Opcode {
        if self == Extension::Signed { Opcode::SExt } else { Opcode::ZExt }
    }

    fn get_flag(self) -> Flags {
        if self == Extension::Signed { Flags::NO_SIGNED_WRAP } else { Flags::NO_UNSIGNED_WRAP }
    }
}

struct Widener<'a> {
    function: &'a mut Function,
    loops: &'a Loops,
}

pub(crate) fn run(context: &mut Context<'_, '_>) {
    let function = &mut *context.function;
    if !context.analyses.order.has_cycle() || context.module.types.data_layout().pointer(Type::PTR).index_bits != 64 {
        return;
    }
    context.analyses.require_loops(function);
    context.analyses.loops.iter().for_each(|id| _ = add_preheader(function, &context.analyses.loops, id));
    context.analyses.require_loops(function);
    let loops = &context.analyses.loops;
    let in_loops = loops.order().iter().filter(|&&block| loops.innermost(block).is_some());
    let is_candidate = |&inst: &Value| matches!(function.op(inst), Opcode::SExt | Opcode::ZExt | Opcode::ICmp);
    let (compares, extensions): (Vec<Value>, Vec<Value>) = in_loops
        .flat_map(|&block| function.insts(block))
        .filter(is_candidate)
        .partition(|&inst| function.op(inst) == Opcode::ICmp);
    let mut widener = Widener { function, loops };
    extensions.into_iter().for_each(|extension| _ = widener.remove_extension(extension));
    compares.into_iter().for_each(|compare| _ = widener.widen_comparison(compare));
}

impl Widener<'_> {
    fn remove_extension(&mut self, inst: Value) -> Option<()> {
        let (node, [narrow]) = (self.function[inst], self.function.args(inst));
        let id = self
            .loops
            .innermost(node.block)
            .filter(|_| node.ty == Type::I64 && self.function.ty(narrow) == Type::I32)?;
        let is_usable =
            |extension: &Extension| extension.get_opcode() == node.op || node.flags.contains(Flags::NON_NEGATIVE);
        let mut usable = [Extension::Signed, Extension::Unsigned].into_iter().filter(is_usable);
        let extension = usable.find(|&extension| self.can_widen(narrow, extension, id, MAX_DEPTH))?;
        let wide = self.widen(narrow, extension, id, MAX_DEPTH);
        self.function.replace(inst, wide);
        Some(())
    }

    /// Returns the wide value that `narrow` is a lossless truncation of.
    fn find_wide_source(&self, narrow: Value, extension: Extension) -> Option<Value> {
        let is_lossless =
            self.function.op(narrow) == Opcode::Trunc && self.function[narrow].flags.contains(extension.get_flag());
        is_lossless.then(|| self.function.operand(narrow, 0)).filter(|&wide| self.function.ty(wide) == Type::I64)
    }

    fn is_invariant(&self, id: Loop, value: Value) -> bool {
        !self.loops.contains(id, self.function[value].block)
    }

    fn find_preheader_end(&self, id: Loop) -> Option<InsertPoint> {
        self.function.insert_point_before_terminator(self.function[entry_jump(self.function, self.loops, id)?].from)
    }

    /// Returns the loop of `param`, if that is an induction variable whose increments do not wrap.
    fn match_induction(&self, param: Value, extension: Extension) -> Option<Loop> {
        let (function, header) = (&*self.function, self.function[param].block);
        let id = self
            .loops
            .headed_by(header)
            .filter(|_| function.op(param) == Opcode::Param && function.predecessors(header).len() <= 8)?;
        let entry = entry_jump(function, self.loops, id)?;
        let mut back_edges = function.predecessors(header).iter().filter(|&&edge| edge != entry);
        let is_increment = |next: Value| {
            function.op(next) == Opcode::Add
                && function[next].flags.contains(extension.get_flag())
                && function.operand(next, 0) == param
                && self.is_invariant(id, function.operand(next, 1))
        };
        back_edges.all(|&edge| is_increment(function.argument(edge, param))).then_some(id)
    }

    /// Returns `true` if `value` depends on an induction variable, and widening it adds no extension to the loop `id`.
    fn can_widen(&self, value: Value, extension: Extension, id: Loop, depth: u32) -> bool {
        let (function, node) = (&*self.function, &self.function[value]);
        match node.op {
            Opcode::Trunc => self.find_wide_source(value, extension).is_some(),
            Opcode::Param => self.match_induction(value, extension).is_some(),
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl
                if depth != 0 && node.flags.contains(extension.get_flag()) =>
            {
                let operands: [Value; 2] = function.args(value);
                let can_widen = operands.map(|operand| self.can_widen(operand, extension, id, depth - 1));
                let can_extend = |operand: Value| {
                    function.op(operand).is_constant()
                        || self.is_invariant(id, operand)
                            && !self.is_invariant(id, value)
                            && self.find_preheader_end(id).is_some()
                };
                can_widen.contains(&true)
                    && (node.op != Opcode::Shl || function.as_bits(operands[1]).is_some_and(|amount| amount < 32))
                    && (0..2).all(|index| can_widen[index] || can_extend(operands[index]))
            }
            _ => false,
        }
    }

    /// Extends a value that is invariant in the loop `id`, which has a preheader unless the value is a constant.
    fn extend(&mut self, value: Value, extension: Extension, id: Loop) -> Value {
        let number = if extension == Extension::Signed {
            self.function.as_signed(value)
        } else {
            self.function.as_bits(value).map(|it| it as i64)
        };
        if let Some(number) = number {
            return self.function.signed_constant(Type::I64, number);
        }
        let point = self
            .find_preheader_end(id)
            .or(self.function.insert_point_at_start(mcc_ir::Block::ENTRY))
            .expect("the entry has room");
        let model = point.following().expect("the point precedes an instruction");
        self.function.build(point, model).cast(extension.get_opcode(), value, Type::I64)
    }

    /// Returns the extension of `value`, for which [`Widener::can_widen`] holds.
    fn widen(&mut self, value: Value, extension: Extension, id: Loop, depth: u32) -> Value {
        let value = self.function.resolve(value);
        if let Some(wide) = self.find_wide_source(value, extension) {
            return wide;
        } else if let Some(own_loop) = self.match_induction(value, extension) {
            return self.widen_induction(value, extension, own_loop);
        }
        let operands = self.function.args::<2>(value).map(|operand| {
            match self.can_widen(self.function.resolve(operand), extension, id, depth - 1) {
                true => self.widen(operand, extension, id, depth - 1),
                false => self.extend(operand, extension, id),
            }
        });
        // Widening an induction variable has widened its increments too.
        self.find_wide_source(self.function.resolve(value), extension)
            .unwrap_or_else(|| self.replace_by_wide(value, &operands, extension.get_flag()))
    }

    /// Replaces `inst` by the truncation of the same operation on the wide `operands`, which is returned.
    fn replace_by_wide(&mut self, inst: Value, operands: &[Value], flags: Flags) -> Value {
        let (op, point) =
            (self.function.op(inst), self.function.insert_point_before(inst).expect("arithmetic is not a pad"));
        let mut builder = self.function.build(point, inst);
        let wide = builder.emit(Operation::new(op, Type::I64).with_flags(flags), operands);
        let narrow = builder.emit(Operation::new(Opcode::Trunc, Type::I32).with_flags(flags), &[wide]);
        self.function.replace(inst, narrow);
        wide
    }

    fn widen_induction(&mut self, param: Value, extension: Extension, id: Loop) -> Value {
        let (header, entry) =
            (self.loops.header(id), entry_jump(self.function, self.loops, id).expect("the loop has a preheader"));
        let edges: Vec<_> = self.function.predecessors(header).iter().copied().filter(|&edge| edge != entry).collect();
        // A variable that starts non-negative and grows without signed overflow equals both its extensions.
        let is_non_negative = |value| KnownBits::of(self.function, value).is_non_negative();
        let never_negative = extension == Extension::Signed
            && is_non_negative(self.function.argument(entry, param))
            && edges.iter().all(|&edge| is_non_negative(self.function.operand(self.function.argument(edge, param), 1)));
        let flags = if never_negative { Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP } else { extension.get_flag() };
        let wide = self.function.add_param(header, Type::I64).expect("an integer is not a token");
        self.function.set_origin(wide, self.function.origin(param));
        let start = self.extend(self.function.argument(entry, param), extension, id);
        self.function.set_argument(entry, wide, start);
        for edge in edges {
            let next = self.function.argument(edge, param);
            let wide_next = self.find_wide_source(next, extension).unwrap_or_else(|| {
                let step = self.extend(self.function.operand(next, 1), extension, id);
                self.replace_by_wide(next, &[wide, step], flags)
            });
            self.function.set_argument(edge, wide, wide_next);
        }
        let point = self.function.insert_point_at_start(header).expect("a header with a preheader is not a pad");
        let narrow =
            self.function.build(point, param).emit(Operation::new(Opcode::Trunc, Type::I32).with_flags(flags), &[wide]);
        self.function.replace(param, narrow);
        wide
    }

    /// `trunc(i) < n  →  i < ext(n)`. Sign extension preserves every order, and zero extension the unsigned one.
    fn widen_comparison(&mut self, compare: Value) -> Option<()> {
        let (operation, operands) = (self.function[compare].operation(), self.function.args::<2>(compare));
        let id =
            self.loops.innermost(self.function[compare].block).filter(|&id| self.find_preheader_end(id).is_some())?;
        let is_signed = operation.int_predicate().is_signed();
        let extensions = if is_signed { &[Extension::Signed][..] } else { &[Extension::Unsigned, Extension::Signed] };
        let &extension = extensions.iter().find(|&&extension| {
            let is_wide = operands
                .map(|operand| !self.is_invariant(id, operand) && self.find_wide_source(operand, extension).is_some());
            is_wide.contains(&true) && (0..2).all(|index| is_wide[index] || self.is_invariant(id, operands[index]))
        })?;
        let wide = operands.map(|operand| {
            self.find_wide_source(operand, extension).unwrap_or_else(|| self.extend(operand, extension, id))
        });
        self.function.rewrite(compare, operation.with_flags(Flags::empty()), &wide);
        Some(())
    }
}
