//! The directives that select the architecture and its extensions: reading them, and writing them for `-S`.

use std::fmt::Write;

use super::Step;
use super::assembler::Assembler;
use super::cursor::Cursor;
use crate::features::{Features, Subtarget};

/// The extensions by the names that both GNU as and LLVM have for them, each after those that it implies.
#[rustfmt::skip]
const EXTENSIONS: &[(&str, Features)] = {
    use Features as F;
    &[
        ("fp16", F::FP16), ("fp16fml", F::FP16FML), ("bf16", F::BF16), ("i8mm", F::I8MM), ("dotprod", F::DOTPROD),
        ("rdma", F::RDM), ("compnum", F::COMPLEX), ("aes", F::AES), ("sha2", F::SHA2), ("sha3", F::SHA3),
        ("sm4", F::SM4), ("crc", F::CRC), ("cssc", F::CSSC), ("lse", F::LSE), ("lor", F::LOR), ("rcpc", F::RCPC),
        ("rcpc3", F::RCPC3), ("lse128", F::LSE128), ("pauth", F::PAUTH), ("flagm", F::FLAGM), ("sb", F::SB),
        ("rng", F::RAND), ("memtag", F::MTE), ("mops", F::MOPS), ("ls64", F::LS64), ("gcs", F::GCS), ("hbc", F::HBC),
        ("d128", F::D128), ("sve", F::SVE), ("sve2", F::SVE2), ("f32mm", F::F32MM), ("f64mm", F::F64MM),
        ("sve2-aes", F::SVE_AES), ("sve2-sha3", F::SVE_SHA3), ("sve2-sm4", F::SVE_SM4),
        ("sve2-bitperm", F::SVE_BITPERM), ("sme", F::SME),
    ]
};

/// The extensions whose names in assembly are not LLVM's names for the features.
#[rustfmt::skip]
const FEATURE_NAMES: [(&str, &str); 7] = [
    ("fp", "fp-armv8"), ("simd", "neon"), ("rdma", "rdm"), ("compnum", "complxnum"), ("jscvt", "jsconv"),
    ("memtag", "mte"), ("rng", "rand"),
];

/// The features that GNU as enables only with a version of the architecture.
const VERSIONED_FEATURES: [(Features, Features); 4] = [
    (Features::JSCONV, Features::V8_3),
    (Features::RCPC_IMMO, Features::V8_4),
    (Features::ALTNZCV.union(Features::FRINT), Features::V8_5),
    (Features::WFXT, Features::V8_7),
];

/// Returns the directives that make an assembler accept the instructions of `features`. Unless `resets_target` is set,
/// they assume that it already accepts Armv8.0, and so are empty for most code.
pub fn format_target_directives(features: Features, resets_target: bool) -> String {
    let required = VERSIONED_FEATURES.iter().filter(|entry| features.intersects(entry.0)).map(|entry| entry.1);
    let versions = required.fold(features, Features::union).names().filter(|name| name.starts_with("v8."));
    let version = versions.last().or(resets_target.then_some("v8a"));
    let mut text = version.map(|name| format!("\t.arch\tarm{}-a\n", name.trim_end_matches('a'))).unwrap_or_default();
    for (name, _) in EXTENSIONS.iter().filter(|extension| features.contains(extension.1)) {
        writeln!(text, "\t.arch_extension\t{name}").expect("writing to a string succeeds");
    }
    text
}

impl Assembler<'_> {
    /// `.arch armv8-a+crc`, `.cpu name+crc` or `.arch_extension nocrc`.
    pub(super) fn change_target(&mut self, directive: &str, cursor: &mut Cursor<'_>) -> Step {
        let text = String::from_utf8_lossy(cursor.take_while(|_| true)).to_ascii_lowercase();
        let mut parts = text.split('+').map(str::trim);
        if directive == "arch" {
            let name = parts.next().unwrap_or_default().trim_start_matches("arm").replace('-', "");
            let base = Features::named(&name).ok_or("unknown architecture")? | Subtarget::default().features;
            self.subtarget.features = if name.starts_with("v9") { base | Features::SVE2 } else { base }.with_implied();
        } else if directive == "cpu" {
            self.subtarget = Subtarget::new(parts.next().unwrap_or_default(), "", &Default::default())?;
        }
        self.output.changes_target |= directive != "arch_extension";
        for extension in parts {
            let (sign, name) = extension.strip_prefix("no").map_or(('+', extension), |name| ('-', name));
            let name = FEATURE_NAMES.iter().find(|pair| pair.0 == name).map_or(name, |pair| pair.1);
            self.subtarget.change(&format!("{sign}{name}"))?;
            self.output.changes_target |= sign == '-';
        }
        // From Armv8.4, `crypto` includes the later algorithms too.
        if self.subtarget.has(Features::CRYPTO | Features::V8_4) && text.contains("crypto") {
            self.subtarget.features |= Features::SHA3 | Features::SM4;
        }
        Ok(())
    }
}
