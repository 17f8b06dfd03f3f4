//! Random structures and wide integers, carried through branches, switches and loops, against llc's build of the same.
//!
//! Legalization splits such values while it changes the flow graph. `MCC_FLOW_SEEDS=N` runs a longer campaign.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use mcc_runtime_tests::tools::{self, LEVELS, Scratch, TRIPLE};

const FUNCTIONS: usize = 150;

const DRIVER: &str = r#"#include "check.h"
static u64 hash;
void show(u64 value) { hash = hash * 1000003 + value + 1; }
extern void (*const functions[FUNCTIONS])(u64, u64);
int main(void) {
    FOR(number, FUNCTIONS) {
        hash = 0;
        FOR(round, 30) functions[number](any(), any());
        printf("f%d: %lx\n", number, hash);
    }
}
"#;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Type {
    Int(u32),
    /// A flag and a payload, as in Rust's `Option`.
    Tagged(&'static Type),
}

use Type::{Int, Tagged};

const FLAG: Type = Int(1);
const INTEGERS: [Type; 8] = [FLAG, FLAG, Int(8), Int(32), Int(40), Int(64), Int(65), Int(128)];
const STRUCTURES: [Type; 4] = [Tagged(&Int(8)), Tagged(&Int(64)), Tagged(&Int(128)), Tagged(&Tagged(&FLAG))];

impl std::fmt::Display for Type {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Int(bits) => write!(out, "i{bits}"),
            Tagged(payload) => write!(out, "{{ i1, {payload} }}"),
        }
    }
}

struct Generator<'r> {
    random: &'r mut Rng,
    lines: Vec<String>,
    /// The values that dominate the next line.
    values: Vec<(Type, String)>,
    types: [Type; 4],
    block: String,
    names: u32,
}

impl Generator<'_> {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn any_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())]
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%n{}", self.names)
    }

    fn define(&mut self, ty: Type, instruction: String) -> String {
        let name = self.name();
        self.lines.push(format!("{name} = {instruction}"));
        self.values.push((ty, name.clone()));
        name
    }

    fn enter(&mut self, block: &str) {
        self.lines.push(format!("{}:", &block[1..]));
        self.block = block.into();
    }

    /// A recent value, so that many have several uses, or else a new one.
    fn operand(&mut self, ty: Type) -> String {
        let recent: Vec<_> = self.values.iter().rev().filter(|value| value.0 == ty).take(2).cloned().collect();
        match self.random.u32(..12) {
            0 => "zeroinitializer".into(),
            3.. if !recent.is_empty() => self.pick(&recent).1,
            _ => self.compute(ty),
        }
    }

    fn compute(&mut self, ty: Type) -> String {
        let instruction = match (ty, self.random.u32(..10)) {
            (_, 0) => format!("select i1 {}, {ty} {}, {ty} {}", self.operand(FLAG), self.operand(ty), self.operand(ty)),
            (Tagged(&payload), _) => {
                let flag = self.operand(FLAG);
                let tagged = self.define(ty, format!("insertvalue {ty} zeroinitializer, i1 {flag}, 0"));
                format!("insertvalue {ty} {tagged}, {payload} {}, 1", self.operand(payload))
            }
            (FLAG, 1..4) => {
                let (predicate, ty) = (self.pick(&["eq", "ne", "slt", "ult"]), self.pick(&INTEGERS));
                format!("icmp {predicate} {ty} {}, {}", self.operand(ty), self.operand(ty))
            }
            (_, 1..7) => {
                let op = self.pick(&["and", "or", "and", "xor", "add", "mul"]);
                format!("{op} {ty} {}, {}", self.operand(ty), self.operand(ty))
            }
            (Int(bits), _) => {
                let (from, value) = self.values[self.random.usize(..self.values.len())].clone();
                return self.convert(from, value, bits);
            }
        };
        self.define(ty, instruction)
    }

    /// An integer made of a value, or of one of its members.
    fn convert(&mut self, from: Type, value: String, to: u32) -> String {
        match from {
            Tagged(&payload) => {
                let (index, ty) = self.pick(&[(0, FLAG), (1, payload)]);
                let member = self.define(ty, format!("extractvalue {from} {value}, {index}"));
                self.convert(ty, member, to)
            }
            Int(bits) if bits == to => value,
            Int(bits) => {
                let op = if bits > to { "trunc" } else { self.pick(&["zext", "sext"]) };
                self.define(Int(to), format!("{op} {from} {value} to i{to}"))
            }
        }
    }

    fn show(&mut self, age: usize) {
        let (ty, value) = self.values[self.values.len().saturating_sub(age + 1)].clone();
        let word = self.convert(ty, value, 64);
        self.lines.push(format!("call void @show(i64 {word})"));
    }

    fn choice(&mut self, depth: u32) {
        let (types, join) = ([self.any_type(), self.any_type()], self.name());
        let (ways, tested) = self.pick(&[(2, FLAG), (2, FLAG), (2, FLAG), (3, Int(128))]);
        // New values are likely to hold the condition too.
        let (tested, before) = (self.compute(tested), types.map(|ty| self.compute(ty)));
        let arms: Vec<_> =
            (0..ways).map(|_| if self.random.u32(..3) == 0 { join.clone() } else { self.name() }).collect();
        self.lines.push(match &arms[..] {
            [yes, no] => format!("br i1 {tested}, label {yes}, label {no}"),
            _ => {
                format!("switch i128 {tested}, label {} [i128 0, label {} i128 1, label {}]", arms[0], arms[1], arms[2])
            }
        });
        let (mut incoming, fork, known) = (Vec::new(), self.block.clone(), self.values.len());
        for arm in arms {
            if arm == join {
                incoming.push((before.clone(), fork.clone()));
                continue;
            }
            self.enter(&arm);
            self.statements(depth - 1);
            incoming.push((types.map(|ty| self.operand(ty)), self.block.clone()));
            self.lines.push(format!("br label {join}"));
            self.values.truncate(known);
        }
        self.enter(&join);
        for (index, ty) in types.into_iter().enumerate() {
            let pairs: Vec<_> = incoming.iter().map(|(values, from)| format!("[{}, {from}]", values[index])).collect();
            self.define(ty, format!("phi {ty} {}", pairs.join(", ")));
        }
    }

    fn repetition(&mut self, depth: u32) {
        let (ty, header, exit) = (self.any_type(), self.name(), self.name());
        let (first, entry) = (self.operand(ty), self.block.clone());
        self.lines.push(format!("br label {header}"));
        self.enter(&header);
        let phis = self.lines.len();
        self.define(ty, format!("phi {ty} [{first}, {entry}]"));
        let count = self.define(Int(32), format!("phi i32 [3, {entry}]"));
        self.statements(depth - 1);
        let nexts = [self.operand(ty), self.define(Int(32), format!("sub i32 {count}, 1"))];
        let (is_wanted, has_more) = (self.operand(FLAG), self.define(FLAG, format!("icmp ne i32 {}, 0", nexts[1])));
        let goes_on = self.define(FLAG, format!("and i1 {is_wanted}, {has_more}"));
        for (line, next) in self.lines[phis..].iter_mut().zip(nexts) {
            *line += &format!(", [{next}, {}]", self.block);
        }
        self.lines.push(format!("br i1 {goes_on}, label {header}, label {exit}"));
        self.enter(&exit);
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u32(1..5) {
            let ty = self.any_type();
            match self.random.u32(..if depth == 0 { 5 } else { 10 }) {
                0..4 => _ = self.compute(ty),
                4 => self.show(0),
                5..9 => self.choice(depth),
                _ => self.repetition(depth),
            }
        }
    }
}

