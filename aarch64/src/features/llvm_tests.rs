//! Checks the tables of processors and features against llvm-mc 22, and against rustc for LLVM 23.
//!
//! Neither tool prints the features that a name implies, so each is asked to assemble one instruction of every feature.

use std::collections::BTreeSet;
use std::process::{Command, Output};

use super::*;
use crate::llvm_mc::llvm_mc;

const TRIPLE: &str = "aarch64-unknown-linux-gnu";

/// Pairs of a feature and an instruction that needs it.
const PROBES: &[(&str, &str)] = &[
    ("fp-armv8", "fadd s0, s0, s0"),
    ("neon", "add v0.4s, v0.4s, v0.4s"),
    ("fullfp16", "fadd h0, h0, h0"),
    ("fp16fml", "fmlal v0.2s, v0.2h, v0.2h"),
    ("bf16", "bfdot v0.2s, v0.4h, v0.4h"),
    ("i8mm", "smmla v0.4s, v0.16b, v0.16b"),
    ("dotprod", "sdot v0.2s, v0.8b, v0.8b"),
    ("rdm", "sqrdmlah v0.4s, v0.4s, v0.4s"),
    ("complxnum", "fcadd v0.4s, v0.4s, v0.4s, #90"),
    ("jsconv", "fjcvtzs w0, d0"),
    ("fptoint", "frint32z s0, s0"),
    ("aes", "aese v0.16b, v0.16b"),
    ("sha2", "sha1h s0, s0"),
    ("sha3", "rax1 v0.2d, v0.2d, v0.2d"),
    ("sm4", "sm4e v0.4s, v0.4s"),
    ("crc", "crc32b w0, w0, w0"),
    ("cssc", "ctz w0, w0"),
    ("lse", "ldadd w0, w1, [x2]"),
    ("lor", "ldlar w0, [x1]"),
    ("rcpc", "ldapr w0, [x1]"),
    ("rcpc-immo", "ldapur w0, [x1]"),
    ("rcpc3", "ldiapp w0, w1, [x2]"),
    ("lse128", "swpp x0, x1, [x2]"),
    ("pauth", "pacia x0, x1"),
    ("flagm", "setf8 w0"),
    ("altnzcv", "axflag"),
    ("sb", "sb"),
    ("rand", "mrs x0, rndr"),
    ("mte", "irg x0, x1"),
    ("wfxt", "wfet x0"),
    ("mops", "setp [x0]!, x1!, x2"),
    ("ls64", "ld64b x0, [x8]"),
    ("gcs", "gcsss1 x0"),
    ("sve", "fadda s0, p0, s0, z0.s"),
    ("sve2", "histseg z0.b, z0.b, z0.b"),
    ("f32mm", "fmmla z0.s, z0.s, z0.s"),
    ("f64mm", "fmmla z0.d, z0.d, z0.d"),
    ("sve2p1", "ld1q {z0.q}, p0/z, [z0.d]"),
    ("sme", "zero {za}"),
    ("sme2", "zero {zt0}"),
    ("sve-aes", "aese z0.b, z0.b, z0.b"),
    ("sve-sha3", "rax1 z0.d, z0.d, z0.d"),
    ("sve-sm4", "sm4e z0.s, z0.s, z0.s"),
    ("sve-bitperm", "bext z0.b, z0.b, z0.b"),
];

fn run_tool(program: &str, arguments: &[&str]) -> Output {
    // `no_core` is unstable, and is the only way to compile for a target whose standard library is not installed.
    Command::new(program).args(arguments).env("RUSTC_BOOTSTRAP", "1").output().expect("the tool is installed")
}

/// The first word of each indented line of a help text.
fn parse_names(help: &str) -> BTreeSet<String> {
    let entries = help.lines().filter(|line| line.starts_with("  "));
    let names: BTreeSet<_> = entries.filter_map(|line| line.split_whitespace().next()).map(str::to_owned).collect();
    assert!(names.len() >= 80, "too few names in: {help}");
    names
}

/// The processors and the features of LLVM 22.
fn list_llc_names() -> [BTreeSet<String>; 2] {
    let help = String::from_utf8(run_tool("llc-22", &["-mtriple", TRIPLE, "-mattr=help"]).stderr).unwrap();
    <[&str; 2]>::from(help.split_once("Available features").unwrap()).map(parse_names)
}

/// The processors and the features of rustc's LLVM.
fn list_rustc_names() -> [BTreeSet<String>; 2] {
    let print = |topic| String::from_utf8(run_tool("rustc", &["--target", TRIPLE, "--print", topic]).stdout).unwrap();
    let [mut cpus, features] = ["target-cpus", "target-features"].map(|topic| parse_names(&print(topic)));
    // An AArch64 host lists this too.
    cpus.remove("native");
    [cpus, features]
}

fn write_probes() -> String {
    PROBES.iter().map(|(_, instruction)| format!("{instruction}\n")).collect()
}

/// The features whose probes are not quoted in an assembler's errors.
fn find_accepted_probes(output: &Output) -> BTreeSet<&'static str> {
    let errors = String::from_utf8_lossy(&output.stderr);
    let is_accepted = |instruction| !errors.lines().any(|line| line.ends_with(instruction));
    let accepted: BTreeSet<_> = PROBES.iter().filter(|probe| is_accepted(probe.1)).map(|probe| probe.0).collect();
    assert_eq!(output.status.success(), accepted.len() == PROBES.len(), "{errors}");
    accepted
}

