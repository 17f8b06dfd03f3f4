//! What the checker knows at one point: which names each register and slot holds.

use mcc_aarch64::mir::{FixedRegs, Reg};

/// A value of the old function: a register with the index of a member, or the result of a rematerializable instruction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Name {
    Reg(Reg, u8),
    Constant(usize),
}

/// The holder of a name whose value is undefined, and so is everywhere.
const ANYWHERE: Reg = Reg::from_bits(127);
/// A breadth above that of any class.
const INTACT: u8 = u8::MAX;

/// A register or slot holds a name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fact {
    name: Name,
    holder: Reg,
    /// How much of the register belongs to the value.
    breadth: u8,
    /// How much has survived, if a move has cut off part of the value; else `INTACT`.
    surviving: u8,
}

#[derive(Clone, Default, PartialEq)]
pub struct State(Vec<Fact>);

impl State {
    pub fn holds(&self, holder: Reg, name: Name) -> bool {
        let is_there = |fact: &Fact| fact.holder == holder || fact.holder == ANYWHERE;
        self.0.iter().any(|fact| fact.name == name && is_there(fact) && fact.surviving == INTACT)
    }

    pub fn forget(&mut self, holder: Reg) {
        self.0.retain(|fact| fact.holder != holder);
    }

    pub fn write(&mut self, holder: Reg, name: Name, breadth: u8) {
        self.0.retain(|fact| fact.holder != holder && (fact.name != name || matches!(name, Name::Constant(_))));
        self.0.push(Fact { name, holder, breadth, surviving: INTACT });
    }

    pub fn copy(&mut self, to: Reg, from: Reg, breadth: u8) {
        self.forget(to);
        for index in 0..self.0.len() {
            let fact = self.0[index];
            if fact.holder == from {
                let surviving = if breadth < fact.breadth { breadth.min(fact.surviving) } else { fact.surviving };
                self.0.push(Fact { holder: to, surviving, ..fact });
            }
        }
    }

    /// Gives new names to as much of their sources as a breadth says, all at once. A missing source is undefined.
    pub fn rename(&mut self, renames: &[(Name, Option<Name>, u8)]) {
        let mut added = Vec::new();
        for &(name, source, most) in renames {
            if source.is_none() {
                added.push(Fact { name, holder: ANYWHERE, breadth: 0, surviving: INTACT });
            }
            // Only the copy says how much a physical register holds.
            let is_physical = matches!(source, Some(Name::Reg(reg, _)) if reg.is_physical());
            for fact in self.0.iter().filter(|fact| Some(fact.name) == source) {
                let breadth = if is_physical { most } else { fact.breadth.min(most) };
                let surviving = if fact.surviving >= breadth { INTACT } else { fact.surviving };
                added.push(Fact { name, holder: fact.holder, breadth, surviving });
            }
        }
        self.0.retain(|fact| renames.iter().all(|rename| rename.0 != fact.name));
        self.0.append(&mut added);
    }

    pub fn clobber(&mut self, fixed: &FixedRegs) {
        let kept = [fixed.preserved.regs, fixed.preserved.regs, fixed.preserved.quads, fixed.preserved.scalable];
        let is_exposed = |holder: Reg| holder.is_physical() && holder != ANYWHERE && holder != Reg::ZERO;
        self.0.retain(|fact| !is_exposed(fact.holder) || kept[usize::from(fact.breadth)].contains(fact.holder));
    }

    /// What holds in both states, which are sorted.
    pub fn meet(&self, other: &State) -> State {
        let mut facts = Vec::new();
        for (ours, theirs) in [(self, other), (other, self)] {
            for fact in &ours.0 {
                let find = |holder| theirs.0.binary_search_by_key(&(fact.name, holder), |it| (it.name, it.holder)).ok();
                if let Some(other) = find(fact.holder).or_else(|| find(ANYWHERE)).map(|index| theirs.0[index]) {
                    let (breadth, surviving) = (fact.breadth.max(other.breadth), fact.surviving.min(other.surviving));
                    facts.push(Fact { breadth, surviving, ..*fact });
                }
            }
        }
        State(facts).sorted()
    }

    pub fn sorted(mut self) -> State {
        self.0.sort_unstable();
        self.0.dedup_by_key(|fact| (fact.name, fact.holder));
        self
    }
}
