//! Random functions that use all that a stack frame can hold at once, and check that nothing overwrites anything else.
//!
//! Each object and value is set where its scope starts and checked where it ends. `MCC_FRAME_SEEDS=N` runs a longer
//! campaign.

use anyhow::{Context, Result};
use fastrand::Rng;
use mcc_runtime_tests::tools::{self, LEVELS, Scratch};

const FUNCTIONS: usize = 16;
const SIZES: [u32; 8] = [1, 8, 12, 24, 100, 520, 4100, 70_000];
const ALIGNS: [u32; 8] = [1, 1, 4, 8, 8, 16, 64, 4096];
const FLAGS: [&str; 8] = [
    "-fstack-protector-strong",
    "-fstack-clash-protection",
    "-mbranch-protection=standard",
    "-fomit-frame-pointer",
    "-fno-omit-frame-pointer",
    "-fzero-call-used-regs=used",
    "-march=armv8.2-a+sve",
    "-g",
];

const PRELUDE: &str = "#include <stdarg.h>
#include \"helpers.h\"
typedef unsigned long u64;
typedef u64 pair __attribute__((vector_size(16)));
#ifdef __ARM_FEATURE_SVE
#include <arm_sve.h>
#define WIDE(key) svdup_u64(opaque(key))
#define LANE(wide) svmaxv(svptrue_b64(), wide)
#define WIDE_BYTES svcntb()
#else
#define WIDE(key) (pair{} + opaque(key))
#define LANE(wide) wide[1]
#define WIDE_BYTES 16
#endif
";

/// How to call a generated function.
struct Signature {
    fixed: u32,
    variadic: u32,
    throws: bool,
}

struct Generator {
    random: Rng,
    keys: u32,
    functions: Vec<Signature>,
    /// Limits the calls in each function, to keep the running time from multiplying.
    calls_left: u32,
}

fn keys_from(key: u32, count: u32) -> Vec<String> {
    (key..key + count).map(|key| format!("{key}ul")).collect()
}

