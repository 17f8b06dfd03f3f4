//! Calls both ways between mcc's code and llc's, over random signatures of types that C cannot name.
//!
//! The callee prints its arguments and the caller prints the result, one scalar at a time. Each mixed build must print
//! what llc's own does. `MCC_ABI_SEEDS=N` runs N times as many.

use std::fmt::Write;

use anyhow::{Result, ensure};
use fastrand::Rng;
use mcc_runtime_tests::tools::{Scratch, qemu};

const SIGNATURES: u64 = 60;
const SCALARS: [&str; 16] = [
    "i1", "i8", "i16", "i24", "i32", "i48", "i64", "i96", "i128", "i192", "half", "float", "double", "fp128", "i64",
    "double",
];
const ELEMENTS: [&str; 8] = ["i1", "i8", "i16", "i32", "i64", "half", "float", "double"];
/// The last is kept out of aggregates, where it can crash llc.
const LANES: [usize; 8] = [1, 2, 2, 4, 4, 8, 16, 3];

enum Type {
    Scalar(&'static str),
    Vector(usize, &'static str),
    Array(usize, Box<Type>),
    Struct(Vec<Type>),
}

impl Type {
    fn random(rng: &mut Rng, depth: u32) -> Type {
        match rng.u32(..if depth == 2 { 7 } else { 10 }) {
            0..4 => Type::Scalar(SCALARS[rng.usize(..SCALARS.len())]),
            4..7 => Type::Vector(
                LANES[rng.usize(..LANES.len() - usize::from(depth > 0))],
                ELEMENTS[rng.usize(..ELEMENTS.len())],
            ),
            7 | 8 => Type::Array(rng.usize(1..5), Box::new(Type::random(rng, depth + 1))),
            _ => Type::Struct((0..rng.usize(1..4)).map(|_| Type::random(rng, depth + 1)).collect()),
        }
    }

    fn members(&self) -> Vec<&Type> {
        match self {
            Type::Array(count, element) => vec![element; *count],
            Type::Struct(fields) => fields.iter().collect(),
            _ => Vec::new(),
        }
    }

    fn text(&self) -> String {
        match self {
            Type::Scalar(name) => name.to_string(),
            Type::Vector(lanes, element) => format!("<{lanes} x {element}>"),
            Type::Array(count, element) => format!("[{count} x {}]", element.text()),
            Type::Struct(fields) => format!("{{ {} }}", fields.iter().map(Type::text).collect::<Vec<_>>().join(", ")),
        }
    }

    /// A constant, with its type.
    fn constant(&self, rng: &mut Rng) -> String {
        let list =
            |rng: &mut Rng, members: &[&Type]| members.iter().map(|it| it.constant(rng)).collect::<Vec<_>>().join(", ");
        let value = match self {
            Type::Scalar("i1") => rng.bool().to_string(),
            Type::Scalar("fp128") => format!("0xL{:016X}4000{:012X}", rng.u64(..), rng.u64(..1 << 48)),
            Type::Scalar("half" | "float" | "double") => format!("{}.5", rng.u32(..500)),
            Type::Scalar(name) => (rng.i128(..) >> 128u32.saturating_sub(name[1..].parse().unwrap())).to_string(),
            Type::Vector(lanes, element) => format!("<{}>", list(rng, &vec![&Type::Scalar(element); *lanes])),
            Type::Array(..) => format!("[{}]", list(rng, &self.members())),
            Type::Struct(_) => format!("{{ {} }}", list(rng, &self.members())),
        };
        format!("{} {value}", self.text())
    }

    /// Code that prints each scalar of the value `name`.
    fn show(&self, name: &str, out: &mut String) -> std::fmt::Result {
        let ty = self.text();
        match self {
            Type::Scalar(_) => {
                writeln!(out, "  store i256 0, ptr @cell\n  store {ty} {name}, ptr @cell\n  call void @show()")?;
            }
            Type::Vector(lanes, element) => {
                for lane in 0..*lanes {
                    writeln!(out, "  {name}.{lane} = extractelement {ty} {name}, i32 {lane}")?;
                    Type::Scalar(element).show(&format!("{name}.{lane}"), out)?;
                }
            }
            _ => {
                for (index, member) in self.members().into_iter().enumerate() {
                    writeln!(out, "  {name}.{index} = extractvalue {ty} {name}, {index}")?;
                    member.show(&format!("{name}.{index}"), out)?;
                }
            }
        }
        Ok(())
    }
}

const CALLERS: &str = "@cell = external global i256\ndeclare void @show()\ndeclare i32 @puts(ptr)\n";
const CALLEES: &str = r#"
@cell = global i256 0
@format = private constant [13 x i8] c"%lx %lx %lx\0A\00"
declare i32 @printf(ptr, ...)
define void @show() noinline {
  %words = load [3 x i64], ptr @cell
  call i32 (ptr, ...) @printf(ptr @format, [3 x i64] %words)
  ret void
}
"#;

/// The module of the callers and that of the callees. A caller first prints its callee's declaration.
fn modules(seeds: std::ops::Range<u64>) -> Result<[String; 2]> {
    let (mut callers, mut callees, mut main) = (CALLERS.to_owned(), CALLEES.to_owned(), String::new());
    for seed in seeds {
        let rng = &mut Rng::with_seed(seed);
        let (result, convention) = (Type::random(rng, 0), ["", "", "fastcc"][rng.usize(..3)]);
        let params: Vec<Type> = (0..rng.usize(1..12)).map(|_| Type::random(rng, 0)).collect();
        let formals: Vec<String> =
            params.iter().enumerate().map(|(index, ty)| format!("{} %a{index}", ty.text())).collect();
        let header = format!("{convention} {} @f{seed}({})", result.text(), formals.join(", "));

        writeln!(callees, "define {header} {{")?;
        for (index, ty) in params.iter().enumerate() {
            ty.show(&format!("%a{index}"), &mut callees)?;
        }
        writeln!(callees, "  ret {}\n}}", result.constant(rng))?;

        writeln!(callers, "declare {header}\n@name{seed} = constant [{} x i8] c\"{header}\\00\"", header.len() + 1)?;
        let arguments: Vec<String> = params.iter().map(|ty| ty.constant(rng)).collect();
        writeln!(callers, "define void @call{seed}() {{\n  call i32 @puts(ptr @name{seed})")?;
        writeln!(callers, "  %r = call {convention} {} @f{seed}({})", result.text(), arguments.join(", "))?;
        result.show("%r", &mut callers)?;
        writeln!(callers, "  ret void\n}}")?;
        writeln!(main, "  call void @call{seed}()")?;
    }
    Ok([format!("{callers}define i32 @main() {{\n{main}  ret i32 0\n}}\n"), callees])
}

#[test]
fn calls_agree_with_llc() -> Result<()> {
    compare_with_llc("+neon")
}

#[test]
fn calls_without_vector_registers_agree_with_llc() -> Result<()> {
    compare_with_llc("-neon")
}

#[test]
fn soft_float_calls_agree_with_llc() -> Result<()> {
    compare_with_llc("-fp-armv8")
}

fn compare_with_llc(features: &str) -> Result<()> {
    let flags = format!("-O1 -mattr={features}");
    for batch in 0..std::env::var("MCC_ABI_SEEDS").map_or(Ok(1), |batches| batches.parse())? {
        let (scratch, [callers, callees]) = (Scratch::new()?, modules(batch * SIGNATURES..(batch + 1) * SIGNATURES)?);
        let run = |objects: &[&std::path::PathBuf; 2]| {
            qemu(&scratch.link(&objects.map(Clone::clone), "-static -fuse-ld=lld")?, "max")
        };
        let theirs = [scratch.llc(callers.as_bytes(), &flags)?, scratch.llc(callees.as_bytes(), &flags)?];
        let ours = [scratch.mcc(callers.as_bytes(), &flags)?, scratch.mcc(callees.as_bytes(), &flags)?];
        let expected = run(&[&theirs[0], &theirs[1]])?;
        for (side, objects) in [("caller", [&ours[0], &theirs[1]]), ("callee", [&theirs[0], &ours[1]])] {
            let (output, mut declaration) = (run(&objects)?, "");
            for (line, wanted) in output.lines().zip(expected.lines()) {
                declaration = if wanted.contains('@') { wanted } else { declaration };
                ensure!(line == wanted, "with mcc's {side}, {line} is not {wanted}, in {declaration}");
            }
            ensure!(output == expected, "with mcc's {side}, the output is cut short");
        }
    }
    Ok(())
}
