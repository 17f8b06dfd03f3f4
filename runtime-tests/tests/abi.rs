//! Calls both ways between mcc's code and another compiler's, over random signatures.
//!
//! One generated C file holds, for each signature, a callee that checks its arguments and a caller that checks the
//! result. It is compiled twice, and each half calls the other. `MCC_ABI_SEEDS=N` runs a longer campaign.

use std::fmt::Write;

use anyhow::{Context, Result};
use fastrand::Rng;
use mcc_runtime_tests::tools::{self, LEVELS, Scratch, TRIPLE};

const SIGNATURES: usize = 24;

/// Those that default argument promotions leave alone come first.
const SCALARS: [&str; 17] = [
    "i32", "u32", "i64", "i128", "double", "quad", "pointer", "v2f32", "v4i32", "v2f64", "v8u8", "i8", "u8", "i16",
    "u16", "float", "_Float16",
];
const UNPROMOTED: usize = 11;
const HOMOGENEOUS: [&str; 5] = ["float", "double", "quad", "v2f32", "v4i32"];

const PRELUDE: &str = "#include \"check.h\"
typedef long double quad; typedef char *pointer;
typedef VECTOR(float, 2) v2f32; typedef VECTOR(i32, 4) v4i32; typedef VECTOR(double, 2) v2f64; typedef VECTOR(u8, 8) v8u8;
static const u8 pattern[] = {PATTERN};
#define SET(place, n) memcpy(&(place), pattern + n, sizeof(place))
#define EXPECT(place, n) CHECK(!memcmp(&(place), pattern + n, sizeof(place)))
";

/// A C type, with the paths to its scalars, such as `.m0[1]`.
#[derive(Clone)]
struct Type {
    name: String,
    leaves: Vec<String>,
}

struct Generator {
    random: Rng,
    text: String,
    structures: usize,
}

impl Generator {
    fn scalar(&mut self, choices: &[&str]) -> Type {
        Type { name: choices[self.random.usize(..choices.len())].into(), leaves: vec![String::new()] }
    }

    fn ty(&mut self, scalars: &[&str], depth: u32) -> Type {
        let members = match self.random.u32(..if depth == 0 { 1 } else { 10 }) {
            0..6 => return self.scalar(scalars),
            6 | 7 => vec![self.scalar(&HOMOGENEOUS); self.random.usize(1..=5)],
            _ => (0..self.random.u32(1..=3)).map(|_| self.ty(&SCALARS, depth - 1)).collect(),
        };
        self.structures += 1;
        let mut whole = Type { name: format!("struct s{}", self.structures), leaves: Vec::new() };
        self.text += &format!("{} {{", whole.name);
        for (index, member) in members.iter().enumerate() {
            let length = if self.random.u32(..5) == 0 { self.random.usize(2..=3) } else { 1 };
            self.text += &format!(" {} m{index}[{length}];", member.name);
            for element in 0..length {
                whole.leaves.extend(member.leaves.iter().map(|leaf| format!(".m{index}[{element}]{leaf}")));
            }
        }
        self.text += " };\n";
        whole
    }

    /// The statements that fill a variable, and those that check it.
    fn set_and_expect(&mut self, variable: &str, ty: &Type) -> [String; 2] {
        let places: Vec<_> =
            ty.leaves.iter().map(|leaf| format!("({variable}{leaf}, {});", self.random.u8(..))).collect();
        ["SET", "EXPECT"].map(|verb| places.iter().map(|place| format!(" {verb}{place}")).collect())
    }

    fn signature(&mut self, number: usize) -> std::fmt::Result {
        let count = self.random.usize(1..=20);
        let fixed = if self.random.u32(..4) == 0 { self.random.usize(1..=count) } else { count };
        let choices = |index| if index + 1 < fixed || fixed == count { &SCALARS[..] } else { &SCALARS[..UNPROMOTED] };
        let types: Vec<_> = (0..count).map(|index| self.ty(choices(index), 2)).collect();
        let result = self.ty(&SCALARS, 2);

        let (mut callee, mut caller) = (String::new(), String::new());
        let mut parameters: Vec<_> = (0..fixed).map(|index| format!("{} a{index}", types[index].name)).collect();
        if fixed < count {
            parameters.push("...".into());
            writeln!(callee, "va_list rest; va_start(rest, a{});", fixed - 1)?;
        }
        for (index, ty) in types.iter().enumerate() {
            let [set, expect] = self.set_and_expect(&format!("a{index}"), ty);
            if index >= fixed {
                write!(callee, "{0} a{index} = va_arg(rest, {0});", ty.name)?;
            }
            writeln!(callee, "{expect}")?;
            writeln!(caller, "{} a{index};{set}", ty.name)?;
        }
        let [set, expect] = self.set_and_expect("result", &result);
        let arguments = (0..count).map(|index| format!("a{index}")).collect::<Vec<_>>().join(", ");
        let (result, parameters) = (result.name, parameters.join(", "));
        writeln!(self.text, "{result} THEIR(f{number})({parameters});")?;
        writeln!(
            self.text,
            "{result} OUR(f{number})({parameters}) {{\n{callee}{result} result;{set} return result; }}"
        )?;
        writeln!(
            self.text,
            "static void call{number}(void) {{\n{caller}{result} result = THEIR(f{number})({arguments});{expect} }}"
        )
    }
}

fn program(seed: u64) -> Result<String> {
    let mut random = Rng::with_seed(seed);
    let pattern: Vec<_> = (0..256 + 16).map(|_| random.u8(..).to_string()).collect();
    let mut generator = Generator { random, text: PRELUDE.replace("PATTERN", &pattern.join(",")), structures: 0 };
    (0..SIGNATURES).try_for_each(|number| generator.signature(number))?;
    let calls: String = (0..SIGNATURES).map(|number| format!(" call{number}();")).collect();
    Ok(format!(
        "{}void OUR(all)(void) {{{calls} }}\n#ifdef MAIN\nvoid THEIR(all)(void);\nint main(void) {{ OUR(all)(); THEIR(all)(); }}\n#endif\n",
        generator.text
    ))
}

/// `peer` is a compiler's command, and `first_seed` keeps the peers on different signatures.
fn agrees_with(peer: &str, first_seed: u64) -> Result<()> {
    let seeds = std::env::var("MCC_ABI_SEEDS").map_or(Ok(1), |count| count.parse())?;
    for seed in first_seed..first_seed + seeds {
        let scratch = Scratch::new()?;
        let source = scratch.file("c", program(seed)?)?;
        let line = format!("{peer} -c -w -DMAIN -DOUR(f)=peer_##f -DTHEIR(f)=mcc_##f -I");
        let theirs = scratch.make("o", &line, &[&tools::home().join("include"), &source])?;
        for level in LEVELS {
            // The peer's object has the helper that the header defines in assembly.
            let ir =
                tools::clang_ir(&source, &format!("{level} -w -Dasm(text)= -DOUR(f)=mcc_##f -DTHEIR(f)=peer_##f"))?;
            let linked = scratch.link(&[scratch.mcc(&ir, level)?, theirs.clone()], "-static -fuse-ld=lld")?;
            tools::qemu(&linked, "cortex-a53").with_context(|| format!("seed {seed}, at {level}"))?;
        }
    }
    Ok(())
}

#[test]
fn calls_agree_with_gcc() -> Result<()> {
    agrees_with("aarch64-linux-gnu-gcc -O0", 0)
}

#[test]
fn calls_agree_with_clang() -> Result<()> {
    agrees_with(&format!("clang-22 --target={TRIPLE} -O1"), 1 << 32)
}
