//! `ldr register, =value`, and the literal pools that it loads from.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::assembler::Assembler;
use super::cursor::Cursor;
use super::expression::Value;
use super::matcher::Match;
use super::operands::fits_width;
use super::{Definition, FIRST, SectionHeader, SectionId, Step, SymbolId};
use crate::inst;
use crate::mir::Reg;
use crate::table::{Arrangement, Op, is_encodable, move_constant};

/// The literals of one section that are not yet written.
#[derive(Default, Debug)]
struct Pool {
    /// The label, value and size of each.
    literals: Vec<(SymbolId, Value, u32)>,
    labels: FxHashMap<(Value, u32), SymbolId>,
}

#[derive(Default, Debug)]
pub(super) struct LiteralPools {
    pools: BTreeMap<SectionId, Pool>,
    literal_count: u32,
}

impl Assembler<'_> {
    /// Matches `ldr register, =value`. Returns `None` if the operands have another form.
    pub(super) fn match_literal_load(&mut self, mut cursor: Cursor<'_>) -> Option<Step<Match>> {
        let (letter, to) = self.register_name(&mut cursor).filter(|_| cursor.eat(",") && cursor.eat("="))?;
        let arrangement = match letter {
            b'w' => Arrangement::W,
            b'x' => Arrangement::X,
            b's' => Arrangement::S,
            b'd' => Arrangement::D,
            _ => return None,
        };
        (to != Reg::SP).then(|| self.load_literal(to, arrangement, cursor))
    }

    fn load_literal(&mut self, to: Reg, arrangement: Arrangement, mut cursor: Cursor<'_>) -> Step<Match> {
        let value = self.expression(&mut cursor)?;
        cursor.expect_end()?;
        if let Ok(number) = value.as_number() {
            if !fits_width(number, arrangement.element_bits()) {
                return Err(format!("{number} does not fit in {} bits", arrangement.element_bits()));
            }
            if arrangement.is_general()
                && let [only] = move_constant(to, arrangement, number as u64)[..]
                && only.op == Op::Movz
            {
                return Ok(crate::mir::Inst { arrangement, ..only }.into());
            }
        }
        let LiteralPools { pools, literal_count } = &mut self.literals;
        let (pool, size) = (pools.entry(self.sections.current).or_default(), arrangement.bytes());
        let label = *pool.labels.entry((value, size)).or_insert_with(|| {
            *literal_count += 1;
            let label = self.symbols.literal(*literal_count);
            pool.literals.push((label, value, size));
            label
        });
        match self.place(label).filter(|location| location.0 == self.sections.current) {
            Some((_, offset)) => {
                let load = inst!(Op::LoadNearby, arrangement, to, (offset - self.offset() as i64) as i32);
                is_encodable(&load).then(|| load.into()).ok_or_else(|| "the literal pool is out of range".into())
            }
            None => {
                let inst = inst!(Op::LoadNearbySymbol, arrangement, to, 0);
                Ok(Match { inst, target: Some((object::elf::R_AARCH64_LD_PREL_LO19, Value::address(label, 0))) })
            }
        }
    }

    /// `.ltorg`.
    pub(super) fn write_current_pool(&mut self) -> Step {
        self.literals.pools.remove(&self.sections.current).map_or(Ok(()), |pool| self.write_pool(pool))
    }

    /// Writes each remaining pool at the end of its section. That of a function's code follows the function.
    pub(super) fn write_remaining_pools(&mut self) -> Step {
        while let Some((section, pool)) = self.literals.pools.pop_first() {
            self.sections.current = section;
            if self.is_inline && section == FIRST {
                self.enter_section(SectionHeader { unique_id: Some(0), ..SectionHeader::default() });
            }
            self.write_pool(pool)?;
        }
        Ok(())
    }

    fn write_pool(&mut self, pool: Pool) -> Step {
        for (label, value, size) in pool.literals {
            self.pad(size.into(), Some(&[0]))?;
            self.symbols.define(label, Definition::At(self.sections.current, self.offset()))?;
            self.append_value(Ok(value), size as usize, false)?;
        }
        Ok(())
    }
}
