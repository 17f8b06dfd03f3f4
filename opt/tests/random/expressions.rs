//! Random expressions of two 4-bit numbers, which are narrow enough to try with every input.

use std::fmt::Write;

use fastrand::Rng;

use crate::generator::PREDICATES;

/// The number of values of each argument.
pub const INPUT_COUNT: u64 = 16;

const WIDTHS: [u32; 7] = [4, 4, 4, 4, 4, 7, 1];
#[rustfmt::skip]
const INSTRUCTIONS: &[&str] = &[
    "add", "add", "add nsw", "add nuw", "sub", "sub", "sub nsw", "sub nuw", "mul", "mul nsw", "mul nuw", "and", "and", "or",
    "or", "or disjoint", "xor", "xor", "shl", "shl nsw", "shl nuw", "lshr", "lshr exact", "ashr", "ashr exact", "udiv",
    "udiv exact", "sdiv", "sdiv exact", "urem", "srem",
];
const INTRINSICS: &[&str] = &["smin", "smax", "umin", "umax", "uadd.sat", "usub.sat", "scmp", "ucmp"];

struct Generator {
    random: Rng,
    text: String,
    /// The width and name of each value that is available, the newest last.
    values: Vec<(u32, String)>,
    name_count: usize,
}

pub fn generate_module(seed: u64) -> String {
    let mut generator =
        Generator { random: Rng::with_seed(seed), text: String::new(), values: Vec::new(), name_count: 0 };
    generator.define(4, "trunc i64 %x to i4");
    generator.define(4, "trunc i32 %y to i4");
    for _ in 0..generator.random.u8(2..6) {
        generator.add_statement(true);
    }
    let (width, result) = generator.values.pop().unwrap();
    let body = generator.text;
    format!(
        "define i64 @test(i64 noundef %x, i32 noundef %y) {{\nentry:\n{body}  %r = zext i{width} {result} to i64\n  ret i64 %r\n}}\n"
    )
}

impl Generator {
    fn choose<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn define(&mut self, width: u32, expression: &str) -> String {
        self.name_count += 1;
        let name = format!("%v{}", self.name_count);
        writeln!(self.text, "  {name} = {expression}").unwrap();
        self.values.push((width, name.clone()));
        name
    }

    /// A recent value of `width` bits, or a new comparison or cast.
    fn choose_value(&mut self, width: u32) -> String {
        let candidates: Vec<_> = self.values.iter().rev().filter(|value| value.0 == width).collect();
        match (candidates.len(), width, self.random.u8(..4)) {
            (0, 1, _) | (_, 1, 0 | 1) => self.add_comparison(),
            (0, _, _) => self.add_cast(4, width),
            (_, _, 2) => candidates[0].1.clone(),
            (count, _, _) => candidates[self.random.usize(..count)].1.clone(),
        }
    }

    fn choose_operand(&mut self, width: u32) -> String {
        let any = self.random.i64(..);
        let number = self.choose(&[0, 1, -1, 2, 3, 1 << (width - 1), any, any]) << (64 - width) >> (64 - width);
        if self.random.bool() { self.choose_value(width) } else { number.to_string() }
    }

    fn add_comparison(&mut self) -> String {
        let (width, predicate) = (self.choose(&[4, 4, 4, 7]), self.choose(&PREDICATES));
        let (flag, a, b) =
            (self.choose(&["", "", "", "samesign"]), self.choose_value(width), self.choose_operand(width));
        self.define(1, &format!("icmp {flag} {predicate} i{width} {a}, {b}"))
    }

    fn add_cast(&mut self, from: u32, to: u32) -> String {
        let casts = if from > to {
            ["trunc", "trunc", "trunc nuw", "trunc nsw"]
        } else {
            ["zext", "zext", "zext nneg", "sext"]
        };
        let (cast, value) = (self.choose(&casts), self.choose_value(from));
        self.define(to, &format!("{cast} i{from} {value} to i{to}"))
    }

    fn add_statement(&mut self, may_branch: bool) {
        let (width, other_width) = (self.choose(&WIDTHS), self.choose(&[1, 4, 7]));
        match self.random.u8(..14) {
            0..2 if width != other_width => _ = self.add_cast(other_width, width),
            2..5 => _ = self.add_comparison(),
            5 | 6 => {
                let (condition, a, b) = (self.choose_value(1), self.choose_operand(width), self.choose_operand(width));
                self.define(width, &format!("select i1 {condition}, i{width} {a}, i{width} {b}"));
            }
            7 if width > 1 => {
                let (name, a, b) = (self.choose(INTRINSICS), self.choose_value(width), self.choose_operand(width));
                let suffix = format!(".i{width}").repeat(1 + usize::from(name.ends_with("cmp")));
                self.define(width, &format!("call i{width} @llvm.{name}{suffix}(i{width} {a}, i{width} {b})"));
            }
            8 if may_branch => self.add_diamond(width),
            _ => {
                let (op, a, b) = (self.choose(INSTRUCTIONS), self.choose_value(width), self.choose_operand(width));
                let (a, b) = if self.random.u8(..5) == 0 { (b, a) } else { (a, b) };
                self.define(width, &format!("{op} i{width} {a}, {b}"));
            }
        }
    }

    /// Adds two branches with a statement each, and merges a value of each.
    fn add_diamond(&mut self, width: u32) {
        let (condition, id) = (self.choose_value(1), self.name_count);
        writeln!(self.text, "  br i1 {condition}, label %then{id}, label %else{id}").unwrap();
        let [first, second] = ["then", "else"].map(|name| {
            let outer_count = self.values.len();
            writeln!(self.text, "{name}{id}:").unwrap();
            self.add_statement(false);
            let incoming = format!("[{}, %{name}{id}]", self.choose_operand(width));
            writeln!(self.text, "  br label %merge{id}").unwrap();
            self.values.truncate(outer_count);
            incoming
        });
        writeln!(self.text, "merge{id}:").unwrap();
        self.define(width, &format!("phi i{width} {first}, {second}"));
    }
}
