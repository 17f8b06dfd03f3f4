//! Writing random complex expressions as IR.

use std::collections::BTreeSet;

use fastrand::Rng;

/// Under `reassoc` all data are small integers. Up to this size their sums are exact, so any order gives one result.
const EXACT_LIMIT: f64 = 4096.0;

/// The names of two parts, and a bound on their size if the inputs are at most 2.
#[derive(Clone, Debug)]
pub struct Number {
    pub parts: [String; 2],
    pub bound: f64,
}

/// A function being written.
pub struct Writer<'r> {
    pub random: &'r mut Rng,
    pub text: String,
    pub declarations: BTreeSet<String>,
    pub block: String,
    pub element: &'static str,
    /// The type of one part.
    pub ty: String,
    pub flags: &'static str,
    /// Whether products may call the library when they are NaN, as in C.
    pub may_branch: bool,
    pub names: usize,
}

impl Writer<'_> {
    pub fn is_float(&self) -> bool {
        !self.element.starts_with('i')
    }

    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn line(&mut self, line: &str) {
        self.text += &format!("  {line}\n");
    }

    pub fn value(&mut self, definition: &str) -> String {
        let name = self.fresh();
        self.line(&format!("{name} = {definition}"));
        name
    }

    pub fn label(&mut self, name: &str) {
        self.text += &format!("{}:\n", &name[1..]);
        self.block = name.into();
    }

    /// Calls a function, whose name ends in the types `overloads`, and declares it.
    pub fn call(&mut self, result: &str, name: &str, overloads: &[&str], arguments: &[(&str, &str)]) -> String {
        let mangle = |ty: &&str| {
            let ty = ty.replace("<vscale x ", "nxv").replace('<', "v").replace(" x ", "").replace('>', "");
            format!(
                ".{}",
                ty.replace("half", "f16").replace("float", "f32").replace("double", "f64").replace("ptr", "p0")
            )
        };
        let name = format!("@{name}{}", overloads.iter().map(mangle).collect::<String>());
        let types: Vec<&str> = arguments.iter().map(|argument| argument.0).collect();
        self.declarations.insert(format!("declare {result} {name}({})", types.join(", ")));
        let arguments: Vec<String> = arguments.iter().map(|(ty, value)| format!("{ty} {value}")).collect();
        let call = format!("call {result} {name}({})", arguments.join(", "));
        if result == "void" {
            self.line(&call);
            return String::new();
        }
        self.value(&call)
    }

    /// `add`, `sub`, `mul` or `div`, with the operands in either order if that is the same.
    pub fn binary(&mut self, op: &str, x: &str, y: &str) -> String {
        let (x, y) = if matches!(op, "add" | "mul") && self.random.bool() { (y, x) } else { (x, y) };
        let prefix = if self.is_float() { "f" } else { "" };
        self.value(&format!("{prefix}{op} {} {} {x}, {y}", self.flags, self.ty))
    }

    fn negate(&mut self, x: &str) -> String {
        if self.is_float() {
            self.value(&format!("fneg {} {x}", self.ty))
        } else {
            self.binary("sub", "zeroinitializer", x)
        }
    }

    fn add_or_subtract(&mut self, x: &str, y: &str, subtracts: bool) -> String {
        self.binary(if subtracts { "sub" } else { "add" }, x, y)
    }

    fn fused(&mut self, x: &str, y: &str, addend: &str, subtracts: bool) -> String {
        let (ty, x) = (self.ty.clone(), if subtracts { self.negate(x) } else { x.into() });
        let (x, y) = if self.random.bool() { (y, &*x) } else { (&*x, y) };
        self.call(&ty, "llvm.fma", &[&ty], &[(&ty, x), (&ty, y), (&ty, addend)])
    }

    /// Combines some of `inputs` into a new number.
    pub fn expression(&mut self, inputs: &[Number]) -> Number {
        let mut pool = inputs.to_vec();
        for step in 0..self.random.usize(1..5) {
            let x = if step == 0 { pool[0].clone() } else { pool[pool.len() - 1].clone() };
            let [y, z] = [(); 2].map(|()| pool[self.random.usize(..pool.len())].clone());
            let (x, y) = if self.random.bool() { (x, y) } else { (y, x) };
            let may_multiply = self.flags.is_empty() || 2.0 * x.bound * y.bound + z.bound < EXACT_LIMIT;
            let number = match self.random.u8(..10) {
                0..5 if may_multiply => self.product(&x, &y, &z),
                5 if may_multiply => {
                    let factor = y.parts[self.random.usize(..2)].clone();
                    Number { parts: x.parts.map(|part| self.binary("mul", &part, &factor)), bound: x.bound * y.bound }
                }
                6 => self.twisted(&x),
                7 if self.is_float() && self.flags.is_empty() => {
                    let (op, norm) = (["mul", "div"][self.random.usize(..2)], self.norm(&y));
                    Number { parts: x.parts.map(|part| self.binary(op, &part, &norm)), ..x }
                }
                _ => self.sum(&x, &y),
            };
            pool.push(number);
        }
        pool.pop().unwrap()
    }

    /// One of two expressions, each on its side of a branch.
    pub fn either(&mut self, condition: &str, inputs: &[Number]) -> Number {
        let [first, second, join] = [(); 3].map(|()| self.fresh());
        self.line(&format!("br i1 {condition}, label {first}, label {second}"));
        let [(x, from_x), (y, from_y)] = [first, second].map(|side| {
            self.label(&side);
            let number = self.expression(inputs);
            self.line(&format!("br label {join}"));
            (number, self.block.clone())
        });
        self.label(&join);
        let phi =
            |i: usize| self.value(&format!("phi {} [{}, {from_x}], [{}, {from_y}]", self.ty, x.parts[i], y.parts[i]));
        Number { parts: [0, 1].map(phi), bound: x.bound.max(y.bound) }
    }

    /// The squared magnitude, fused or not, or the difference of the squares.
    pub fn norm(&mut self, Number { parts: [re, im], .. }: &Number) -> String {
        let (square, subtracts) = (self.binary("mul", im, im), self.random.u8(..4) == 0);
        if self.random.bool() {
            return self.fused(re, re, &square, subtracts);
        }
        let other = self.binary("mul", re, re);
        self.add_or_subtract(&other, &square, subtracts)
    }

    /// Swaps, repeats or negates parts.
    fn twisted(&mut self, x: &Number) -> Number {
        let parts = [[0, 1], [0, 1], [1, 0], [1, 0], [0, 0], [1, 1]][self.random.usize(..6)];
        let parts =
            parts.map(|part| if self.random.bool() { self.negate(&x.parts[part]) } else { x.parts[part].clone() });
        Number { parts, ..*x }
    }

    /// `x ± y`, `x ± i·y`, the same with a conjugate, or `x` plus a real number.
    pub fn sum(&mut self, x: &Number, y: &Number) -> Number {
        let (swap, is_real) = (self.random.usize(..2), self.random.u8(..12) == 0);
        let part = |part: usize| {
            let subtracts = self.random.bool();
            if is_real && part == 1 {
                x.parts[1].clone()
            } else {
                self.add_or_subtract(&x.parts[part], &y.parts[part ^ swap], subtracts)
            }
        };
        Number { parts: [0, 1].map(part), bound: x.bound + y.bound }
    }

    /// `x · y`, perhaps with a conjugate or with signs that make it no product at all; perhaps plus `z`.
    fn product(&mut self, x: &Number, y: &Number, z: &Number) -> Number {
        let ([a, b], [c, d]) = (&x.parts, &y.parts);
        let subtracts =
            [[true, false], [true, false], [false, true], [false, false], [true, true]][self.random.usize(..5)];
        let spelling = self.random.u8(..if self.is_float() { 5 } else { 2 });
        let flip = self.random.bool();
        let part = |(part, [[p, q], [r, s]]): (usize, [[&String; 2]; 2])| {
            let first = if spelling == 4 { self.fused(p, q, &z.parts[part], false) } else { self.binary("mul", p, q) };
            if spelling >= 3 {
                return self.fused(r, s, &first, subtracts[part]);
            }
            let first = if spelling == 1 { self.binary("add", &first, &z.parts[part]) } else { first };
            let second = self.binary("mul", r, s);
            self.add_or_subtract(&first, &second, subtracts[part])
        };
        let parts = [(0, [[a, c], [b, d]]), (1, if flip { [[b, c], [a, d]] } else { [[a, d], [b, c]] })].map(part);
        let parts =
            if self.may_branch && spelling.is_multiple_of(2) { self.recovered(parts, [a, b, c, d]) } else { parts };
        Number { parts, bound: 2.0 * x.bound * y.bound + z.bound }
    }

    /// What clang puts after a product.
    fn recovered(&mut self, parts: [String; 2], factors: [&String; 4]) -> [String; 2] {
        let (ty, start) = (self.element, self.block.clone());
        let [second, slow, join] = [(); 3].map(|()| self.fresh());
        for (part, next) in parts.iter().zip([&second, &slow]) {
            let is_nan = self.value(&format!("fcmp uno {ty} {part}, 0.0"));
            self.line(&format!("br i1 {is_nan}, label {next}, label {join}"));
            self.label(next);
        }
        let pair = format!("{{ {ty}, {ty} }}");
        let name = format!("__mul{}c3", ty[..1].replace('f', "s"));
        let result = self.call(&pair, &name, &[], &factors.map(|factor| (ty, &**factor)));
        let recovered = [0, 1].map(|part| self.value(&format!("extractvalue {pair} {result}, {part}")));
        self.line(&format!("br label {join}"));
        self.label(&join);
        [0, 1].map(|i| {
            self.value(&format!("phi {ty} [{0}, {start}], [{0}, {second}], [{1}, {slow}]", parts[i], recovered[i]))
        })
    }
}
