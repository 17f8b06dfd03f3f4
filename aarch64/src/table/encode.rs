//! From an instruction to its word.

use object::elf::RelocationType;

use super::codec::Codec;
use super::form::{Kind, Role};
use super::{Effects, Inst, SymbolId, allowed};

/// The word for a real instruction on physical registers. The field of a symbol is zero: see [`relocation`].
///
/// # Panics
///
/// If an immediate does not fit, since no word would be right.
#[inline]
pub fn encode(inst: &Inst) -> u32 {
    debug_assert!(is_encodable(inst), "{inst:?} has an encoding");
    let row = inst.op.desc();
    let mut word = row.bits ^ row.arrangements.bits[inst.arrangement as usize];
    let mut previous = 0;
    for (spec, operand) in row.form.specs().iter().zip(&inst.operands) {
        word |= match spec.kind {
            Kind::Immediate(codec) => {
                spec.encode(codec, operand.0, previous, inst.arrangement).expect("the immediate fits")
            }
            _ => operand.reg().encoding() * spec.placement,
        };
        previous = operand.0;
    }
    word
}

/// Whether the instruction is real, and its arrangement and every operand are among those that its row allows.
pub fn is_encodable(inst: &Inst) -> bool {
    !inst.effects().contains(Effects::PSEUDO)
        && inst.op.allows(inst.arrangement)
        && (0..inst.op.roles().count.into()).all(|index| operand_is_encodable(inst, index))
}

pub(crate) fn operand_is_encodable(inst: &Inst, index: usize) -> bool {
    let spec = &inst.op.desc().form.specs()[index];
    match spec.kind {
        Kind::Register(register) => {
            let reg = inst.reg(index);
            let keeps_tie = !matches!(register.role, Role::Tied(result) if inst.reg(result.into()) != reg);
            reg.is_physical() && allowed(inst.op, inst.arrangement, index).contains(reg) && keeps_tie
        }
        Kind::Immediate(codec) => {
            let previous = inst.operands[index.saturating_sub(1)].0;
            spec.encode(codec, inst.operands[index].0, previous, inst.arrangement).is_some()
        }
        Kind::Fixed | Kind::Other(_) => false,
    }
}

/// The ELF relocation that a real instruction needs, and the symbol that it is against.
#[inline]
pub fn relocation(inst: &Inst) -> Option<(RelocationType, SymbolId)> {
    let index = usize::from(inst.op.roles().symbol?);
    let spec = &inst.op.desc().form.specs()[index];
    let Kind::Immediate(Codec::Symbol(modifier)) = spec.kind else { return None };
    let kind = match modifier.relocations {
        [only] => only,
        by_size => by_size.get(spec.view.of(inst.arrangement).element_log2() as usize)?,
    };
    Some((*kind, inst.operands[index].into()))
}