fn probe_llvm_mc(cpu: &str, mattr: &str) -> BTreeSet<&'static str> {
    find_accepted_probes(&llvm_mc(
        &write_probes(),
        &["-filetype=null", &format!("-mcpu={cpu}"), &format!("-mattr={mattr}")],
    ))
}

fn probe_rustc(cpu: &str) -> BTreeSet<&'static str> {
    let directory = tempfile::tempdir().unwrap();
    let [source, object] = ["probes.rs", "probes.o"].map(|name| directory.path().join(name).display().to_string());
    let header =
        "#![feature(no_core, rustc_attrs)] #![no_core] #[rustc_builtin_macro] macro_rules! global_asm { () => {} }";
    std::fs::write(&source, format!("{header} global_asm!({:?}, options(raw));", write_probes())).unwrap();
    let cpu = format!("-Ctarget-cpu={cpu}");
    find_accepted_probes(&run_tool(
        "rustc",
        &["--target", TRIPLE, "--crate-type=lib", "--emit=obj", &cpu, &source, "-o", &object],
    ))
}

/// Describes how mcc's features for `cpu` and `mattr` differ from those of the `accepted` probes, if they do.
fn compare_features(cpu: &str, mattr: &str, accepted: BTreeSet<&str>) -> Option<String> {
    let subtarget = Subtarget::new(cpu, mattr, &AttributeSet::default()).unwrap();
    // Without SVE2, the probe of an optional SVE feature says nothing about that feature.
    let is_decisive = |name: &&str| subtarget.has(Features::SVE2) || !name.starts_with("sve-");
    let expected: BTreeSet<_> = accepted.into_iter().filter(is_decisive).collect();
    let names = PROBES.iter().map(|probe| probe.0).filter(is_decisive);
    let actual: BTreeSet<_> = names.filter(|name| subtarget.has(Features::named(name).unwrap())).collect();
    (actual != expected)
        .then(|| format!("{cpu} {mattr}: extra {:?}, missing {:?}", &actual - &expected, &expected - &actual))
}

fn assert_no_differences(differences: impl Iterator<Item = String>) {
    let differences: Vec<_> = differences.collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn every_processor_and_feature_of_llvm_is_known() {
    for [cpus, features] in [list_llc_names(), list_rustc_names()] {
        assert_no_differences(cpus.into_iter().filter(|cpu| !Subtarget::is_known_processor(cpu)));
        assert_no_differences(features.into_iter().filter(|name| FeatureSupport::find(name).is_none()));
    }
}

#[test]
fn processors_have_the_features_that_llvm_gives_them() {
    let [llc_cpus, _] = list_llc_names();
    assert_no_differences(Subtarget::processors().filter_map(|cpu| {
        compare_features(cpu, "", if llc_cpus.contains(cpu) { probe_llvm_mc(cpu, "") } else { probe_rustc(cpu) })
    }));
}

/// LSE2 has no instruction of its own. It shows in how llc loads 128 bits atomically.
#[test]
fn processors_have_lse2_where_llc_uses_it() {
    let [cpus, _] = list_llc_names();
    let body = "{ %v = load atomic i128, ptr %p monotonic, align 16\n ret i128 %v }";
    let define = |cpu| format!("define i128 @\"{cpu}\"(ptr %p) \"target-cpu\"=\"{cpu}\" {body}\n");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, cpus.iter().map(define).collect::<String>()).unwrap();
    let output = run_tool("llc-22", &["-mtriple", TRIPLE, "-o", "-", file.path().to_str().unwrap()]);
    let assembly = String::from_utf8(output.stdout).unwrap();
    let functions: Vec<_> = assembly.split("Begin function").skip(1).collect();
    assert_eq!(functions.len(), cpus.len());
    assert_no_differences(cpus.iter().zip(functions).filter_map(|(cpu, code)| {
        let has_lse2 = cpus::features_of(cpu).unwrap().contains(Features::LSE2);
        (has_lse2 != code.contains("\tldp\t")).then(|| format!("{cpu}: LSE2 is {has_lse2}"))
    }));
}

#[test]
fn features_imply_what_they_imply_in_llvm() {
    let [_, features] = list_llc_names();
    let accepted = features.iter().filter(|name| FeatureSupport::find(name) != Some(FeatureSupport::Refused));
    let with_sve2 = accepted.clone().filter(|name| name.contains("sve")).map(|name| format!("+sve2,+{name}"));
    assert_no_differences(
        accepted
            .map(|name| format!("-fp-armv8,+{name}"))
            .chain(with_sve2)
            .filter_map(|mattr| compare_features("generic", &mattr, probe_llvm_mc("generic", &mattr))),
    );
}

#[test]
fn disabling_a_feature_disables_what_implies_it() {
    let everything: String = PROBES.iter().map(|probe| format!("+{},", probe.0)).collect();
    assert_no_differences(PROBES.iter().filter_map(|(name, _)| {
        let mattr = format!("{everything}-{name}");
        compare_features("generic", &mattr, probe_llvm_mc("generic", &mattr))
    }));
}
