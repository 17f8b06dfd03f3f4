//! Each operation on scalable vectors gives what it does on fixed vectors of the same length, which use no SVE.
//!
//! The types cover packed, unpacked, split and padded registers, predicates and odd widths.

use std::fmt::Write;

use anyhow::{Context, Result};
use mcc_backend::command_line::CommandLine;
use mcc_runtime_tests::tools::{self, Scratch};

/// Lanes and elements.
type Types = &'static [(u32, &'static str)];

const INTEGERS: Types =
    &[(16, "i8"), (2, "i64"), (2, "i8"), (4, "i16"), (8, "i32"), (1, "i32"), (6, "i16"), (3, "i64"), (4, "i18")];
const FLOATS: Types = &[(4, "float"), (2, "half"), (4, "double"), (6, "float"), (4, "bfloat")];
const PREDICATES: Types = &[(2, "i1"), (16, "i1"), (32, "i1"), (1, "i1"), (12, "i1")];

// In a case, `%a` and `%b` have the type `T`, `%m` is a mask `M`, and `%s` is an element `E`. `<n|e>` is the vector with
// n times as many lanes of e, and `#n` is n times the number of lanes as a subvector's index counts. `;` ends a line,
// and the result `%r` has the type before the colon.
const ANY: &[&str] = &[
    "T: %r = select M %m, T %a, T %b",
    "T: %r = call T @llvm.vector.reverse(T %a)",
    "T: %r = call T @llvm.vector.splice(T %a, T %b, i32 -1)",
    "T: %r = insertelement T %a, E %s, i64 %last",
    "E: %r = extractelement T %a, i64 %last",
    "E: %r = extractelement T %a, i64 0",
    "<2|E>: %r = call <2|E> @llvm.vector.interleave2(T %a, T %b)",
    "<3|E>: %r = call <3|E> @llvm.vector.interleave3(T %a, T %b, T %a)",
    "<4|E>: %r = call <4|E> @llvm.vector.interleave4(T %a, T %b, T %b, T %a)",
    "T: %w = call <2|E> @llvm.vector.interleave2(T %a, T %b); %x = call <2|E> @llvm.vector.reverse(<2|E> %w); \
     %y = call {T, T} @llvm.vector.deinterleave2(<2|E> %x); %r = extractvalue {T, T} %y, 1",
    "T: %w = call <5|E> @llvm.vector.interleave5(T %a, T %b, T %a, T %a, T %b); \
     %x = call <5|E> @llvm.vector.reverse(<5|E> %w); \
     %y = call {T, T, T, T, T} @llvm.vector.deinterleave5(<5|E> %x); %r = extractvalue {T, T, T, T, T} %y, 3",
    "T: %w = call <3|E> @llvm.vector.interleave3(T %a, T %b, T %b); %r = call T @llvm.vector.extract(<3|E> %w, i64 #1)",
    "<3|E>: %w = call <3|E> @llvm.vector.interleave3(T %a, T %b, T %b); \
     %r = call <3|E> @llvm.vector.insert(<3|E> %w, T %a, i64 #1)",
    "E: %r = call E @llvm.experimental.vector.extract.last.active(T %a, M %m, E %s)",
    "T: %r = call T @llvm.experimental.vector.compress(T %a, M %m, T %b)",
    "T: %r = call T @last(T %a, T %a, T %a, T %a, T %a, T %a, T %a, T %a, T %b)",
];
const INTEGER: &[&str] = &[
    "T: %x = mul T %a, %b; %r = sub T %b, %x",
    "T: %x = add T %a, %b; %r = select M %m, T %x, T %b",
    "T: %r = call T @llvm.smax(T %a, T %b)",
    "T: %r = call T @llvm.uadd.sat(T %a, T %b)",
    "T: %r = call T @llvm.ctlz(T %a, i1 false)",
    "M: %x = icmp slt T %a, %b; %r = and M %x, %m",
    "M: %x = call {T, M} @llvm.smul.with.overflow(T %a, T %b); %r = extractvalue {T, M} %x, 1",
    "<1|double>: %r = uitofp T %a to <1|double>",
    "E: %r = call E @llvm.vector.reduce.add(T %a)",
    "E: %r = call E @llvm.vector.reduce.smin(T %a)",
    "E: %r = call E @llvm.vector.reduce.mul(T %a)",
    "i32: %r = call i32 @llvm.experimental.cttz.elts(T %a, i1 false)",
    "M: %r = call M @llvm.get.active.lane.mask(i64 2, i64 %last)",
];
/// For integers of eight bits or more.
const NUMBER: &[&str] = &[
    "T: %r = sdiv T %a, splat (E 7)",
    "T: %r = sdiv T %a, splat (E 8)",
    "T: %x = call T @llvm.sadd.sat(T %a, T splat (E -3)); %r = call T @llvm.umin(T %x, T splat (E -2))",
    "T: %x = or T %b, splat (E 1); %r = urem T %a, %x",
    "T: %r = call T @llvm.fshl(T %a, T %a, T splat (E 3))",
    "T: %x = call T @llvm.stepvector(); %r = add T %x, %a",
    "T: %x = sext T %a to <1|i128>; %y = sext T %b to <1|i128>; %z = sub <1|i128> %x, %y; \
     %w = call <1|i128> @llvm.abs(<1|i128> %z, i1 false); %r = trunc <1|i128> %w to T",
    "T: %x = zext T %a to <1|i128>; %y = zext T %b to <1|i128>; %z = add <1|i128> %x, %y; \
     %v = add <1|i128> %z, splat (i128 1); %w = lshr <1|i128> %v, splat (i128 1); %r = trunc <1|i128> %w to T",
    "E: %w = load <4|i8>, ptr %in; %x = sext <4|i8> %w to <4|i64>; %y = mul <4|i64> %x, %x; \
     %z = call <1|i64> @llvm.vector.partial.reduce.add(<1|i64> zeroinitializer, <4|i64> %y); \
     %v = call i64 @llvm.vector.reduce.add(<1|i64> %z); %u = inttoptr i64 %v to ptr; %r = ptrtoint ptr %u to E",
];
const FLOAT: &[&str] = &[
    "T: %x = fsub T %a, %b; %r = select M %m, T %x, T %b",
    "T: %x = fneg T %a; %r = call T @llvm.fma(T %x, T %b, T %a)",
    "T: %r = call T @llvm.copysign(T %a, T %b)",
    "T: %r = frem T %a, splat (E 7.0)",
    "M: %r = fcmp ule T %a, %b",
    "<1|i8>: %x = fmul T %a, splat (E 2.0); %r = call <1|i8> @llvm.fptosi.sat(T %x)",
    "E: %r = call E @llvm.vector.reduce.fadd(E %s, T %a)",
    "E: %r = call E @llvm.vector.reduce.fmax(T %a)",
];
/// For elements that take whole bytes.
const MEMORY: &[&str] = &[
    "T: %r = call T @llvm.masked.load(ptr align 8 %in, M %m, T %b)",
    "T: call void @llvm.masked.store(T %a, ptr align 8 %out, M %m); %r = load T, ptr %out",
    "T: %i = load <1|i8>, ptr %in; %j = zext <1|i8> %i to <1|i64>; %p = getelementptr E, ptr %in, <1|i64> %j; \
     %r = call T @llvm.masked.gather(<1|ptr> align 1 %p, M %m, T %b)",
    "T: %i = load <1|i8>, ptr %in; %j = zext <1|i8> %i to <1|i64>; %p = getelementptr E, ptr %out, <1|i64> %j; \
     call void @llvm.masked.scatter(T %a, <1|ptr> align 1 %p, M %m); %r = load T, ptr %out",
    "T: %r = call T @llvm.masked.expandload(ptr %in, M %m, T %b)",
    "T: %w = load <3|E>, ptr %in; %x = call {T, T, T} @llvm.vector.deinterleave3(<3|E> %w); \
     %r = extractvalue {T, T, T} %x, 2",
];

