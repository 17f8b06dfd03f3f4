//! A function under construction, with the value that each of its expressions has in each round.

use fastrand::Rng;

/// How many sets of inputs a function runs on.
pub const ROUNDS: usize = 6;
const RESULTS: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Scalar,
    Vector,
}

/// An integer or a vector of them.
#[derive(Clone)]
pub struct Value {
    pub name: String,
    pub bits: u32,
    /// Lane by lane, for one round after another.
    pub numbers: Vec<u128>,
}

pub struct Function {
    pub text: String,
    pub rng: Rng,
    pub kind: Kind,
    pub lanes: usize,
    /// Values that later expressions may use again.
    pub earlier: Vec<Value>,
    number: u64,
    names: usize,
    data: String,
    results: Vec<Value>,
}

pub fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

pub fn signed(number: u128, bits: u32) -> i128 {
    (number << (128 - bits)) as i128 >> (128 - bits)
}

impl Function {
    pub fn new(number: u64, seed: u64, kind: Kind) -> Function {
        let mut rng = Rng::with_seed(seed);
        let lanes = if kind == Kind::Scalar { 1 } else { [2, 2, 3, 4, 4, 8, 8, 16][rng.usize(..8)] };
        let text = format!("define void @f{number}(i64 %round) noinline {{\n");
        let (earlier, data, results) = Default::default();
        let mut function = Function { text, rng, kind, lanes, earlier, number, names: 0, data, results };
        for _ in 0..RESULTS {
            let bits = function.width();
            let result = function.expression(bits, 4);
            function.results.push(result);
        }
        for result in function.results.clone() {
            function.show(&result);
        }
        function.text = format!("{}  ret void\n}}\n{}", function.text, function.data);
        function
    }

    /// What the function shows, in order.
    pub fn expected(&self) -> impl Iterator<Item = u128> {
        let of_round = move |round: usize| {
            self.results.iter().flat_map(move |result| &result.numbers[round * self.lanes..][..self.lanes])
        };
        (0..ROUNDS).flat_map(of_round).copied()
    }

    pub fn ty(&self, bits: u32) -> String {
        if self.kind == Kind::Scalar { format!("i{bits}") } else { format!("<{} x i{bits}>", self.lanes) }
    }

    pub fn typed(&self, value: &Value) -> String {
        format!("{} {}", self.ty(value.bits), value.name)
    }

    pub fn width(&mut self) -> u32 {
        let widths: &[u32] = match self.kind {
            Kind::Scalar => &[8, 8, 16, 16, 32, 32, 32, 64, 64, 64, 3, 12, 24, 33, 48, 96, 128],
            Kind::Vector => &[8, 8, 16, 16, 32, 32, 64],
        };
        widths[self.rng.usize(..widths.len())]
    }

    /// A number at or next to a boundary, a run of bits, or any.
    pub fn awkward(&mut self, bits: u32) -> u128 {
        let (bit, other) = (1u128 << self.rng.u32(..bits), 1u128 << self.rng.u32(..bits));
        let number = match self.rng.u32(..9) {
            0 => 0,
            1 => 1 << (bits - 1),
            2 => bit,
            3 => bit.max(other).wrapping_mul(2).wrapping_sub(bit.min(other)),
            4 => mask([8, 12, 16, 24, 32][self.rng.usize(..5)]),
            5 => self.rng.u128(..40),
            6 => return bit - 1,
            _ => return self.rng.u128(..) & mask(bits),
        };
        let number = number.wrapping_add_signed([0, 0, 0, 1, -1][self.rng.usize(..5)]);
        (if self.rng.u32(..4) == 0 { !number } else { number }) & mask(bits)
    }

    pub fn constant(&self, bits: u32, number: u128) -> Value {
        let scalar = signed(number, bits);
        let name = if self.kind == Kind::Scalar { scalar.to_string() } else { format!("splat (i{bits} {scalar})") };
        Value { name, bits, numbers: vec![number & mask(bits); ROUNDS * self.lanes] }
    }

    pub fn fresh(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    pub fn line(&mut self, instruction: &str) -> String {
        let name = format!("%{}", self.fresh());
        self.text += &format!("  {name} = {instruction}\n");
        name
    }

    /// Emits an instruction whose every lane is what `meaning` gives for its position.
    pub fn emit(&mut self, bits: u32, instruction: &str, meaning: impl Fn(usize) -> u128) -> Value {
        let numbers = (0..ROUNDS * self.lanes).map(|index| meaning(index) & mask(bits)).collect();
        let value = Value { name: self.line(instruction), bits, numbers };
        self.earlier.push(value.clone());
        value
    }

    /// Loads a value that differs from round to round.
    pub fn input(&mut self, bits: u32) -> Value {
        let numbers: Vec<u128> = (0..ROUNDS * self.lanes).map(|_| self.awkward(bits)).collect();
        let rows = numbers.chunks(self.lanes).map(|lanes| {
            let lanes: Vec<String> = lanes.iter().map(|&number| format!("i{bits} {}", signed(number, bits))).collect();
            if self.kind == Kind::Scalar { lanes.concat() } else { format!("{} <{}>", self.ty(bits), lanes.join(", ")) }
        });
        let (rows, ty, table) = (rows.collect::<Vec<_>>().join(", "), self.ty(bits), self.fresh());
        self.data += &format!("@f{}.{table} = global [{ROUNDS} x {ty}] [{rows}]\n", self.number);
        let address = self.line(&format!("getelementptr {ty}, ptr @f{}.{table}, i64 %round", self.number));
        self.emit(bits, &format!("load {ty}, ptr {address}"), |index| numbers[index])
    }

    fn show(&mut self, value: &Value) {
        for lane in 0..self.lanes {
            let mut name = value.name.clone();
            if self.kind == Kind::Vector {
                name = self.line(&format!("extractelement {}, i32 {lane}", self.typed(value)));
            }
            if value.bits < 128 {
                name = self.line(&format!("zext i{} {name} to i128", value.bits));
            }
            self.text += &format!("  call void @show(i32 {}, i128 {name})\n", self.number);
        }
    }
}
