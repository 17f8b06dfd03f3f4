//! Calls the functions of `arm_neon.h`, `arm_fp16.h` and `arm_sve.h`, and compares what mcc's build computes with llc's.
//!
//! By default this takes a sample. With `MCC_ACLE=text` it takes every function whose name contains the text; if that is
//! empty, it also checks that they reach every vector intrinsic in the instruction table.

mod calls;
mod headers;

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::process::Output;

use anyhow::{Result, bail, ensure};
use headers::Prototype;
use mcc_runtime_tests::tools::{self, Scratch, TRIPLE};

const NEON: &str = "armv8.6-a+fp16+fp16fml+aes+sha2+sha3+sm4";
const SVE: &str = "armv9.1-a+sve2-aes+sve2-sha3+sve2-sm4+sve2-bitperm+f32mm+f64mm";

/// One function in this many is in the default sample.
const SAMPLE_STEP: usize = 23;
/// The most functions in one program.
const BATCH: usize = 1500;

/// The intrinsics of the table that clang does not use, because it has generic IR for them. Nor does it ever
/// spell out `.b8`.
const UNREACHED: &[&str] =
    &["neon.addhn", "neon.bfcvt", "neon.frintn", "neon.rbit", "neon.subhn", "sve.sel", "sve.whilelo"];

/// A function, and which way of calling it is being tried.
type Call<'a> = (&'a Prototype, usize);

struct Suite {
    headers: &'static [&'static str],
    architecture: &'static str,
    /// The start of the names of its intrinsics.
    families: &'static [&'static str],
    vector_bits: &'static [u32],
    /// The fewest functions that the default sample may run. A header that is parsed wrongly yields fewer.
    minimum_sample_count: usize,
}

impl Suite {
    fn check(&self, read: fn(&str) -> Vec<Prototype>) -> Result<()> {
        let folder = tools::run(&mut tools::command("clang-22 -print-resource-dir"))?;
        let mut all = Vec::new();
        for header in self.headers {
            all.extend(read(&std::fs::read_to_string(Path::new(folder.trim()).join("include").join(header))?));
        }
        let filter = std::env::var("MCC_ACLE").ok();
        // Counters and 8-bit floats are beyond these architectures, and `svundef` has no particular result.
        let is_beyond = |ty: &String| ty == "svcount_t" || ty == "fpm_t";
        all.retain(|it| !it.parameters.iter().chain([&it.result]).any(is_beyond) && !it.name.starts_with("svundef"));
        all.retain(|it| !is_wrong_in_llc(&it.name) && it.name.contains(filter.as_deref().unwrap_or_default()));
        let chosen: Vec<_> = all.into_iter().step_by(if filter.is_some() { 1 } else { SAMPLE_STEP }).collect();

        let (mut wrong, mut reached) = (BTreeSet::new(), String::new());
        let mut tested_count = 0;
        for batch in chosen.chunks(BATCH) {
            let scratch = Scratch::new()?;
            let ir = self.ir_of(&scratch, batch)?;
            tested_count += ir.lines().filter(|line| line.starts_with("define") && line.contains("@test_")).count();
            let differences = self.differences(&scratch, &ir).unwrap_or_else(|error| vec![error.to_string()]);
            eprintln!("{} functions, of which these differ: {differences:?}", batch.len());
            wrong.extend(differences);
            reached.extend(ir.lines().filter(|line| line.starts_with("declare")));
        }
        let minimum_count = if filter.as_deref().is_none_or(str::is_empty) { self.minimum_sample_count } else { 1 };
        ensure!(tested_count >= minimum_count, "{tested_count} functions ran, expected at least {minimum_count}");
        ensure!(wrong.is_empty(), "{} results differ from llc's build", wrong.len());
        if filter.as_deref() == Some("") {
            let is_reached =
                |name: &str| ['.', '('].iter().any(|end| reached.contains(&format!("aarch64.{name}{end}")));
            let own = mcc_aarch64::table::intrinsic_names()
                .filter(|name| self.families.iter().any(|start| name.starts_with(start)));
            let missed: BTreeSet<_> =
                own.filter(|name| !is_reached(name) && !UNREACHED.contains(name) && !name.ends_with(".b8")).collect();
            ensure!(missed.is_empty(), "no function reaches {missed:?}");
        }
        Ok(())
    }

