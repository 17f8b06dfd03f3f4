//! Machine IR as text, for people to read.

use std::fmt::{self, Write};

use super::{Argument, Block, FixedDetail, FixedId, Function, Inst, Reg, Symbol, SymbolId, span};
use crate::table::{Labels, write_inst};

impl Labels for Function {
    fn symbol(&self, out: &mut dyn Write, symbol: SymbolId) -> fmt::Result {
        match self.symbols[symbol] {
            Symbol::Global(global, 0) => write!(out, "@{}", global.raw()),
            Symbol::Global(global, offset) => write!(out, "@{}{offset:+}", global.raw()),
            Symbol::JumpTable(table) => write!(out, "table{}", table.raw()),
            Symbol::Literal { bits, .. } => write!(out, "={bits:#x}"),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (slot, data) in self.slots.iter_enumerated() {
            let scale = if data.scalable { " x vscale" } else { "" };
            writeln!(f, "slot{}: {:?}, {} bytes{scale}, align {}", slot.raw(), data.kind, data.size, data.align)?;
        }
        self.blocks.indices().try_for_each(|block| self.write_block(f, block))
    }
}

impl Function {
    fn write_block(&self, f: &mut fmt::Formatter<'_>, block: Block) -> fmt::Result {
        let data = &self.blocks[block];
        let params: Vec<Reg> = self.params_of(block).iter().map(|&param| param.into()).collect();
        writeln!(f, "block{} {params:?}: // frequency {}, live {:?}", block.raw(), data.frequency, data.live_in)?;
        for inst in self.insts_of(block) {
            self.write_line(f, inst, "    ")?;
        }
        for edge in self.edges_of(block) {
            write!(f, "    -> block{}", edge.target.raw())?;
            for argument in self.arguments_of(edge) {
                match *argument {
                    Argument::Reg(reg) => write!(f, " {:?}", Reg::from(reg))?,
                    Argument::Constant(index) => write!(f, " ({})", self.edge_constants[index as usize])?,
                    Argument::Undefined => f.write_str(" undefined")?,
                }
            }
            writeln!(f)?;
        }
        Ok(())
    }

    fn write_line(&self, f: &mut fmt::Formatter<'_>, inst: &Inst, indent: &str) -> fmt::Result {
        f.write_str(indent)?;
        write_inst(f, inst, self)?;
        let Some(position) = inst.op.roles().fixed else { return writeln!(f) };
        let fixed = &self.fixed[FixedId::from(inst.operands[usize::from(position)])];
        writeln!(f, " // reads {:?}, writes {:?}", fixed.uses, fixed.defs)?;
        if let FixedDetail::Sequence(body) = &fixed.detail {
            self.sequences[span(body)].iter().try_for_each(|inst| self.write_line(f, inst, "        "))?;
        }
        Ok(())
    }
}
