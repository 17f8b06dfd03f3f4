//! From the final instructions to bytes and relocations.

use mcc_aarch64::features::{Features, Subtarget};
use mcc_aarch64::mir::{Function, Symbol, SymbolId};
use mcc_aarch64::table::{encode, relocation};
use mcc_ir::Result;
use object::elf::{R_AARCH64_ABS64, R_AARCH64_PREL32};
use oxc_index::IndexVec;

use super::blocks::Listing;
use super::{Fragment, FunctionCode, Literal, Relocation, Target};
use crate::frame::FrameOptions;
use crate::stream::INST_BYTES;

/// Encodes instructions.
#[derive(Default)]
pub(super) struct Encoder {
    /// Where each jump table starts in the function's read-only data.
    table_offsets: Vec<i64>,
    /// Where each symbol that is a literal lies there; empty unless they are pooled.
    pool_offsets: IndexVec<SymbolId, i64>,
    relocations: Vec<Relocation>,
}

impl Encoder {
    /// Fills in the text, the literals and the read-only data. Returns the features that the text needs.
    pub(super) fn encode(&mut self, function: &Function, listing: &Listing, code: &mut FunctionCode) -> Features {
        self.pool_offsets.clear();
        if listing.peephole.needs_pool {
            self.write_pool(function, &mut code.read_only);
        }
        self.write_jump_tables(function, listing, &mut code.read_only);
        self.relocations.clear();
        let insts = &listing.stream.insts;
        let mut words = Vec::with_capacity(insts.len());
        let mut features = Features::empty();
        for inst in insts {
            features |= inst.op.features(inst.arrangement);
            if let Some((kind, symbol)) = relocation(inst) {
                let (target, addend) = self.target_of(function, symbol, &mut code.literals);
                self.relocations.push(Relocation { offset: words.len() as u32 * INST_BYTES, kind, target, addend });
            }
            words.push(encode(inst).to_le_bytes());
        }
        code.text.bytes = words.into_flattened();
        code.text.relocations.clone_from(&self.relocations);
        features
    }

    fn target_of(&self, function: &Function, symbol: SymbolId, literals: &mut Vec<Literal>) -> (Target, i64) {
        match function.symbols[symbol] {
            Symbol::Global(global, offset) => (Target::Global(global), offset),
            Symbol::JumpTable(table) => (Target::ReadOnly, self.table_offsets[table.index()]),
            Symbol::Literal { .. } if let Some(&offset) = self.pool_offsets.get(symbol) => (Target::ReadOnly, offset),
            Symbol::Literal { bits, size } => {
                literals.push(Literal { bits, size });
                (Target::Literal(literals.len() as u32 - 1), 0)
            }
        }
    }

    /// Lays out the literals, largest first, and aligns them so that no page boundary can fall among them.
    fn write_pool(&mut self, function: &Function, pool: &mut Fragment) {
        self.pool_offsets.resize(function.symbols.len(), 0);
        for wanted in [16, 8, 4] {
            for (id, symbol) in function.symbols.iter_enumerated() {
                if let Symbol::Literal { bits, size } = *symbol
                    && size == wanted
                {
                    self.pool_offsets[id] = pool.bytes.len() as i64;
                    pool.bytes.extend_from_slice(&bits.to_le_bytes()[..size.into()]);
                }
            }
        }
        pool.align = pool.bytes.len().next_power_of_two() as u32;
    }

    fn write_jump_tables(&mut self, function: &Function, listing: &Listing, tables: &mut Fragment) {
        self.table_offsets.clear();
        for (entries, dispatcher) in function.jump_tables.iter().zip(&listing.dispatchers) {
            let start = tables.bytes.len() as i64;
            self.table_offsets.push(start);
            let Some(dispatcher) = *dispatcher else { continue };
            for &edge in entries {
                let target = listing.positions[function.edges_of(dispatcher)[edge as usize].target] * INST_BYTES;
                let offset = tables.bytes.len() as u32;
                // A relative relocation counts from the entry, and the code from the start of the table.
                let (kind, size, addend) = match listing.stream.uses_absolute_addresses {
                    true => (R_AARCH64_ABS64, 8, i64::from(target)),
                    false => (R_AARCH64_PREL32, 4, i64::from(target) + i64::from(offset) - start),
                };
                tables.relocations.push(Relocation { offset, kind, target: Target::Text, addend });
                tables.bytes.resize((offset + size) as usize, 0);
                tables.align = tables.align.max(size);
            }
        }
    }
}

/// Refuses an instruction that the processor lacks. Assembly answers for itself, since it can enable features.
pub(super) fn check_features(listing: &Listing, options: &FrameOptions, subtarget: &Subtarget) -> Result<()> {
    for (inst, position) in listing.stream.insts.iter().zip(0..) {
        if subtarget.has(inst.op.features(inst.arrangement)) {
            continue;
        }
        let sequence = listing.sequences.get(listing.sequences.partition_point(|range| range.end <= position));
        if !sequence.is_some_and(|range| range.contains(&position)) {
            let (mnemonic, features) =
                (inst.op.mnemonic(), subtarget.lacks(inst.op, inst.arrangement).unwrap_or_default());
            return Err(options.error(format!("this function needs '{mnemonic}', but lacks the feature {features}")));
        }
    }
    Ok(())
}
