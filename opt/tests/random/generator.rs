//! Random functions, as text.
//!
//! A function has a fixed set of variables, and each block starts with a PHI for every one, so any graph will do. Edges
//! that lead backwards burn fuel, so every run ends.

use std::fmt::Write;

use fastrand::Rng;

const VECTOR: &str = "<4 x i32>";
const LONG_VECTOR: &str = "<8 x i32>";
const TYPES: [&str; 10] = ["i32", "i32", "i32", "i64", "i64", "i8", "i1", "i48", VECTOR, LONG_VECTOR];
const SCALARS: [&str; 6] = ["i32", "i32", "i64", "i8", "i1", "i48"];
pub const PREDICATES: [&str; 12] = ["eq", "ne", "eq", "ne", "ult", "ule", "ugt", "uge", "slt", "sle", "sgt", "sge"];
const OBJECTS: [&str; 6] = ["%small", "%large", "%shared", "@global", "%apart", "%loose"];

const PRELUDE: &str = r#"
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"
@global = global [256 x i64] zeroinitializer
declare void @observe(i64) nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @scramble(ptr)
declare void @throw_if_odd(i32)
declare i32 @personality(...)
declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
declare i32 @llvm.experimental.gc.result.i32(token)
declare i32 @seven()
define i64 @test(i64 %x, i32 noundef %y, ptr noalias %apart, ptr %loose) gc "statepoint-example" personality ptr @personality {
"#;

/// How a function catches exceptions.
#[derive(Clone, Copy, PartialEq)]
enum Pads {
    Landing,
    Funclets,
}

#[derive(Default)]
struct Block {
    text: String,
    /// The label of each predecessor, with the values of the variables there.
    incoming: Vec<(String, Vec<String>)>,
}

struct Generator {
    random: Rng,
    blocks: Vec<Block>,
    label: String,
    text: String,
    /// The values of the current block with their types, the newest last.
    values: Vec<(&'static str, String)>,
    fuel: String,
    names: usize,
}

pub fn module(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let (count, pads) = (random.usize(2..9), if random.u8(..4) == 0 { Pads::Funclets } else { Pads::Landing });
    let blocks = (0..count + 2).map(|_| Block::default()).collect();
    let (label, text, fuel) = Default::default();
    let mut generator = Generator { random, blocks, label, text, values: Vec::new(), fuel, names: 0 };
    for index in 0..count + 2 {
        generator.block(index, count, pads);
    }
    let mut text = PRELUDE.to_owned();
    for (index, block) in generator.blocks.iter().enumerate() {
        if index > count && block.incoming.is_empty() {
            continue;
        }
        writeln!(text, "b{index}:").unwrap();
        for (variable, ty) in TYPES.iter().chain(&["i32"]).enumerate().filter(|_| index > 0) {
            let edges: Vec<_> =
                block.incoming.iter().map(|edge| format!("[{}, %{}]", edge.1[variable], edge.0)).collect();
            let value =
                if edges.is_empty() { format!("freeze {ty} poison") } else { format!("phi {ty} {}", edges.join(", ")) };
            writeln!(text, "  %p{index}.{variable} = {value}").unwrap();
        }
        text += &block.text;
    }
    text + "}\n"
}

impl Generator {
    /// Block 0 is the entry, block `last` returns, and the one after that is the pad.
    fn block(&mut self, index: usize, last: usize, pads: Pads) {
        self.label = format!("b{index}");
        self.values = TYPES.iter().enumerate().map(|(variable, &ty)| (ty, format!("%p{index}.{variable}"))).collect();
        self.fuel = format!("%p{index}.{}", TYPES.len());
        if index == 0 {
            self.prologue();
        }
        if index > last {
            self.pad(last, pads);
        } else {
            let length = self.pick(&[0, 0, 1, 2, 6, 14]);
            (0..length).for_each(|_| self.statement());
            if index == last { self.epilogue() } else { self.terminator(index, last) }
        }
        self.blocks[index].text = std::mem::take(&mut self.text);
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "  {line}").unwrap();
    }

    fn temporary(&mut self, expression: &str) -> String {
        self.names += 1;
        self.line(&format!("%v{} = {expression}", self.names));
        format!("%v{}", self.names)
    }

    fn define(&mut self, ty: &'static str, expression: &str) -> String {
        let name = self.temporary(expression);
        self.values.push((ty, name.clone()));
        name
    }

    fn number(&mut self, ty: &str) -> String {
        let width: u32 = ty.trim_end_matches('>').rsplit('i').next().unwrap().parse().unwrap();
        let bit = 1i64 << self.random.u32(..width);
        let small = self.random.i64(-9..40);
        let number = self.pick(&[0, 1, -1, 2, bit, bit.wrapping_sub(1), 1 << (width - 1), small, small])
            << (64 - width)
            >> (64 - width);
        if ty.starts_with('<') { format!("splat (i32 {number})") } else { number.to_string() }
    }

    /// A value of a type: mostly the newest, so that the instructions form chains.
    fn value(&mut self, ty: &str) -> String {
        let known: Vec<_> =
            self.values.iter().rev().filter(|value| value.0 == ty).map(|value| value.1.clone()).collect();
        match self.random.u8(..12) {
            0 => self.number(ty),
            1 if ty == "i32" => "%y".to_owned(),
            1 if ty == "i64" => "%x".to_owned(),
            2..7 => known[0].clone(),
            _ => known[self.random.usize(..known.len().min(4))].clone(),
        }
    }

    fn value_or_number(&mut self, ty: &str) -> String {
        if self.random.bool() { self.value(ty) } else { self.number(ty) }
    }

    fn prologue(&mut self) {
        self.line("%small = alloca [4 x i32], align 8\n  %large = alloca [12 x i32], align 8\n  %shared = alloca [12 x i32], align 8");
        for (object, size) in [("%small", 16), ("%large", 48), ("%shared", 48)] {
            self.line(&format!("call void @llvm.memset.p0.i64(ptr {object}, i8 5, i64 {size}, i1 false)"));
        }
        self.line("%w = zext i32 %y to i64\n  %bits = mul i64 %x, 6364136223846793005");
        for (variable, ty) in TYPES.into_iter().enumerate() {
            let source = if variable % 2 == 0 { "%bits" } else { "%w" };
            let value = match ty {
                "i64" => format!("add i64 {source}, {variable}"),
                VECTOR | LONG_VECTOR => format!("load {ty}, ptr %loose, align 4"),
                _ => format!("trunc i64 {source} to {ty}"),
            };
            self.line(&format!("%p0.{variable} = {value}"));
        }
        self.fuel = "6".to_owned();
    }

    fn epilogue(&mut self) {
        for ty in SCALARS.into_iter().filter(|&ty| ty != "i48").chain(self.random.bool().then_some("i48")) {
            self.observe(ty);
        }
        let vector = self.value(LONG_VECTOR);
        self.line(&format!("store {LONG_VECTOR} {vector}, ptr @global, align 4"));
        let result = self.value("i64");
        self.line(&format!("ret i64 {result}"));
    }

    fn observe(&mut self, ty: &str) {
        let value = self.value(ty);
        let value = if ty == "i64" { value } else { self.temporary(&format!("zext {ty} {value} to i64")) };
        self.line(&format!("call void @observe(i64 {value})"));
    }

    fn pad(&mut self, last: usize, pads: Pads) {
        if self.blocks[last + 1].incoming.is_empty() {
            return;
        }
        if pads == Pads::Landing {
            self.line("%thrown = landingpad { ptr, i32 } catch ptr null");
            self.line(&format!("br label %b{last}"));
        } else {
            self.line("%switch = catchswitch within none [label %handler] unwind to caller\nhandler:");
            self.line(&format!("%caught = catchpad within %switch []\n  catchret from %caught to label %b{last}"));
            self.label = "handler".to_owned();
        }
        self.edges(&[last]);
    }

    fn edges(&mut self, targets: &[usize]) {
        let mut passed: Vec<String> = TYPES.iter().map(|ty| self.value(ty)).collect();
        passed.push(self.fuel.clone());
        targets.iter().for_each(|&target| self.blocks[target].incoming.push((self.label.clone(), passed.clone())));
    }

    fn terminator(&mut self, index: usize, last: usize) {
        let (next, far, condition) = (index + 1, self.random.usize(index + 1..=last), self.value("i1"));
        match self.random.u8(..10) {
            0..3 if index > 0 => {
                let back = self.random.usize(1..=index);
                self.fuel = self.temporary(&format!("add nsw i32 {}, -1", self.fuel));
                let has_fuel = self.temporary(&format!("icmp sgt i32 {}, 0", self.fuel));
                self.line(&format!("br i1 {has_fuel}, label %b{back}, label %b{next}"));
                self.edges(&[back, next]);
            }
            3 => {
                let key = self.value("i8");
                self.line(&format!(
                    "switch i8 {key}, label %b{next} [i8 0, label %b{far} i8 1, label %b{far} i8 -1, label %b{last}]"
                ));
                self.edges(&[next, far, far, last]);
            }
            4 => {
                let argument = self.value("i32");
                self.line(&format!(
                    "invoke void @throw_if_odd(i32 {argument}) to label %b{next} unwind label %b{}",
                    last + 1
                ));
                self.edges(&[next, last + 1]);
            }
            5 | 6 => {
                self.line(&format!("br label %b{far}"));
                self.edges(&[far]);
            }
            _ => {
                self.line(&format!("br i1 {condition}, label %b{next}, label %b{far}"));
                self.edges(&[next, far]);
            }
        }
    }

    fn statement(&mut self) {
        let ty = self.pick(&SCALARS);
        match self.random.u8(..32) {
            0..10 => self.binary(ty),
            10..14 => self.cast(ty),
            14..17 => {
                let (predicate, a, b) = (self.pick(&PREDICATES), self.value(ty), self.value_or_number(ty));
                self.define("i1", &format!("icmp {predicate} {ty} {a}, {b}"));
            }
            17 | 18 => {
                let (condition, a, b) = (self.value("i1"), self.value_or_number(ty), self.value_or_number(ty));
                self.define(ty, &format!("select i1 {condition}, {ty} {a}, {ty} {b}"));
            }
            19 => {
                let value = self.value(ty);
                self.define(ty, &format!("freeze {ty} {value}"));
            }
            20..23 => (0..3).for_each(|_| self.vector()),
            23..29 => self.memory(),
            29 => self.counted_loop(),
            30 => self.observe(ty),
            _ => {
                let call = "call token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0";
                let token = self.temporary(&format!(
                    "{call}(i64 0, i32 0, ptr elementtype(i32 ()) @seven, i32 0, i32 0, i32 0, i32 0)"
                ));
                self.define("i32", &format!("call i32 @llvm.experimental.gc.result.i32(token {token})"));
            }
        }
    }

    fn binary(&mut self, ty: &'static str) {
        const OPERATIONS: [&str; 20] = [
            "add", "add", "add nsw", "sub", "sub", "sub nuw", "mul", "and", "and", "or", "xor", "xor", "shl",
            "shl nsw", "lshr", "ashr", "udiv", "sdiv", "urem", "srem",
        ];
        let (op, a) = (self.pick(&OPERATIONS), self.value(ty));
        let b = match op {
            _ if ty == "i1" && (op.contains("sh") || op.contains("div") || op.contains("rem")) => return,
            _ if op.contains("sh") => {
                let amount = self.pick(&[0, 1, 1, 3, 4, 7]);
                if ty.starts_with('<') { format!("splat (i32 {amount})") } else { amount.to_string() }
            }
            _ if op.contains("div") || op.contains("rem") => {
                let (value, mask) = (self.value_or_number(ty), self.number(ty));
                if self.random.bool() && !mask.ends_with(" 0)") && mask != "0" {
                    mask
                } else {
                    let one = if ty.starts_with('<') { "splat (i32 1)" } else { "1" };
                    self.temporary(&format!("or {ty} {value}, {one}"))
                }
            }
            _ => self.value_or_number(ty),
        };
        self.define(ty, &format!("{op} {ty} {a}, {b}"));
    }

    fn cast(&mut self, to: &'static str) {
        let from = self.pick(&SCALARS);
        let width = |ty: &str| ty[1..].parse::<u32>().unwrap();
        let (value, extension) = (self.value(from), self.pick(&["zext", "sext"]));
        if from != to {
            self.define(
                to,
                &format!("{} {from} {value} to {to}", if width(from) > width(to) { "trunc" } else { extension }),
            );
        }
    }

    fn vector(&mut self) {
        let (ty, lanes) = self.pick(&[(VECTOR, 4), (LONG_VECTOR, 8)]);
        let (a, mut b, lane) = (self.value(ty), self.value(ty), self.random.u32(..lanes));
        match self.random.u8(..6) {
            0 => self.binary(ty),
            1 | 2 => _ = self.define("i32", &format!("extractelement {ty} {a}, i32 {}", lane % 2)),
            3 => {
                let element = self.value("i32");
                self.define(ty, &format!("insertelement {ty} {a}, i32 {element}, i32 {lane}"));
            }
            choice => {
                let mut mask: Vec<_> = (0..lanes).map(|_| format!("i32 {}", self.random.u32(..2 * lanes))).collect();
                let mut a = a;
                if choice == 5 {
                    let mixed =
                        self.temporary(&format!("shufflevector {ty} {a}, {ty} {b}, {ty} <{}>", mask.join(", ")));
                    [a, b] = ["add", "sub"].map(|op| self.temporary(&format!("{op} {ty} {b}, {mixed}")));
                    mask = (0..lanes).map(|lane| format!("i32 {}", lane + lane % 2 * lanes)).collect();
                }
                self.define(ty, &format!("shufflevector {ty} {a}, {ty} {b}, {ty} <{}>", mask.join(", ")));
            }
        }
    }

    /// An address with `size` bytes after it.
    fn address(&mut self, size: u32) -> String {
        let object = self.pick(&OBJECTS);
        let room = if object == "%small" { 16 } else { 24 } - size;
        let offset = self.random.u32(..=room / 4) * 4;
        self.temporary(&format!("getelementptr inbounds i8, ptr {object}, i64 {offset}"))
    }

    fn memory(&mut self) {
        let (ty, size) = self.pick(&[("i32", 4), ("i32", 4), ("i32", 4), ("i64", 8), ("i8", 1), (VECTOR, 16)]);
        let (address, value) = (self.address(size), self.value(ty));
        match self.random.u8(..16) {
            0..7 => _ = self.define(ty, &format!("load {ty}, ptr {address}, align 4")),
            7..12 => self.line(&format!("store {ty} {value}, ptr {address}, align 4")),
            12 => {
                let from = self.address(size);
                self.line(&format!(
                    "call void @llvm.memmove.p0.p0.i64(ptr {address}, ptr {from}, i64 {size}, i1 false)"
                ));
            }
            13 => {
                let byte = self.value("i8");
                self.line(&format!("call void @llvm.memset.p0.i64(ptr {address}, i8 {byte}, i64 {size}, i1 false)"));
            }
            14 => {
                let (from, to) = (self.address(8), self.address(8));
                let pair = self.temporary(&format!("load {{ i32, i32 }}, ptr {from}, align 4"));
                self.line(&format!("store {{ i32, i32 }} {pair}, ptr {to}, align 4"));
            }
            _ => self.line("call void @scramble(ptr %shared)"),
        }
    }

    /// A loop over arrays, tested at the top or at the bottom.
    fn counted_loop(&mut self) {
        let (ty, id) = (self.pick(&["i32", "i64"]), self.names);
        let (start, step) = self.pick(&[(0, 1), (0, 1), (2, 1), (0, 2), (12, -1), (12, -4)]);
        let (seed, total) = (self.value(ty), self.value("i32"));
        let bounded = self.temporary(&format!("and {ty} {seed}, 4"));
        let limit = self.temporary(&format!("add {ty} {bounded}, 4"));
        let predicate = if step > 0 { self.pick(&["ne", "slt", "ult"]) } else { self.pick(&["ne", "sgt", "ugt"]) };
        let (at_top, outside) = (self.random.bool(), self.values.len());
        self.line(&format!("br label %head{id}\nhead{id}:"));
        self.line(&format!("%i{id} = phi {ty} [{start}, %{}], [%next{id}, %latch{id}]", self.label));
        self.line(&format!("%sum{id} = phi i32 [{total}, %{}], [%more{id}, %latch{id}]", self.label));
        if at_top {
            let stays = self.temporary(&format!("icmp {predicate} {ty} %i{id}, {limit}"));
            self.line(&format!("br i1 {stays}, label %latch{id}, label %after{id}"));
        } else {
            self.line(&format!("br label %latch{id}"));
        }
        self.line(&format!("latch{id}:"));
        for _ in 0..self.random.u8(1..6) {
            match self.random.u8(..4) {
                0 => self.memory(),
                1 => self.binary("i32"),
                _ => self.element(ty, &format!("%i{id}"), &bounded),
            }
        }
        let term = self.value("i32");
        self.line(&format!("%more{id} = add i32 %sum{id}, {term}\n  %next{id} = add nsw {ty} %i{id}, {step}"));
        if at_top {
            self.line(&format!("br label %head{id}"));
            self.values.truncate(outside);
        } else {
            let stays = match self.random.u8(..4) {
                0 => self.temporary(&format!("icmp {predicate} {ty} %i{id}, 8")),
                1 if ty == "i64" => {
                    let [next, limit] =
                        [format!("%next{id}"), limit].map(|wide| self.temporary(&format!("trunc i64 {wide} to i32")));
                    self.temporary(&format!("icmp {predicate} i32 {next}, {limit}"))
                }
                _ => self.temporary(&format!("icmp {predicate} {ty} %next{id}, {limit}")),
            };
            self.line(&format!("br i1 {stays}, label %head{id}, label %after{id}"));
        }
        self.line(&format!("after{id}:"));
        self.values.push(("i32", format!("%sum{id}")));
        self.label = format!("after{id}");
    }

    /// Loads or stores an element that `counter` chooses.
    fn element(&mut self, ty: &str, counter: &str, invariant: &str) {
        let mut index = counter.to_owned();
        for _ in 0..self.random.u8(..3) {
            let (op, operand) = self.pick(&[
                ("add nsw", invariant),
                ("add nsw", "1"),
                ("add nsw", "2"),
                ("mul nsw", invariant),
                ("shl nsw", "1"),
            ]);
            index = self.temporary(&format!("{op} {ty} {index}, {operand}"));
        }
        let (array, stride) = (self.pick(&OBJECTS[3..]), self.pick(&["i32", "i32", "[2 x i32]", "i8"]));
        let address = self.temporary(&format!("getelementptr {stride}, ptr {array}, {ty} {index}"));
        if self.random.bool() {
            self.define("i32", &format!("load i32, ptr {address}, align 1"));
        } else {
            let value = self.value("i32");
            self.line(&format!("store i32 {value}, ptr {address}, align 1"));
        }
    }
}
