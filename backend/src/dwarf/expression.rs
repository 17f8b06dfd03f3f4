//! From a `DIExpression` and the places of its operands to DWARF bytecode.

use gimli::constants::*;
use gimli::leb128::write::Leb128;
use mcc_aarch64::mir::{Reg, RegSet};
use mcc_ir::metadata::llvm_op::{
    ARG as ARGUMENT, CONVERT, EXTRACT_BITS_SEXT as EXTRACT_SIGNED_BITS, EXTRACT_BITS_ZEXT as EXTRACT_UNSIGNED_BITS,
    FRAGMENT, TAG_OFFSET,
};
use mcc_ir::metadata::{Metadata, MetadataId};
use mcc_ir::{Module, low_mask};
use smallvec::SmallVec;

use crate::encode::dwarf_register;

/// The longest expression that is kept, in operations and their arguments.
const MAX_WORDS: usize = 128;

/// The bits of a variable that an expression describes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Fragment {
    pub start: u32,
    pub end: u32,
}

impl Fragment {
    pub const WHOLE: Fragment = Fragment { start: 0, end: u32::MAX };

    pub fn overlaps(self, other: Fragment) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// A `DIExpression`.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Expression {
    /// The operations with their arguments, apart from the fragment and `DW_OP_stack_value`.
    words: SmallVec<u64, 2>,
    pub fragment: Fragment,
    /// Whether the result is the variable's value, and not its address.
    is_value: bool,
    /// Whether it says where its operands go. If not, its one operand is on the stack to begin with.
    has_arguments: bool,
    /// Whether mcc knows all its operations.
    pub is_known: bool,
}

/// Where the debugger finds an operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    Register(Reg),
    /// In memory, at a distance from a register.
    Memory(Reg, i64),
    /// It is the sum of a register and a number.
    Address(Reg, i64),
    Constant(u64),
}

/// An operand: the low `bits` of its source plus `addend`.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub source: Source,
    pub addend: i64,
    pub bits: u32,
}

/// How many arguments an operation has, if mcc knows it.
fn argument_count(word: u64) -> Option<usize> {
    Some(match (word, DwOp(word as u8)) {
        (FRAGMENT | CONVERT | EXTRACT_SIGNED_BITS | EXTRACT_UNSIGNED_BITS, _) => 2,
        (ARGUMENT | TAG_OFFSET, _) => 1,
        (0x100.., _) => return None,
        (_, DW_OP_constu | DW_OP_consts | DW_OP_plus_uconst | DW_OP_deref_size) => 1,
        (_, DW_OP_deref | DW_OP_stack_value | DW_OP_push_object_address | DW_OP_dup | DW_OP_drop | DW_OP_over) => 0,
        (_, DW_OP_swap | DW_OP_rot) => 0,
        (_, op) if (DW_OP_abs..=DW_OP_xor).contains(&op) || (DW_OP_eq..=DW_OP_ne).contains(&op) => 0,
        (_, op) if (DW_OP_lit0..=DW_OP_lit31).contains(&op) => 0,
        _ => return None,
    })
}

impl Expression {
    pub fn read(module: &Module<'_>, id: MetadataId) -> Expression {
        Expression::new(module.node(id).operands().filter_map(Metadata::number))
    }

    pub fn new(words: impl Iterator<Item = u64>) -> Expression {
        let mut expression = Expression {
            words: SmallVec::new(),
            fragment: Fragment::WHOLE,
            is_value: false,
            has_arguments: false,
            is_known: true,
        };
        let mut words = words.take(2 * MAX_WORDS);
        while let Some(word) = words.next() {
            let count = argument_count(word);
            let arguments: SmallVec<u64, 2> = words.by_ref().take(count.unwrap_or(0)).collect();
            expression.is_known &= count == Some(arguments.len()) && expression.words.len() < MAX_WORDS;
            expression.has_arguments |= word == ARGUMENT;
            match (word, &arguments[..]) {
                (FRAGMENT, &[start, size]) => match u32::try_from(start.saturating_add(size)) {
                    Ok(end) if size != 0 => expression.fragment = Fragment { start: start as u32, end },
                    _ => expression.is_known = false,
                },
                (TAG_OFFSET, _) => {}
                _ if word == DW_OP_stack_value.0.into() => expression.is_value = true,
                _ if expression.is_known => expression.words.extend(std::iter::once(word).chain(arguments)),
                _ => {}
            }
        }
        expression
    }

    /// Returns `true` if the variable is just the expression's one operand.
    pub fn is_plain(&self) -> bool {
        self.words.is_empty() || self.words[..] == [ARGUMENT, 0]
    }

    /// The number that this is, if it is nothing more.
    pub fn as_constant(&self) -> Option<u64> {
        match self.words[..] {
            [op, number] if self.is_value && matches!(DwOp(op as u8), DW_OP_constu | DW_OP_consts) => Some(number),
            _ => None,
        }
    }

    /// The bytecode of an expression whose operand, if any, is on the stack already.
    pub fn standalone(&self) -> Option<Bytecode> {
        let mut code = Bytecode::default();
        code.operations(&self.words, &[]).filter(|()| self.is_known)?;
        if self.is_value {
            code.op(DW_OP_stack_value);
        }
        Some(code)
    }

