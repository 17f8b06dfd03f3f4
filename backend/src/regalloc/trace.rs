//! Where the values of the function allocated last are born, for debug information. From there on, the copies, spills
//! and reloads in the code show where they go.

use mcc_aarch64::mir::{Block, Reg, VirtualReg};

use super::Allocator;
use super::places::Place;

/// A moment at which a value is known to be in a place.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// The block.
    pub block: Block,
    /// The index of the instruction that finds it there.
    pub before: u32,
    /// A physical register, or a slot.
    pub place: Reg,
}

impl Allocator {
    /// The register that stands for all the plain copies of one value.
    pub fn original(&self, value: VirtualReg) -> VirtualReg {
        self.scan.original(value)
    }

    /// Where and when an original value is born, unless it never has a place.
    pub fn birth(&self, value: VirtualReg) -> Option<Sighting> {
        let extent = self.scan.values[value].extent;
        if extent.len() == 0 {
            return None;
        }
        let place = match self.places.at(self.webs.leaders[value], extent.start | 1) {
            Place::Reg(reg) => reg,
            Place::Slot(slot) => slot.into(),
            Place::Recipe(_) | Place::Nowhere => return None,
        };
        let before = self.rewriter.position_ends[extent.start as usize / 2];
        Some(Sighting { block: self.flow.block_at(extent.start), before, place })
    }

    /// Each time that a value gives up a register and lives on in its slot. The code need not show a store for that:
    /// the slot of a block parameter may have been filled under the name of its argument.
    pub fn retreats(&self) -> impl Iterator<Item = (VirtualReg, Sighting)> {
        let ends = &self.rewriter.position_ends;
        let stays = self
            .places
            .split_webs
            .iter()
            .flat_map(|&(web, _)| self.places.stays(web).iter().map(move |stay| (web, stay)));
        stays.filter_map(move |(web, stay)| {
            let (point, position) = (stay.span.end, stay.span.end as usize / 2);
            let value = self.webs.value_at(web, point)?;
            let Place::Slot(slot) = self.places.at(web, point) else { return None };
            // A position's own instruction comes after any moves that were put in for it.
            let has_code = !self.flow.positions[position].insts.is_empty() && ends[position] > ends[position - 1];
            let before = ends[position] - u32::from(has_code);
            Some((value, Sighting { block: self.flow.block_at(point), before, place: slot.into() }))
        })
    }
}