const DRIVER: &str = r#"
#include <stdio.h>
#include <string.h>
typedef void Case(const void *in, void *out);
static _Alignas(16) unsigned char in[4096], got[8192], wanted[8192];
static void check(Case *tested, Case *reference, const char *name) {
    memset(got, 1, sizeof got), memset(wanted, 1, sizeof wanted);
    tested(in, got), reference(in, wanted);
    if (memcmp(got, wanted, sizeof got)) puts(name);
}
#define CHECK(n, name) { Case tested##n, reference##n; check(tested##n, reference##n, name); }
int main(void) {
    for (unsigned i = 0, state = 1; i < sizeof in; i++) in[i] = (state = state * 1664525 + 1013904223) >> 24;
"#;

struct Case {
    lanes: u32,
    element: &'static str,
    text: &'static str,
}

impl Case {
    /// Its function, with scalable vectors or with the fixed ones that they are at a `vscale`.
    fn function(&self, name: &str, vscale: Option<u32>) -> String {
        let (result, body) = self.text.split_once(": ").unwrap();
        let input = |value: &str, offset: u32| {
            let (stored, cast) = if self.element.starts_with('i') { ("i64", "trunc") } else { ("i8", "sitofp") };
            let cast = if self.element == "i64" { "bitcast" } else { cast };
            format!(
                "%{value}.p = getelementptr i8, ptr %in, i64 {offset}; %{value}.v = load <1|{stored}>, ptr %{value}.p; \
                 %{value} = {cast} <1|{stored}> %{value}.v to T"
            )
        };
        // The bits of memory beside a lane of an odd width are unspecified.
        let is_odd = result == "M" || matches!(self.element, "i1" | "i18") && result.contains(['T', 'E']);
        let store = match is_odd {
            true => {
                let wide =
                    if result == "E" { "i32".into() } else { result.replace(['T', 'M'], "<1|E>").replace('E', "i32") };
                format!("%wide = sext {result} %r to {wide}; store {wide} %wide, ptr %out")
            }
            false => format!("store {result} %r, ptr %out"),
        };
        let count = vscale.map_or("call i64 @llvm.vscale()".into(), |vscale| format!("add i64 {vscale}, 0"));
        let text = format!(
            "define void @{name}(ptr %in, ptr %out) {{; {}; {}; %s = extractelement T %b, i64 0; \
             %m.v = load <1|i8>, ptr %in; %m = icmp sgt <1|i8> %m.v, zeroinitializer; \
             %vscale = {count}; %lanes = mul i64 %vscale, {}; %last = sub i64 %lanes, 1; {body}; {store}; ret void; }}; \
             define internal T @last(T, T, T, T, T, T, T, T, T %x) {{; ret T %x; }}; ",
            input("a", 64),
            input("b", 2048),
            self.lanes
        );
        let (prefix, lanes) = vscale.map_or(("vscale x ", self.lanes), |vscale| ("", self.lanes * vscale));
        let mut text = text.replace('T', "<1|E>").replace('M', "<1|i1>").replace('E', self.element);
        for times in 1..=5 {
            text = text.replace(&format!("<{times}|"), &format!("<{prefix}{} x ", lanes * times));
        }
        text.replace("#1", &lanes.to_string()).replace("@last", &format!("@{name}.last")).replace("; ", "\n")
    }
}

fn cases() -> Vec<Case> {
    let groups: [(Types, &[&str]); 10] = [
        (INTEGERS, ANY),
        (INTEGERS, INTEGER),
        (&INTEGERS[..8], NUMBER),
        (&INTEGERS[8..], &NUMBER[..6]),
        (FLOATS, ANY),
        (FLOATS, FLOAT),
        (PREDICATES, ANY),
        (PREDICATES, INTEGER),
        (&INTEGERS[..8], MEMORY),
        (FLOATS, MEMORY),
    ];
    let pairs = groups
        .iter()
        .flat_map(|&(types, texts)| types.iter().flat_map(move |ty| texts.iter().map(move |text| (ty, text))));
    pairs.map(|(&(lanes, element), &text)| Case { lanes, element, text }).collect()
}

fn agrees_with_fixed_vectors(vscale: u32, flags: &str) -> Result<()> {
    let (mut scalable, mut fixed, mut driver) = (String::new(), String::new(), String::from(DRIVER));
    for (number, case) in cases().iter().enumerate() {
        scalable += &case.function(&format!("tested{number}"), None);
        fixed += &case.function(&format!("reference{number}"), Some(vscale));
        writeln!(driver, "CHECK({number}, \"{} x {}: {}\")", case.lanes, case.element, case.text)?;
    }
    let scratch = Scratch::new()?;
    // The reference is large, and tested elsewhere, so it goes without the self-checks.
    let reference = mcc_backend::compile(fixed.as_bytes(), &CommandLine::from_arguments(["-O0"])?.options);
    let reference = reference.map_err(|error| anyhow::anyhow!(error.render("fixed"))).context("the reference")?;
    let driver = scratch.gcc(&scratch.file("c", driver + "}")?, "-O0")?;
    let objects = [scratch.mcc(scalable.as_bytes(), flags)?, scratch.file("o", reference.bytes)?, driver];
    let wrong = tools::qemu(&scratch.link(&objects, "-static -fuse-ld=lld")?, &tools::with_sve(128 * vscale))?;
    anyhow::ensure!(wrong.is_empty(), "these differ:\n{wrong}");
    Ok(())
}

#[test]
fn sve_at_128_bits() -> Result<()> {
    agrees_with_fixed_vectors(1, "-O0 -mattr=+sve")
}

#[test]
fn sve2_at_384_bits() -> Result<()> {
    agrees_with_fixed_vectors(3, "-O2 -mattr=+sve2")
}

/// mcc's code calls llc's, and llc's calls mcc's, with more vectors than there are registers. Both give the same sum.
#[test]
fn calls_agree_with_llc() -> Result<()> {
    let types = [(2, "i16"), (2, "half"), (8, "i32"), (16, "i64"), (16, "i1"), (32, "i1"), (8, "float")];
    let (mut for_llc, mut for_mcc, mut driver) = (String::new(), String::new(), String::from(DRIVER));
    for (number, (lanes, element)) in types.into_iter().enumerate() {
        let (ty, bytes) = (format!("<vscale x {lanes} x {element}>"), format!("<vscale x {lanes} x i8>"));
        let [add, widen, narrow] = match element {
            "i1" => ["xor", "trunc", "sext"],
            _ if element.starts_with('i') => ["add", "sext", "trunc"],
            _ => ["fadd", "sitofp", "fptosi"],
        };
        let others = format!("{ty} poison, double 0.0, ").repeat(5);
        let callee = |name: &str| {
            let others = others.replace(" poison", "").replace(" 0.0", "");
            format!("define {ty} @{name}({ty} %x, {others}{ty} %y) {{\n%r = {add} {ty} %x, %y\nret {ty} %r\n}}\n")
        };
        let caller = |name: &str, callee: &str| {
            format!(
                "define void @{name}(ptr %in, ptr %out) {{\n%a = load {bytes}, ptr %in\n%b = lshr {bytes} %a, splat (i8 2)\n\
                 %c = lshr {bytes} %a, splat (i8 3)\n%x = {widen} {bytes} %b to {ty}\n%y = {widen} {bytes} %c to {ty}\n\
                 %r = call {ty} @{callee}({ty} %x, {others}{ty} %y)\n%s = {narrow} {ty} %r to {bytes}\n\
                 store {bytes} %s, ptr %out\nret void\n}}\n"
            )
        };
        let (ours, theirs) = (format!("ours{number}"), format!("theirs{number}"));
        let declaration =
            |name: &str| callee(name).replace("define", "declare").split(" {").next().unwrap().to_owned() + "\n";
        for_mcc += &(callee(&ours) + &declaration(&theirs) + &caller(&format!("tested{number}"), &theirs));
        for_llc += &(callee(&theirs) + &declaration(&ours) + &caller(&format!("reference{number}"), &ours));
        writeln!(driver, "CHECK({number}, \"{ty}\")")?;
    }
    let scratch = Scratch::new()?;
    let driver = scratch.gcc(&scratch.file("c", driver + "}")?, "-O0")?;
    let objects =
        [scratch.mcc(for_mcc.as_bytes(), "-mattr=+sve")?, scratch.llc(for_llc.as_bytes(), "-mattr=+sve")?, driver];
    let wrong = tools::qemu(&scratch.link(&objects, "-static -fuse-ld=lld")?, &tools::with_sve(256))?;
    anyhow::ensure!(wrong.is_empty(), "these differ:\n{wrong}");
    Ok(())
}
