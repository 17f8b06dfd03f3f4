//! Pseudo-instructions, which phases after selection replace. Each lists its operands in order.

use super::*;

const ANY: Arrangements = {
    let (mut arrangements, mut index) = (Arrangements::new(&[]), 0);
    while index < Arrangement::ALL.len() {
        arrangements = arrangements.and(&[(Arrangement::ALL[index], 0)]);
        index += 1;
    }
    arrangements
};

const NUMBER: Spec = other(Kind::Other("#"));
const FIXED: Spec = other(Kind::Fixed);
const SYMBOL: Spec = imm(Codec::Symbol(&Modifier { prefix: "", relocations: &[] }), Field::NONE);
const ANYTHING: Effects = READS_MEMORY.union(WRITES_MEMORY).union(SETS_FLAGS).union(ORDERED);

const fn pseudo(specs: &[Spec], effects: Effects) -> Form {
    form("", specs).with(Effects::PSEUDO.union(effects))
}

const MOVE: Form = pseudo(&[RD, RN], PURE);
const RESULT: Form = pseudo(&[RD], PURE);
const INPUT: Form = pseudo(&[RN], PURE);
const JOIN: Form = pseudo(&[RD, RN, RN, RN, RN], PURE);
const MEMBER: Form = pseudo(&[RD, RN, NUMBER], PURE);
const OPAQUE: Form = pseudo(&[RD, TIED], PURE);
const CONSTANT: Form = pseudo(&[RD, NUMBER, NUMBER], REMATERIALIZABLE);
const ADDRESS: Form = pseudo(&[RD, SYMBOL], REMATERIALIZABLE);
const SLOT_ADDRESS: Form = pseudo(&[RD, RN, NUMBER], REMATERIALIZABLE);
const LIFETIME: Form = pseudo(&[other(Kind::Other("slot"))], ORDERED);
const ALLOCA: Form = pseudo(&[RD, RN, NUMBER], ORDERED.union(SETS_FLAGS));
const SEQUENCE: Form = pseudo(&[FIXED], ANYTHING);
const DIRECT: Form = pseudo(&[FIXED, SYMBOL], ANYTHING.union(Effects::CALL));
const INDIRECT: Form = pseudo(&[FIXED, RN], ANYTHING.union(Effects::CALL));
const END: Form = pseudo(&[], Effects::TERMINATOR);
const EXIT: Form = END.and(&[FIXED]);
const ON_FLAGS: Form = END.and(&[imm(Codec::Condition, Field::NONE)]).with(READS_FLAGS);
const ON_REGISTER: Form = END.and(&[RN]);
const ON_BIT: Form = END.and(&[RN, NUMBER]);
const THROUGH_TABLE: Form = END.and(&[RD.role(Role::EarlyDef), RN, other(Kind::Other("table"))]);