    /// The location of a variable. `is_address` says that the expression gives its address even without a
    /// `DW_OP_deref`.
    pub fn location(&self, operands: &[Operand], is_address: bool) -> Option<Bytecode> {
        let mut code = Bytecode::default();
        let is_plain = self.is_plain();
        // A debugger reads whole bytes, so any narrower integer needs its other bits cleared.
        if let [Operand { source, addend: 0, bits }] = *operands
            && is_plain
            && !is_address
            && bits.is_multiple_of(8)
        {
            match source {
                Source::Register(reg) => return code.register(reg).map(|()| code),
                Source::Memory(base, offset) => return code.sum(base, offset).map(|()| code),
                _ => {}
            }
        }
        if !self.has_arguments {
            code.push(operands.first()?)?;
        }
        let mut words = &self.words[..];
        let is_value = !is_address && (self.is_value || is_plain);
        if !is_address && !is_value && operations(words).last().is_some_and(|last| last.0 == DW_OP_deref.0.into()) {
            words = &words[..words.len() - 1];
        }
        code.operations(words, operands)?;
        if is_value {
            code.op(DW_OP_stack_value);
        }
        Some(code)
    }
}

/// Each operation with its arguments.
fn operations(mut words: &[u64]) -> impl Iterator<Item = (u64, &[u64])> {
    std::iter::from_fn(move || {
        let (&word, rest) = words.split_first()?;
        let arguments;
        (arguments, words) = rest.split_at_checked(argument_count(word)?)?;
        Some((word, arguments))
    })
}

/// A DWARF expression being written.
#[derive(Clone, PartialEq, Eq, Default, Debug)]
pub struct Bytecode(pub SmallVec<u8, 16>);

impl Bytecode {
    /// Operations without arguments.
    pub fn of(ops: &[DwOp]) -> Bytecode {
        Bytecode(ops.iter().map(|op| op.0).collect())
    }

    pub fn op(&mut self, op: DwOp) {
        self.0.push(op.0);
    }

    pub fn unsigned(&mut self, op: DwOp, number: u64) {
        self.op(op);
        self.0.extend(Leb128::unsigned(number).bytes());
    }

    fn signed(&mut self, op: DwOp, number: i64) {
        self.op(op);
        self.0.extend(Leb128::signed(number).bytes());
    }

    /// Ends a piece of a composite location.
    pub fn piece(&mut self, bits: u32) {
        if bits.is_multiple_of(8) {
            self.unsigned(DW_OP_piece, (bits / 8).into());
        } else {
            self.unsigned(DW_OP_bit_piece, bits.into());
            self.0.push(0);
        }
    }

    fn register(&mut self, reg: Reg) -> Option<()> {
        match dwarf_register(reg).0 {
            _ if RegSet::PREDICATE.contains(reg) => return None,
            number @ 0..32 => self.op(DwOp(DW_OP_reg0.0 + number as u8)),
            number => self.unsigned(DW_OP_regx, number.into()),
        }
        Some(())
    }

    /// Pushes a general register plus a number.
    fn sum(&mut self, reg: Reg, offset: i64) -> Option<()> {
        (reg == Reg::SP || RegSet::GENERAL.contains(reg))
            .then(|| self.signed(DwOp(DW_OP_breg0.0 + reg.encoding() as u8), offset))
    }

    fn push(&mut self, &Operand { source, addend, bits }: &Operand) -> Option<()> {
        let mask = Some(bits).filter(|&bits| bits <= 64).map(low_mask)?;
        match source {
            Source::Constant(number) => {
                self.unsigned(DW_OP_constu, number.wrapping_add_signed(addend) & mask);
                return Some(());
            }
            Source::Register(reg) => self.sum(reg, addend)?,
            Source::Address(base, offset) => self.sum(base, offset.wrapping_add(addend))?,
            Source::Memory(base, offset) => {
                self.sum(base, offset)?;
                self.op(DW_OP_deref);
                if addend != 0 {
                    self.signed(DW_OP_consts, addend);
                    self.op(DW_OP_plus);
                }
            }
        }
        self.extract(0, bits.into(), false)
    }

    /// Keeps some bits of the top of the stack, extended to 64.
    fn extract(&mut self, start: u64, bits: u64, is_signed: bool) -> Option<()> {
        let above = 64u64.checked_sub(start.checked_add(bits)?).filter(|_| bits != 0)?;
        if bits != 64 {
            self.unsigned(DW_OP_const1u, above);
            self.op(DW_OP_shl);
            self.unsigned(DW_OP_const1u, 64 - bits);
            self.op(if is_signed { DW_OP_shra } else { DW_OP_shr });
        }
        Some(())
    }

    fn operations(&mut self, words: &[u64], operands: &[Operand]) -> Option<()> {
        for (word, arguments) in operations(words) {
            let op = DwOp(word as u8);
            match (word, arguments) {
                (ARGUMENT, &[index]) => self.push(operands.get(usize::try_from(index).ok()?)?)?,
                // All arithmetic is in 64 bits, so a conversion only has to extend the bits that its type has.
                (CONVERT, &[bits, encoding]) => self.extract(0, bits, encoding == DW_ATE_signed.0.into())?,
                (_, &[start, bits]) => self.extract(start, bits, word == EXTRACT_SIGNED_BITS)?,
                (_, &[number]) if op == DW_OP_consts => self.signed(op, number as i64),
                (_, &[size]) if op == DW_OP_deref_size => self.0.extend([op.0, size as u8]),
                (_, &[number]) => self.unsigned(op, number),
                _ => self.op(op),
            }
        }
        Some(())
    }
}

/// The location of a variable from those of its fragments, which are in order and do not overlap.
pub fn compose<'a>(pieces: impl Iterator<Item = (Fragment, &'a [u8])>) -> Bytecode {
    let (mut code, mut covered) = (Bytecode::default(), 0);
    for (fragment, location) in pieces {
        if fragment == Fragment::WHOLE {
            return Bytecode(SmallVec::from(location));
        }
        if fragment.start > covered {
            code.piece(fragment.start - covered);
        }
        code.0.extend(location);
        code.piece(fragment.end - fragment.start);
        covered = fragment.end;
    }
    code
}
