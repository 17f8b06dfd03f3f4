//! What the processor that a function is compiled for can do.

mod cpus;
mod flags;
#[cfg(test)]
mod llvm_tests;
mod support;

pub use flags::Features;
use mcc_ir::AttributeSet;

use self::support::FeatureSupport;
use crate::register::RegSet;

/// The processor that a function is compiled for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Subtarget {
    /// Its features, with all that they imply.
    pub features: Features,
    /// The registers that `+reserve-xN` keeps from the allocator.
    pub reserved: RegSet,
}

impl Default for Subtarget {
    /// The generic processor.
    fn default() -> Subtarget {
        Subtarget { features: Features::V8 | Features::NEON.with_implied(), reserved: RegSet::EMPTY }
    }
}

impl Subtarget {
    /// The processor for a function, given the `-mcpu` and `-mattr` flags, either of which may be empty. As in llc,
    /// the function's own processor wins over the flag, and the flag's features win over the function's.
    ///
    /// This reads text, so keep the result for each set of attributes.
    pub fn new(cpu: &str, mattr: &str, attributes: &AttributeSet) -> Result<Subtarget, String> {
        let mut subtarget = Subtarget::default();
        if !cpu.is_empty() {
            subtarget.features = cpus::features_of(cpu).ok_or_else(|| format!("unknown processor '{cpu}'"))?;
        }
        if let Some(own) = attributes.string("target-cpu") {
            // Front ends list the features too, so a processor newer than mcc loses nothing as a generic one.
            subtarget.features = cpus::features_of(own).unwrap_or(Subtarget::default().features);
        }
        let own = attributes.string("target-features").unwrap_or_default();
        for change in own.split(',').chain(mattr.split(',')) {
            subtarget.change(change)?;
        }
        Ok(subtarget)
    }

    /// The names of all known processors.
    pub fn processors() -> impl Iterator<Item = &'static str> {
        cpus::CPUS.iter().flat_map(|entry| entry.0.split(' '))
    }

    /// Applies `+feature` or `-feature`.
    pub(crate) fn change(&mut self, change: &str) -> Result<(), String> {
        let (enable, name) = parse_change(change);
        match FeatureSupport::find(name) {
            Some(FeatureSupport::Honoured(features) | FeatureSupport::Irrelevant(features)) if enable => {
                self.features |= features.with_implied();
            }
            Some(FeatureSupport::Honoured(feature)) => self.features -= feature.with_dependents(),
            Some(FeatureSupport::ReservesRegister(register)) => {
                let register = RegSet::of(register);
                self.reserved = if enable { self.reserved | register } else { self.reserved.without(register) };
            }
            Some(FeatureSupport::Refused) if enable => {
                return Err(format!("the target feature '{name}' is not supported"));
            }
            Some(FeatureSupport::Irrelevant(_) | FeatureSupport::Refused) | None => {}
        }
        Ok(())
    }

    /// The names in a list such as `+sve,-lse` that mcc does not know. [`Subtarget::new`] skips them.
    pub fn find_unknown_features(changes: &str) -> impl Iterator<Item = &str> {
        let names = changes.split(',').map(|change| parse_change(change).1);
        names.filter(|name| !name.is_empty() && FeatureSupport::find(name).is_none())
    }

    /// Returns `true` if mcc knows the features of the processor `cpu`.
    pub fn is_known_processor(cpu: &str) -> bool {
        cpus::features_of(cpu).is_some()
    }

    /// Whether it has all of these features.
    #[inline]
    pub fn has(&self, features: Features) -> bool {
        self.features.contains(features)
    }

    /// Whether every access must be aligned to its size.
    #[inline]
    pub fn strict_align(&self) -> bool {
        self.has(Features::STRICT_ALIGN)
    }

    /// Whether atomic operations call libgcc's helpers, which is pointless once LSE is certain.
    #[inline]
    pub fn outline_atomics(&self) -> bool {
        self.has(Features::OUTLINE_ATOMICS) && !self.has(Features::LSE)
    }
}

/// Splits `+feature` or `-feature` into whether it enables, and the name.
fn parse_change(change: &str) -> (bool, &str) {
    let change = change.trim();
    (!change.starts_with('-'), change.trim_start_matches(['+', '-']))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::register::Reg;

    fn subtarget(cpu: &str, mattr: &str, strings: &[(&str, &str)]) -> Result<Subtarget, String> {
        let strings = strings.iter().map(|&(key, value)| (key.into(), value.into())).collect();
        Subtarget::new(cpu, mattr, &AttributeSet { strings, ..Default::default() })
    }

    #[test]
    fn enabling_implies_and_disabling_withdraws() {
        assert!(subtarget("", "+sve2", &[]).unwrap().has(Features::SVE | Features::FP16 | Features::NEON));
        let scalar = subtarget("neoverse-v2", "-fp-armv8", &[]).unwrap();
        assert!(scalar.has(Features::LSE) && !scalar.features.intersects(Features::SVE2 | Features::COMPLEX));
    }

    #[test]
    fn a_function_names_the_processor_and_flags_have_the_last_word_on_features() {
        let own = [("target-cpu", "generic"), ("target-features", "+crc,+lse,+reserve-x18")];
        let mixed = subtarget("neoverse-v2", "-lse", &own).unwrap();
        assert_eq!(mixed.features, Subtarget::default().features | Features::CRC);
        assert_eq!(mixed.reserved, RegSet::of(Reg::x(18)));
    }

    #[test]
    fn what_cannot_be_honoured_is_refused() {
        assert!(subtarget("pentium", "", &[]).is_err());
        assert!(subtarget("", "+call-saved-x8", &[]).is_err());
        assert!(subtarget("", "-call-saved-x8,+fuse-aes", &[]).is_ok());
    }
}