fn function(random: &mut Rng, number: usize) -> String {
    let values = vec![(Int(64), "%a".into()), (Int(64), "%b".into())];
    let mut generator =
        Generator { random, lines: Vec::new(), values, types: [FLAG; 4], block: String::new(), names: 0 };
    generator.types = [FLAG, generator.pick(&INTEGERS), generator.pick(&STRUCTURES), generator.pick(&STRUCTURES)];
    generator.enter("%entry");
    generator.statements(3);
    [0, 3, 8].into_iter().for_each(|age| generator.show(age));
    format!("define void @f{number}(i64 %a, i64 %b) {{\n{}\nret void\n}}\n", generator.lines.join("\n"))
}

fn module(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let functions: String = (0..FUNCTIONS).map(|number| function(&mut random, number)).collect();
    let table = (0..FUNCTIONS).map(|number| format!("ptr @f{number}")).collect::<Vec<_>>().join(", ");
    format!(
        "target triple = \"{TRIPLE}\"\ndeclare void @show(i64)\n@functions = constant [{FUNCTIONS} x ptr] [{table}]\n{functions}"
    )
}

#[test]
fn split_values_follow_the_flow_of_control() -> Result<()> {
    let scratch = Scratch::new()?;
    let driver = scratch.gcc(&scratch.file("c", DRIVER)?, &format!("-DFUNCTIONS={FUNCTIONS}"))?;
    let run = |object| tools::qemu(&scratch.link(&[object, driver.clone()], "-static -fuse-ld=lld")?, "max");
    for seed in 0..std::env::var("MCC_FLOW_SEEDS").map_or(Ok(2), |count| count.parse())? {
        let ir = module(seed);
        let expected = run(scratch.llc(ir.as_bytes(), "-O0")?)?;
        // With no passes, selection sees all that was generated.
        for flags in LEVELS.into_iter().chain(["-passes=verify"]) {
            let context = || format!("seed {seed}, with {flags}");
            let output = scratch.mcc(ir.as_bytes(), flags).and_then(run).with_context(context)?;
            let wrong = output.lines().zip(expected.lines()).find(|(got, wanted)| got != wanted);
            ensure!(output == expected, "{}: {wrong:?}", context());
        }
    }
    Ok(())
}
