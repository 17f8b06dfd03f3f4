//! Atomic accesses: ordered loads and stores, LSE, or exclusive loops.
//!
//! A spill between an exclusive load and its store could make the store fail for ever, so a loop is one sequence.

use mcc_aarch64::features::Features;
use mcc_aarch64::inst;
use mcc_aarch64::mir::{Inst, InstFlags, Reg, RegSet};
use mcc_aarch64::table::{Arrangement, Cond, Extend, ExtendKind, Op, Shift};
use mcc_ir::{Atomic, Opcode, Ordering, RmwOperation, Type, Value};

use super::selection::Selection;

/// The first registers of the even-aligned pairs that an exclusive loop may use, in order of preference.
const PAIR_CANDIDATES: [u32; 12] = [8, 10, 12, 14, 6, 4, 2, 0, 20, 22, 24, 26];

/// The registers of an exclusive loop. Pairs start at even numbers, as `casp` needs.
struct LoopRegisters {
    address: Reg,
    status: Reg,
    old: [Reg; 2],
    new: [Reg; 2],
    expected: [Reg; 2],
}

impl LoopRegisters {
    /// Returns `None` if `reserved` leaves fewer than four pairs.
    fn choose(reserved: RegSet) -> Option<LoopRegisters> {
        let pairs = PAIR_CANDIDATES.into_iter().map(|first| [Reg::x(first), Reg::x(first + 1)]);
        let mut pairs = pairs.filter(|pair| (set_of(pair) & reserved).is_empty());
        let [address, status] = pairs.next()?;
        Some(LoopRegisters { address, status, old: pairs.next()?, new: pairs.next()?, expected: pairs.next()? })
    }
}

/// The options of `dmb`: the inner shareable domain, for all accesses or after loads.
const ALL_ACCESSES: u32 = 11;
const AFTER_LOADS: u32 = 9;

/// One of the plain, acquiring, releasing and doubly ordered versions of an instruction.
fn ordered(versions: [Op; 4], ordering: Ordering) -> Op {
    versions[usize::from(ordering.acquires()) + 2 * usize::from(ordering.releases())]
}

fn size_of(ty: Type) -> Arrangement {
    [Arrangement::B, Arrangement::H, Arrangement::W, Arrangement::X][(ty.bits() / 8).ilog2() as usize]
}

fn set_of(regs: &[Reg]) -> RegSet {
    regs.iter().fold(RegSet::EMPTY, |set, &reg| set | RegSet::of(reg))
}

/// The displacement of a branch by a number of instructions.
fn by(instructions: i32) -> i32 {
    4 * instructions
}

impl Selection<'_, '_> {
    pub(super) fn select_atomic(&mut self, inst: Value) {
        let (node, operands) = (&self.function[inst], self.function.operands(inst));
        let Atomic { ordering, single_thread, .. } = node.atomic();
        match node.op {
            Opcode::Fence if single_thread => drop(self.sequence(&[], RegSet::EMPTY, RegSet::EMPTY, RegSet::EMPTY)),
            Opcode::Fence => emit!(
                self,
                Op::Dmb,
                Arrangement::None,
                if ordering == Ordering::Acquire { AFTER_LOADS } else { ALL_ACCESSES }
            ),
            Opcode::AtomicLoad if ordering.acquires() => {
                let op = if ordering == Ordering::Acquire && self.context.has(Features::RCPC) {
                    Op::Ldapr
                } else {
                    Op::Ldar
                };
                emit!(self, op, size_of(node.ty), self.result(inst), self.reg(operands[0]));
            }
            Opcode::AtomicStore if ordering.releases() => {
                let size = size_of(self.function.ty(operands[1]));
                emit!(self, Op::Stlr, size, self.reg_or_zero(operands[1]), self.reg(operands[0]));
            }
            Opcode::AtomicLoad | Opcode::AtomicStore => {
                if node.op == Opcode::AtomicLoad {
                    self.select_load(inst)
                } else {
                    self.select_store(inst)
                }
                self.state.sequence.last_mut().expect("an access was emitted").flags |= InstFlags::ORDERED;
            }
            Opcode::AtomicRmw => self.select_update(inst),
            _ if node.ty.is_compound() => self.swap_pair(inst, ordering),
            _ => self.swap_word(inst, ordering),
        }
    }

    /// Legalization has negated the operand of a subtraction, and inverted that of an "and".
    fn select_update(&mut self, inst: Value) {
        use {Op::*, RmwOperation as Rmw};
        let ([address, x], size) = (self.args(inst), size_of(self.function.ty(inst)));
        let Atomic { ordering, operation, .. } = self.function[inst].atomic();
        let (versions, compute) = match operation {
            Rmw::Add | Rmw::Sub => ([Ldadd, Ldadda, Ldaddl, Ldaddal], AddShifted),
            Rmw::And => ([Ldclr, Ldclra, Ldclrl, Ldclral], BicShifted),
            Rmw::Or => ([Ldset, Ldseta, Ldsetl, Ldsetal], OrrShifted),
            Rmw::Xor => ([Ldeor, Ldeora, Ldeorl, Ldeoral], EorShifted),
            Rmw::Max => ([Ldsmax, Ldsmaxa, Ldsmaxl, Ldsmaxal], Nop),
            Rmw::Min => ([Ldsmin, Ldsmina, Ldsminl, Ldsminal], Nop),
            Rmw::UMax => ([Ldumax, Ldumaxa, Ldumaxl, Ldumaxal], Nop),
            Rmw::UMin => ([Ldumin, Ldumina, Lduminl, Lduminal], Nop),
            _ => ([Swp, Swpa, Swpl, Swpal], Mov),
        };
        if self.context.has(Features::LSE) {
            return emit!(
                self,
                ordered(versions, ordering),
                size,
                self.result(inst),
                self.reg_or_zero(x),
                self.reg(address)
            );
        }
        let Some(regs) = self.choose_loop_registers() else { return };
        let update = if compute == Mov {
            inst!(Mov, Arrangement::X, regs.new[1], regs.new[0])
        } else {
            inst!(compute, Arrangement::X, regs.new[1], regs.old[0], regs.new[0], Shift::NONE)
        };
        let body = [
            inst!(if ordering.acquires() { Ldaxr } else { Ldxr }, size, regs.old[0], regs.address),
            update,
            inst!(if ordering.releases() { Stlxr } else { Stxr }, size, regs.status, regs.new[1], regs.address),
            inst!(Cbnz, Arrangement::W, regs.status, by(-3)),
        ];
        self.run_sequence(inst, &body, &[regs.address, regs.new[0]], &regs.old[..1], &[regs.status, regs.new[1]]);
    }

