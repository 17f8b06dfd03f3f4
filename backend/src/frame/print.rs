//! The frame as text, for `-print-after=frame`.

use std::fmt;

use mcc_aarch64::mir::Function;

use super::{Frame, Framing};

impl Frame {
    /// Displays the size of the frame, the address of each slot and the blocks with a prologue, then `function`.
    pub(crate) fn display(&self, function: &Function) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            writeln!(f, "frame: {} bytes", self.static_size())?;
            for slot in function.slots.indices().filter(|&slot| self.has_place(slot)) {
                let ((base, offset), _) = self.addresses(slot);
                write!(f, "slot{} at {base:?}{:+}", slot.raw(), offset.bytes)?;
                if offset.scalable != 0 {
                    write!(f, "{:+} x vscale", offset.scalable)?;
                }
                writeln!(f)?;
            }
            for block in function.blocks.indices().filter(|&block| self.framing(block) == Framing::Entering) {
                writeln!(f, "prologue in block{}", block.raw())?;
            }
            write!(f, "{function}")
        })
    }
}