    /// The IR of a test for each function that exists in the architecture.
    fn ir_of(&self, scratch: &Scratch, prototypes: &[Prototype]) -> Result<String> {
        let (mut tests, mut entries) = (String::new(), String::new());
        for (prototype, variant) in self.valid_calls(scratch, prototypes)? {
            tests += &format!("void test_{}(char *in, char *out) {}", prototype.name, prototype.body(variant));
            entries += &format!("{{\"{0}\", test_{0}}},\n", prototype.name);
        }
        let output = self.clang(scratch, &format!("{tests}const struct test tests[] = {{{entries}{{0}}}};"), "-O1")?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    /// Tries calls until clang accepts them all. They are in one function, since it stops after the first bad one.
    fn valid_calls<'a>(&self, scratch: &Scratch, prototypes: &'a [Prototype]) -> Result<Vec<Call<'a>>> {
        let mut doubtful: Vec<Call<'_>> = prototypes.iter().map(|prototype| (prototype, 0)).collect();
        let mut accepted = Vec::new();
        loop {
            // Some errors show only once there are no others, so the last round takes all the calls again.
            let is_last = doubtful.is_empty();
            let calls = std::mem::take(if is_last { &mut accepted } else { &mut doubtful });
            let bodies: String = calls.iter().map(|(prototype, variant)| prototype.body(*variant)).collect();
            let output = self.clang(
                scratch,
                &format!("void all(char *in, char *out) {{{bodies}}}"),
                "-Xclang -disable-llvm-passes",
            )?;
            if is_last && output.status.success() {
                return Ok(calls);
            }
            let errors = String::from_utf8_lossy(&output.stderr);
            let refused: HashMap<usize, &str> = errors.lines().filter_map(numbered_error).collect();
            ensure!(output.status.success() || refused.keys().any(|&line| line <= calls.len()), "{errors}");
            for (line, (prototype, variant)) in (1..).zip(calls) {
                match refused.get(&line) {
                    None => accepted.push((prototype, variant)),
                    Some(error) if error.contains("target feature") || error.contains("streaming") => {}
                    Some(error) if variant + 1 == calls::VARIANTS => {
                        bail!("clang accepts no call of {}: {error}", prototype.name)
                    }
                    Some(_) => doubtful.push((prototype, variant + 1)),
                }
            }
        }
    }

    fn clang(&self, scratch: &Scratch, text: &str, flags: &str) -> Result<Output> {
        let mut source: String = self.headers.iter().map(|header| format!("#include <{header}>\n")).collect();
        source += "#include \"layout.h\"\n#line 1 \"calls\"\n";
        source += text;
        let target = format!("--target={TRIPLE} -march={} {flags}", self.architecture);
        let line = format!("clang-22 {target} -S -emit-llvm -o - -w -ferror-limit=0 -fno-caret-diagnostics -I");
        Ok(tools::command(&line).arg(home()).arg(scratch.file("c", source)?).output()?)
    }

    /// The tests whose results differ between the two builds.
    fn differences(&self, scratch: &Scratch, ir: &str) -> Result<Vec<String>> {
        let runner = scratch.gcc(&home().join("runner.c"), "")?;
        let link = |object| scratch.link(&[object, runner.clone()], "-static -fuse-ld=lld");
        let reference = link(scratch.llc(ir.as_bytes(), "")?)?;
        let programs = tools::LEVELS.map(|level| link(scratch.mcc(ir.as_bytes(), level)?));
        let programs = programs.into_iter().collect::<Result<Vec<_>>>()?;
        let mut wrong = Vec::new();
        for cpu in self.vector_bits.iter().map(|&bits| tools::with_sve(bits)) {
            let expected = tools::qemu(&reference, &cpu)?;
            ensure!(!expected.is_empty(), "llc's build prints nothing");
            for program in &programs {
                let found = tools::qemu(program, &cpu)?;
                ensure!(found.lines().count() == expected.lines().count());
                let differing = found.lines().zip(expected.lines()).filter(|(found, expected)| found != expected);
                wrong.extend(differing.filter_map(|(line, _)| Some(line.split_once(' ')?.0.to_owned())));
            }
        }
        Ok(wrong)
    }
}

/// llc converts between halves and fixed point in 16 bits, even where the integer has 32 or 64.
fn is_wrong_in_llc(name: &str) -> bool {
    name.starts_with("vcvth_n_") && (name.contains("32") || name.contains("64"))
}

/// The line of the call that one of clang's messages is about, and the message.
fn numbered_error(line: &str) -> Option<(usize, &str)> {
    let (number, message) = line.strip_prefix("calls:")?.split_once(':')?;
    Some((number.parse().ok()?, message))
}

fn home() -> std::path::PathBuf {
    tools::home().join("tests/acle")
}

#[test]
fn neon_intrinsics_compute_what_llc_makes_them() -> Result<()> {
    let families = &["neon.", "sisd.", "crypto."];
    Suite {
        headers: &["arm_neon.h", "arm_fp16.h"],
        architecture: NEON,
        families,
        vector_bits: &[128],
        minimum_sample_count: 190,
    }
    .check(headers::neon)
}

#[test]
fn sve_intrinsics_compute_what_llc_makes_them() -> Result<()> {
    // Some of the matrix instructions do not exist below 256 bits.
    Suite {
        headers: &["arm_sve.h"],
        architecture: SVE,
        families: &["sve."],
        vector_bits: &[256, 1024],
        minimum_sample_count: 250,
    }
    .check(headers::sve)
}
