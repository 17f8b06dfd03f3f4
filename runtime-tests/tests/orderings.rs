//! Atomic orderings, read off the disassembly, because qemu on a strongly ordered host hides a missing barrier.

use anyhow::Result;
use mcc_runtime_tests::disassemble;
use mcc_runtime_tests::tools::{LEVELS, compile};
use regex_lite::Regex;

/// Each ordering, with whether it acquires and whether it releases.
const ORDERINGS: [(&str, bool, bool); 5] = [
    ("monotonic", false, false),
    ("acquire", true, false),
    ("release", false, true),
    ("acq_rel", true, true),
    ("seq_cst", true, true),
];
const TYPES: [(&str, u32); 5] = [("i8", 1), ("i16", 2), ("i32", 4), ("i64", 8), ("i128", 16)];
const FEATURES: [&str; 4] = ["", "+outline-atomics", "+lse", "+v8.4a"];

const ACQUIRES: &str =
    r"\b(lda(r|pr|pur|x[rp])[bh]?|(ld(add|clr|eor|set|[su]m(in|ax))|swp|casp?)al?[bh]?|dmb ish(ld)?)\b|_acq";
const RELEASES: &str =
    r"\b(stl(r|ur|x[rp])[bh]?|((ld|st)(add|clr|eor|set|[su]m(in|ax))|swp|casp?)a?l[bh]?|dmb ish)\b|_rel\b";

/// Checks that each function body, given with what it must do, does so with any features and at any level.
fn check(bodies: &[(String, bool, bool)]) -> Result<()> {
    let (acquire, release) = (Regex::new(ACQUIRES)?, Regex::new(RELEASES)?);
    let define = |(index, (body, ..)): (usize, &(String, _, _))| {
        format!("define void @f{index}(ptr %p, ptr %out) {{\n{body}\nret void\n}}\n")
    };
    let source: String = bodies.iter().enumerate().map(define).collect();
    for flags in FEATURES.iter().flat_map(|features| LEVELS.map(|level| format!("{level} -mattr={features}"))) {
        let listing = format!("\n{}", disassemble(&compile(source.as_bytes(), &flags)?)?);
        let functions: Vec<_> = listing.split("\nf").skip(1).collect();
        assert_eq!(functions.len(), bodies.len());
        for (code, (body, acquires, releases)) in functions.iter().zip(bodies) {
            assert!(!acquires || acquire.is_match(code), "with {flags}, nothing acquires in\n{body}\n{code}");
            assert!(!releases || release.is_match(code), "with {flags}, nothing releases in\n{body}\n{code}");
            assert!(!body.contains("seq_cst") || !code.contains("ldap"), "with {flags}, too weak:\n{body}\n{code}");
            // With the zero register as its result, an LSE instruction does not acquire.
            let drops_result = code.lines().any(|line| acquire.is_match(line) && line.contains("zr, ["));
            assert!(!drops_result, "with {flags}, the result is dropped in\n{body}\n{code}");
        }
    }
    Ok(())
}

fn each(body: impl Fn(&str, u32, &str) -> Option<String>) -> Vec<(String, bool, bool)> {
    let pairs = TYPES.iter().flat_map(|ty| ORDERINGS.map(|ordering| (ty, ordering)));
    pairs
        .filter_map(|(&(ty, size), (name, acquires, releases))| Some((body(ty, size, name)?, acquires, releases)))
        .collect()
}

#[test]
fn loads_acquire() -> Result<()> {
    let bodies = each(|ty, size, ordering| {
        let load = format!("%v = load atomic {ty}, ptr %p {ordering}, align {size}\nstore {ty} %v, ptr %out");
        (!ordering.contains("rel")).then_some(load)
    });
    check(&bodies.into_iter().map(|(body, acquires, _)| (body, acquires, false)).collect::<Vec<_>>())
}

#[test]
fn stores_release() -> Result<()> {
    let bodies = each(|ty, size, ordering| {
        (!ordering.contains("acq")).then(|| format!("store atomic {ty} 1, ptr %p {ordering}, align {size}"))
    });
    check(&bodies.into_iter().map(|(body, _, releases)| (body, false, releases)).collect::<Vec<_>>())
}

#[test]
fn updates_keep_their_ordering_even_if_the_result_is_unused() -> Result<()> {
    ["xchg", "add", "and", "nand", "umax"].iter().try_for_each(|operation| {
        check(&each(|ty, _, ordering| Some(format!("atomicrmw {operation} ptr %p, {ty} 5 {ordering}"))))
    })
}

#[test]
fn exchanges_keep_both_orderings() -> Result<()> {
    check(&each(|ty, _, ordering| Some(format!("cmpxchg ptr %p, {ty} 1, {ty} 2 {ordering} monotonic"))))?;
    check(&TYPES.map(|(ty, _)| (format!("cmpxchg weak ptr %p, {ty} 1, {ty} 2 release acquire"), true, true)))
}

#[test]
fn fences_are_barriers() -> Result<()> {
    check(&ORDERINGS.map(|(name, acquires, releases)| (format!("fence {name}"), acquires, releases))[1..])
}