family! {
    needs [];
    /// `to, from`: a copy within one register file. The arrangement is X, D, Q, ZB (vector) or None (predicate). The
    /// two classes may differ: the copy moves as many bits as its arrangement says.
    Copy "" 0 MOVE ANY;
    /// `to`: any value, in no code. Rematerializable.
    Undefined "" 0 RESULT ANY !REMATERIALIZABLE;
    /// `tuple, member, member, ...`: gathers as many registers as the tuple's class has.
    Join "" 0 JOIN ANY;
    /// `member, tuple, index`: one register of a tuple.
    Member "" 0 MEMBER ANY;
    /// `to, from` (tied): no code, but hides the value from optimization.
    Opaque "" 0 OPAQUE ANY;
    /// `to, low, high`: any 32-bit (W) or 64-bit (X) constant. Rematerializable.
    MovImm "" 0 CONSTANT ANY;
    /// `to, low, high`: a constant built in the scratch register and moved to H, S or D, or duplicated to a vector
    /// arrangement. Rematerializable.
    MovImmToVector "" 0 CONSTANT ANY;
    /// `to, symbol`: `adrp` and `add`. Rematerializable.
    Address "" 0 ADDRESS ANY;
    /// `to, symbol`: `adrp` and a load from the GOT. Rematerializable.
    GotAddress "" 0 ADDRESS ANY;
    /// `to, symbol`: `adrp` and a load of a thread-local's offset from the GOT. A linker may relax the two to `movz`
    /// and `movk`, so they must write the same register. Rematerializable.
    GotThreadOffset "" 0 ADDRESS ANY;
    /// `to, symbol`: `adrp` into the scratch register and a load of arrangement S, D or Q. Rematerializable.
    LoadLiteral "" 0 ADDRESS ANY;
    /// `to, slot, offset`: an address in the frame; the slot is a `Reg`. Rematerializable.
    SlotAddress "" 0 SLOT_ADDRESS ANY;
    /// `slot`: the contents of the slot (a `Slot`) start to matter.
    LifetimeStart "" 0 LIFETIME ANY;
    /// `slot`: the contents of the slot stop mattering.
    LifetimeEnd "" 0 LIFETIME ANY;
    /// `address, size, align`: moves `sp` down by a register's multiple of 16, aligned and probed as the function asks.
    DynamicAlloca "" 0 ALLOCA ANY;
    /// `to`: the distance from `sp` to the latest `DynamicAlloca`, which is the size of the outgoing arguments.
    DynamicAreaOffset "" 0 RESULT ANY;
    /// `to`: the state of the stack, for `StackRestore`.
    StackSave "" 0 RESULT ANY !ORDERED;
    /// `from`: releases what was allocated since a `StackSave`.
    StackRestore "" 0 INPUT ANY !ORDERED !WRITES_MEMORY;
    /// `fixed`: instructions that must stay together, on fixed registers: an exclusive loop or inline assembly.
    Sequence "" 0 SEQUENCE ANY;
    /// `fixed`: a terminator; inline assembly that falls through to edge 0, and jumps or unwinds to the others.
    SequenceBranch "" 0 SEQUENCE ANY !TERMINATOR;
    /// `fixed, symbol`: `bl`.
    Call "" 0 DIRECT ANY;
    /// `fixed, register`: `blr`.
    CallIndirect "" 0 INDIRECT ANY;
    /// `fixed, symbol`: a terminator; `bl` with the edges normal and unwind. The normal target has no other
    /// predecessor. Both targets may have live-in registers, which moves on the edge must leave alone.
    Invoke "" 0 DIRECT ANY !TERMINATOR;
    /// `fixed, register`: `Invoke` through `blr`.
    InvokeIndirect "" 0 INDIRECT ANY !TERMINATOR;
    /// `fixed, symbol`: a terminator; the epilogue and `b`.
    TailCall "" 0 DIRECT ANY !TERMINATOR;
    /// `fixed`: a terminator; the epilogue and `br x17`, with x17 among the fixed uses.
    TailCallIndirect "" 0 SEQUENCE ANY !CALL !TERMINATOR;
    /// `fixed`: a terminator; the epilogue and `ret`.
    Return "" 0 EXIT ANY;
    /// A terminator with one edge.
    Jump "" 0 END ANY;
    /// `cond`: a terminator that takes edge 0 if the condition holds, else edge 1.
    BranchIf "" 0 ON_FLAGS ANY;
    /// `register`: a terminator that takes edge 0 if the W or X register is zero, else edge 1.
    BranchIfZero "" 0 ON_REGISTER ANY;
    /// `register`: the opposite of `BranchIfZero`.
    BranchIfNonZero "" 0 ON_REGISTER ANY;
    /// `register, bit`: a terminator that takes edge 0 if the bit is clear, else edge 1.
    BranchIfBitClear "" 0 ON_BIT ANY;
    /// `register, bit`: the opposite of `BranchIfBitClear`.
    BranchIfBitSet "" 0 ON_BIT ANY;
    /// `temporary (written early), index, table`: a terminator that jumps through a table by an index in range, which
    /// is zero-extended from W or read as X. A hardened one compares the index again.
    JumpTable "" 0 THROUGH_TABLE ANY !SETS_FLAGS;
    /// `register`: a terminator that jumps to the address of one of its edges' targets.
    IndirectJump "" 0 ON_REGISTER ANY;
    /// A terminator that is never reached; no code.
    Unreachable "" 0 END ANY;
}