    fn swap_word(&mut self, inst: Value, ordering: Ordering) {
        let ([address, expected, new], ty) = (self.args(inst), self.function.ty(inst));
        if self.context.has(Features::LSE) {
            let op = ordered([Op::Cas, Op::Casa, Op::Casl, Op::Casal], ordering);
            return emit!(
                self,
                op,
                size_of(ty),
                self.result(inst),
                self.reg(expected),
                self.reg_or_zero(new),
                self.reg(address)
            );
        }
        let Some(regs) = self.choose_loop_registers() else { return };
        let extend = Extend::plain(ExtendKind::new(false, ty.bits()).expect("atomics have whole sizes"));
        let body = [
            inst!(if ordering.acquires() { Op::Ldaxr } else { Op::Ldxr }, size_of(ty), regs.old[0], regs.address),
            inst!(Op::CmpExtended, Arrangement::X, regs.old[0], regs.expected[0], extend),
            inst!(Op::BCond, Arrangement::None, Cond::Ne, by(3)),
            inst!(
                if ordering.releases() { Op::Stlxr } else { Op::Stxr },
                size_of(ty),
                regs.status,
                regs.new[0],
                regs.address
            ),
            inst!(Op::Cbnz, Arrangement::W, regs.status, by(-4)),
        ];
        self.run_sequence(inst, &body, &[regs.address, regs.expected[0], regs.new[0]], &regs.old[..1], &[regs.status]);
    }

    fn swap_pair(&mut self, inst: Value, ordering: Ordering) {
        let Some(regs) = self.choose_loop_registers() else { return };
        if self.context.has(Features::LSE) {
            let op = ordered([Op::Casp, Op::Caspa, Op::Caspl, Op::Caspal], ordering);
            let body = [inst!(op, Arrangement::X, regs.old[0], regs.old[0], regs.new[0], regs.address)];
            return self.run_sequence(
                inst,
                &body,
                &[regs.address, regs.old[0], regs.old[1], regs.new[0], regs.new[1]],
                &regs.old,
                &[],
            );
        }
        // The two words are known to have been read together only once a store succeeds, so a mismatch stores too.
        let store = if ordering.releases() { Op::Stlxp } else { Op::Stxp };
        let body = [
            inst!(
                if ordering.acquires() { Op::Ldaxp } else { Op::Ldxp },
                Arrangement::X,
                regs.old[0],
                regs.old[1],
                regs.address
            ),
            inst!(Op::CmpShifted, Arrangement::X, regs.old[0], regs.expected[0], Shift::NONE),
            inst!(Op::Ccmp, Arrangement::X, regs.old[1], regs.expected[1], Cond::Ne.satisfying_flags(), Cond::Eq),
            inst!(Op::BCond, Arrangement::None, Cond::Eq, by(3)),
            inst!(store, Arrangement::X, regs.status, regs.old[0], regs.old[1], regs.address),
            inst!(Op::B, Arrangement::None, by(2)),
            inst!(store, Arrangement::X, regs.status, regs.new[0], regs.new[1], regs.address),
            inst!(Op::Cbnz, Arrangement::W, regs.status, by(-7)),
        ];
        self.run_sequence(
            inst,
            &body,
            &[regs.address, regs.expected[0], regs.expected[1], regs.new[0], regs.new[1]],
            &regs.old,
            &[regs.status],
        );
    }

    fn choose_loop_registers(&mut self) -> Option<LoopRegisters> {
        let registers = LoopRegisters::choose(self.context.subtarget.reserved);
        if registers.is_none() {
            self.refuse("this atomic operation needs four pairs of general registers that are not reserved");
        }
        registers
    }

    /// Runs `body` with the operands of `inst` in `inputs`, and takes its results from `outputs`.
    fn run_sequence(&mut self, inst: Value, body: &[Inst], inputs: &[Reg], outputs: &[Reg], scratch: &[Reg]) {
        for (&to, &operand) in inputs.iter().zip(self.function.operands(inst)) {
            emit!(self, Op::Copy, Arrangement::X, to, self.reg(operand));
        }
        self.sequence(body, set_of(inputs), set_of(outputs), set_of(scratch));
        for (index, &from) in (0..).zip(outputs) {
            emit!(self, Op::Copy, Arrangement::X, self.member(inst, index), from);
        }
    }
}
