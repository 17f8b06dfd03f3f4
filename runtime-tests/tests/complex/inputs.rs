//! What scalar loops have besides arithmetic on arrays of complex numbers.

use crate::numbers::{Number, Writer};

impl Writer<'_> {
    /// An input of another kind, in a loop that has the index `%i` and the phase `%phase`.
    pub fn unusual_input(&mut self) -> Number {
        match self.random.u8(..4) {
            0 => self.index_as_number(),
            1 => self.reals("%b", "%i"),
            _ => self.table_entry(),
        }
    }

    /// Sometimes returns, with a mark in memory, unless an index is within the bound `%limit`.
    pub fn maybe_check_bounds(&mut self, index: &str) {
        if self.random.u8(..5) != 0 {
            return;
        }
        let [stay, leave] = [(); 2].map(|()| self.fresh());
        let stride = ["1", "1", "-1", "3", "%stride"][self.random.usize(..5)];
        let scaled = self.value(&format!("mul i64 {index}, {stride}"));
        let start = [0, 0, 30, -3][self.random.usize(..4)];
        let index = self.value(&format!("add i64 {scaled}, {start}"));
        let predicate = ["ult", "ult", "slt", "ne", "ule", "sgt"][self.random.usize(..6)];
        let holds = self.value(&format!("icmp {predicate} i64 {index}, %limit"));
        self.line(&format!("br i1 {holds}, label {stay}, label {leave}"));
        self.label(&leave);
        let mark = self.value(&format!("trunc i64 {index} to i8"));
        self.line(&format!("store i8 {mark}, ptr %scalars"));
        self.line("ret void");
        self.label(&stay);
    }

    /// An element of an array of real numbers, as both parts.
    pub fn reals(&mut self, array: &str, index: &str) -> Number {
        let address = self.value(&format!("getelementptr {}, ptr {array}, i64 {index}", self.element));
        let real = self.value(&format!("load {}, ptr {address}", self.element));
        Number { parts: [real.clone(), real], bound: 2.0 }
    }

    /// The number at an address.
    pub fn load_parts(&mut self, address: &str) -> Number {
        let addresses = [0, 1].map(|part| self.part_address(address, part));
        let parts = addresses.map(|address| self.value(&format!("load {}, ptr {address}", self.element)));
        Number { parts, bound: 2.0 }
    }

    pub fn part_address(&mut self, address: &str, part: usize) -> String {
        self.value(&format!("getelementptr {}, ptr {address}, i64 {part}", self.element))
    }

    fn index_as_number(&mut self) -> Number {
        let part = |_| {
            let op = ["add", "sub", "mul", "and"][self.random.usize(..4)];
            let constant = self.random.i32(-2..3);
            let (mut ty, mut index) = ("i64", self.value(&format!("{op} i64 {constant}, %i")));
            if self.random.bool() {
                (ty, index) = ("i32", self.value(&format!("trunc i64 {index} to i32")));
            }
            self.value(&format!("sitofp {ty} {index} to {}", self.element))
        };
        Number { parts: [0, 1].map(part), bound: 140.0 }
    }

    fn table_entry(&mut self) -> Number {
        let pair = format!("[2 x {}]", self.element);
        let source = match self.random.u8(..3) {
            0 => "%phase".into(),
            1 => self.value("mul i64 %i, %m"),
            // The lowest byte of a number, which is the same in every NaN that arises.
            _ => {
                let address = self.value(&format!("getelementptr {pair}, ptr %b, i64 %i"));
                let byte = self.value(&format!("load i8, ptr {address}"));
                self.value(&format!("zext i8 {byte} to i64"))
            }
        };
        let index = self.value(&format!("and i64 {source}, 31"));
        let address = self.value(&format!("getelementptr {pair}, ptr %a, i64 {index}"));
        self.load_parts(&address)
    }
}