impl Generator {
    fn key(&mut self) -> u32 {
        self.keys += 1;
        self.keys
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    /// The statement that creates something, and the one that checks it later.
    fn resident(&mut self) -> (String, String) {
        let (key, size, align) = (self.key(), self.pick(&SIZES), self.pick(&ALIGNS));
        let name = format!("v{key}");
        let object = |declaration: String| {
            (
                format!("{declaration}; paint({name}, {size}, {align}, {key});"),
                format!("verify({name}, {size}, {key});"),
            )
        };
        let value = |first: String, last: String| (format!("auto {name} = {first};"), format!("same({last}, {key});"));
        match self.random.u32(..20) {
            0..4 => object(format!("alignas({align}) char {name}[{size}]")),
            4 => object(format!("alignas({align}) char {name}[opaque({size})]")),
            5 => object(format!("void *{name} = __builtin_alloca_with_align(opaque({size}), 8 * {align})")),
            6 => {
                let (create, _) = object(format!("alignas({align}) char {name}[{size}]"));
                (format!("{create} Watch watch{key}{{{name}, {size}, {key}}};"), String::new())
            }
            7 => (
                format!("decltype(WIDE(0)) {name}; paint(&{name}, WIDE_BYTES, 16, {key});"),
                format!("verify(&{name}, WIDE_BYTES, {key});"),
            ),
            8 => value(format!("WIDE({key})"), format!("LANE({name})")),
            9..12 => value(format!("double(opaque({key}))"), name.clone()),
            _ => value(format!("opaque({key})"), name.clone()),
        }
    }

    fn call(&mut self, callee: usize) -> String {
        let (key, Signature { fixed, variadic, throws }) = (self.key(), &self.functions[callee]);
        let call = format!("f{callee}({});", keys_from(key, fixed + variadic).join(", "));
        if *throws { format!("try {{ {call} same(0, 1); }} catch (u64 key) {{ same(key, {key}); }}") } else { call }
    }

    fn action(&mut self, depth: u32) -> String {
        let key = self.key();
        match self.random.u32(..if depth == 0 { 5 } else { 10 }) {
            0 if self.calls_left > 0 && !self.functions.is_empty() => {
                self.calls_left -= 1;
                let callee = self.random.usize(..self.functions.len());
                self.call(callee)
            }
            0..3 => {
                let count = self.random.u32(1..14);
                format!("take({count}, {key}, {});", keys_from(key, count).join(", "))
            }
            3 => "scramble();".into(),
            4 => "asm volatile(\"mov x20, -1; mov x21, -1; mov x27, -1; movi d9, -1\" ::: \"x20\", \"x21\", \"x27\", \"d9\");"
                .into(),
            5 => self.scope(depth - 1, ""),
            6 => format!("for (u64 left = opaque(2); left; left--) {}", self.scope(depth - 1, "")),
            7 => format!("if (opaque({})) {} else {}", key % 2, self.scope(depth - 1, ""), self.scope(depth - 1, "")),
            8 => format!("jmp_buf b{key}; if (!setjmp(b{key})) {{ {} jump(b{key}); }}", self.scope(depth - 1, "")),
            _ => {
                let body = self.scope(depth - 1, &format!("raise_key({key});"));
                format!("try {body} catch (u64 key) {{ {} same(key, {key}); }}", self.scope(depth - 1, ""))
            }
        }
    }

    fn scope(&mut self, depth: u32, last: &str) -> String {
        let (mut text, mut checks) = (String::new(), Vec::new());
        for _ in 0..self.pick(&[1, 2, 3, 5, 12]) {
            if self.random.u32(..3) == 0 {
                text += &self.action(depth);
            } else {
                let (create, check) = self.resident();
                text += &create;
                checks.push(check);
            }
            text.push('\n');
        }
        self.random.shuffle(&mut checks);
        format!("{{\n{text}{}\n{} {last} }}", self.action(depth), checks.join(" "))
    }

    fn function(&mut self) -> String {
        let signature =
            Signature { fixed: self.random.u32(1..14), variadic: self.pick(&[0, 0, 0, 9]), throws: self.random.bool() };
        let Signature { fixed, variadic, throws } = signature;
        let mut parameters: Vec<_> = (0..fixed).map(|index| format!("u64 a{index}")).collect();
        let mut checks: String = (1..fixed).map(|index| format!("same(a{index}, a0 + {index}); ")).collect();
        if variadic != 0 {
            parameters.push("...".into());
            checks += &format!("va_list rest; va_start(rest, a{});", fixed - 1);
            checks.extend((fixed..fixed + variadic).map(|index| format!("same(va_arg(rest, u64), a0 + {index}); ")));
        }
        if throws {
            checks += "raise_key(a0);";
        }
        // An early return lets the prologue move down.
        let early = if !throws && self.random.bool() { "if (a0 % 4 == 0) return;" } else { "" };
        self.calls_left = 1;
        let depth = self.random.u32(..3);
        let (number, body) = (self.functions.len(), self.scope(depth, &checks));
        self.functions.push(signature);
        format!("[[gnu::noinline]] void f{number}({}) {{ {early} {body} }}\n", parameters.join(", "))
    }

    fn program(&mut self) -> String {
        let functions: String = (0..FUNCTIONS).map(|_| self.function()).collect();
        let calls: String = (0..FUNCTIONS).map(|callee| self.call(callee)).collect();
        format!("{PRELUDE}{functions}int main() {{ {calls} }}\n")
    }
}

#[test]
fn nothing_in_a_frame_overlaps() -> Result<()> {
    let (scratch, folder) = (Scratch::new()?, tools::home().join("tests/frames"));
    let helpers = scratch.gcc(&folder.join("helpers.cpp"), "")?;
    std::fs::copy(folder.join("helpers.h"), scratch.path().join("helpers.h"))?;
    for seed in 0..std::env::var("MCC_FRAME_SEEDS").map_or(Ok(4), |count| count.parse())? {
        let mut generator = Generator { random: Rng::with_seed(seed), keys: 0, functions: Vec::new(), calls_left: 0 };
        let source = scratch.file("cpp", generator.program())?;
        let mut flags: Vec<_> = FLAGS.into_iter().filter(|_| generator.random.u32(..3) == 0).collect();
        flags.extend(["-w", generator.pick(&["-O0", "-O2", "-O2 -Xclang -disable-llvm-passes", "-Os"])]);
        let ir = tools::clang_ir(&source, &flags.join(" "))?;
        for level in LEVELS {
            let run = || {
                let objects = [scratch.mcc(&ir, level)?, helpers.clone()];
                tools::qemu(&scratch.link(&objects, "-static -fuse-ld=lld -lstdc++")?, &tools::with_sve(384))
            };
            run().with_context(|| format!("seed {seed}, from {flags:?}, at {level}"))?;
        }
    }
    Ok(())
}
