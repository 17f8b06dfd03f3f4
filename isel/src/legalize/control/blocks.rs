//! Branches and loops inside an expansion.
//!
//! The first such expansion in a block moves the rest of it to a new block. Later ones move only what has been walked
//! since back out of that, so that many of them cost linear time.

use mcc_ir::{Block, Build, InsertPoint, IntPredicate, Opcode, Type, Value};

use crate::legalize::Lowering;

impl Lowering<'_, '_> {
    /// Ends the code so far in a block that has no terminator, and emits there.
    fn open_blocks(&mut self) {
        let block = self.place.block();
        if self.place == InsertPoint::end_of(block) {
            return;
        }
        if self.rest != Some(block) {
            self.rest = Some(self.function.split_block(self.place));
            return self.continue_in(block);
        }
        let earlier = self.function[self.function.predecessors(block)[0]].from;
        self.remove_terminator(earlier);
        while let Some(inst) =
            self.function.first_inst(block).filter(|&it| self.function.insert_point_before(it) != Some(self.place))
        {
            self.function.move_to(inst, InsertPoint::end_of(earlier));
        }
        self.continue_in(earlier);
    }

    /// Goes on with the rest of the original block, if an expansion left it.
    pub(in crate::legalize) fn close_blocks(&mut self) {
        if let Some(rest) = self.rest.filter(|_| self.place == InsertPoint::end_of(self.place.block())) {
            self.jump(rest, &[]);
            self.place = self.function.insert_point_at_start(rest).expect("the rest holds a terminator");
        }
    }

    pub(in crate::legalize) fn continue_in(&mut self, block: Block) {
        self.place = InsertPoint::end_of(block);
    }

    /// Follows a terminator with a block that is never reached.
    pub(in crate::legalize) fn continue_nowhere(&mut self) {
        let never = self.function.add_block();
        self.continue_in(never);
    }

    /// Removes a block's terminator and its edges.
    pub(in crate::legalize) fn remove_terminator(&mut self, block: Block) {
        self.function.retain_successors(block, |_| false);
        self.function.remove(self.function.terminator(block));
    }

    /// Sets the odds of the branch just emitted.
    pub(in crate::legalize) fn weigh_branch(&mut self, taken: u32, not_taken: u32) {
        for (position, weight) in [taken, not_taken].into_iter().enumerate() {
            if let Some(&edge) = self.function.successors(self.place.block()).get(position) {
                self.function.set_weight(edge, weight);
            }
        }
    }

    /// What `body` gives if `condition` holds, and else `otherwise`.
    pub(in crate::legalize) fn when<const N: usize>(
        &mut self,
        condition: Value,
        otherwise: [Value; N],
        body: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        match self.function.as_bits(condition) {
            Some(0) => otherwise,
            Some(_) => body(self),
            None => self.when_with_odds(condition, (1, 1), otherwise, body),
        }
    }

    /// As [`Lowering::when`], with the odds for and against the condition.
    pub(in crate::legalize) fn when_with_odds<const N: usize>(
        &mut self,
        condition: Value,
        odds: (u32, u32),
        otherwise: [Value; N],
        body: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        if self.has_failed() {
            return otherwise;
        }
        self.open_blocks();
        let [then, join] = [(); 2].map(|()| self.function.add_block());
        let results = otherwise.map(|value| self.add_param(join, self.ty(value)));
        let arguments = self.padded_arguments(join, &results, &otherwise);
        self.branch(condition, (then, &[]), (join, &arguments));
        self.weigh_branch(odds.0, odds.1);
        self.continue_in(then);
        let values = body(self);
        let arguments = self.padded_arguments(join, &results, &values);
        self.jump(join, &arguments);
        self.continue_in(join);
        results
    }

    /// Runs `body` on `start`, and then on what it gave for as long as it says so. Gives its last values.
    pub(in crate::legalize) fn repeat<const N: usize>(
        &mut self,
        start: [Value; N],
        body: impl FnOnce(&mut Self, [Value; N]) -> ([Value; N], Value),
    ) -> [Value; N] {
        if self.has_failed() {
            return start;
        }
        self.open_blocks();
        let [header, exit] = [(); 2].map(|()| self.function.add_block());
        let params = start.map(|value| self.add_param(header, self.ty(value)));
        let arguments = self.padded_arguments(header, &params, &start);
        self.jump(header, &arguments);
        self.continue_in(header);
        let (next, again) = body(self, params);
        let arguments = self.padded_arguments(header, &params, &next);
        self.branch(again, (header, &arguments), (exit, &[]));
        self.continue_in(exit);
        next
    }

    /// Runs `body` on each `i64` from zero up to `count`.
    pub(in crate::legalize) fn for_each_index(&mut self, count: Value, body: impl FnOnce(&mut Self, Value)) {
        let (any, zero) = (self.icmp_imm(IntPredicate::Ne, count, 0), self.int(Type::I64, 0));
        self.when(any, [], |this| {
            this.repeat([zero], |this, [index]| {
                body(this, index);
                let next = this.binary_imm(Opcode::Add, index, 1);
                ([next], this.icmp(IntPredicate::Ne, next, count))
            });
            []
        });
    }

    /// Arguments for all of a block's parameters. The parts of split ones get theirs later.
    fn padded_arguments(&mut self, block: Block, params: &[Value], values: &[Value]) -> Vec<Value> {
        let all: Vec<Value> = self.function.params(block).collect();
        let given = |param: Value| params.iter().position(|&it| it == param).map(|index| values[index]);
        all.into_iter().map(|param| given(param).unwrap_or_else(|| self.function.poison(self.ty(param)))).collect()
    }
}
