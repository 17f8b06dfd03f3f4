//! The operations, each with its meaning. Operands are chosen so that no result is poison.

use crate::expression::{Function, Kind, Value, mask, signed};

impl Function {
    fn one_of(&mut self, words: &'static str) -> &'static str {
        let count = words.split(' ').count();
        words.split(' ').nth(self.rng.usize(..count)).unwrap()
    }

    pub fn expression(&mut self, bits: u32, depth: u32) -> Value {
        let shared: Vec<Value> = self.earlier.iter().filter(|value| value.bits == bits).cloned().collect();
        if !shared.is_empty() && self.rng.u32(..if depth == 0 { 2 } else { 9 }) == 0 {
            return shared[self.rng.usize(..shared.len())].clone();
        }
        if bits == 1 {
            return self.condition(depth);
        }
        let Some(depth) = depth.checked_sub(1) else { return self.input(bits) };
        match self.rng.u32(..20) {
            0..=5 => {
                let (op, x, y) = (
                    self.one_of("add add sub mul and and or or xor"),
                    self.expression(bits, depth),
                    self.operand(bits, depth),
                );
                if self.rng.u32(..5) == 0 { self.binary(op, &y, &x) } else { self.binary(op, &x, &y) }
            }
            6..=9 => self.shift(bits, depth),
            10..=13 => self.conversion(bits, depth),
            14 | 15 => self.choice(bits, depth),
            16 => self.division(bits, depth),
            17 if self.kind == Kind::Vector => self.shuffle(bits, depth),
            _ => self.intrinsic(bits, depth),
        }
    }

    fn operand(&mut self, bits: u32, depth: u32) -> Value {
        let number = self.awkward(bits);
        if self.rng.u32(..5) < 2 { self.constant(bits, number) } else { self.expression(bits, depth) }
    }

    fn binary(&mut self, op: &str, x: &Value, y: &Value) -> Value {
        let bits = x.bits;
        self.emit(bits, &format!("{op} {}, {}", self.typed(x), y.name), |index| {
            let (a, b) = (x.numbers[index], y.numbers[index]);
            match op {
                "add" => a.wrapping_add(b),
                "sub" => a.wrapping_sub(b),
                "mul" => a.wrapping_mul(b),
                "and" => a & b,
                "or" => a | b,
                "xor" => a ^ b,
                "shl" => a << b,
                "lshr" => a >> b,
                "ashr" => (signed(a, bits) >> b) as u128,
                "udiv" => a / b,
                "urem" => a % b,
                "sdiv" => (signed(a, bits) / signed(b, bits)) as u128,
                _ => (signed(a, bits) % signed(b, bits)) as u128,
            }
        })
    }

    fn shift(&mut self, bits: u32, depth: u32) -> Value {
        let (op, x) = (self.one_of("shl lshr ashr"), self.expression(bits, depth));
        let amount = if self.rng.u32(..5) == 0 {
            let any = self.expression(bits, depth);
            self.binary("and", &any, &self.constant(bits, (1 << bits.ilog2()) - 1))
        } else {
            let amount = [self.rng.u32(..bits), self.rng.u32(..bits.min(5)), bits - 1, bits / 2][self.rng.usize(..4)];
            self.constant(bits, amount.into())
        };
        self.binary(op, &x, &amount)
    }

    fn division(&mut self, bits: u32, depth: u32) -> Value {
        let (op, x, number) = (self.one_of("udiv urem sdiv srem"), self.expression(bits, depth), self.awkward(bits));
        self.binary(op, &x, &self.constant(bits, if number == 0 || number == mask(bits) { 3 } else { number }))
    }

    fn conversion(&mut self, bits: u32, depth: u32) -> Value {
        let from = if self.rng.u32(..8) == 0 { 1 } else { self.width() };
        let x = self.expression(from, depth);
        if from == bits {
            return x;
        }
        let op = if from > bits { "trunc" } else { self.one_of("zext sext") };
        self.emit(bits, &format!("{op} {} to {}", self.typed(&x), self.ty(bits)), |index| {
            if op == "sext" { signed(x.numbers[index], from) as u128 } else { x.numbers[index] }
        })
    }

    fn condition(&mut self, depth: u32) -> Value {
        let bits = self.width();
        match (self.rng.u32(..8), depth.checked_sub(1)) {
            (0 | 1, Some(depth)) => {
                let (op, x, y) = (self.one_of("and or xor"), self.expression(1, depth), self.operand(1, depth));
                self.binary(op, &x, &y)
            }
            (2, Some(depth)) => {
                let x = self.expression(bits, depth);
                self.emit(1, &format!("trunc {} to {}", self.typed(&x), self.ty(1)), |index| x.numbers[index])
            }
            (_, depth) => {
                let depth = depth.unwrap_or(0);
                let (op, x) =
                    (self.one_of("eq ne eq ne ult ule ugt uge slt sle sgt sge"), self.expression(bits, depth));
                let y = match self.rng.u32(..4) {
                    0 => self.constant(bits, 0),
                    1 => self.constant(bits, x.numbers[0].wrapping_add_signed(self.rng.clone().i128(-1..=1))),
                    _ => self.operand(bits, depth),
                };
                self.emit(1, &format!("icmp {op} {}, {}", self.typed(&x), y.name), |index| {
                    let (a, b) = (x.numbers[index], y.numbers[index]);
                    let order = if op.starts_with('s') { signed(a, bits).cmp(&signed(b, bits)) } else { a.cmp(&b) };
                    let holds = match &op[op.len() - 2..] {
                        "eq" => order.is_eq(),
                        "ne" => order.is_ne(),
                        "lt" => order.is_lt(),
                        "le" => order.is_le(),
                        "gt" => order.is_gt(),
                        _ => order.is_ge(),
                    };
                    holds.into()
                })
            }
        }
    }

    /// A `select`, or the same as branches and a PHI.
    fn choice(&mut self, bits: u32, depth: u32) -> Value {
        let (condition, yes, no) = (self.expression(1, depth), self.operand(bits, depth), self.operand(bits, depth));
        let mut instruction = format!("select {}, {}, {}", self.typed(&condition), self.typed(&yes), self.typed(&no));
        if self.kind == Kind::Scalar && self.rng.bool() {
            let name = self.fresh();
            self.text += &format!("  br i1 {}, label %{name}.yes, label %{name}.no\n", condition.name);
            self.text += &format!("{name}.yes:\n  fence syncscope(\"singlethread\") seq_cst\n  br label %{name}.end\n");
            self.text += &format!("{name}.no:\n  br label %{name}.end\n{name}.end:\n");
            instruction = format!("phi i{bits} [ {}, %{name}.yes ], [ {}, %{name}.no ]", yes.name, no.name);
        }
        self.emit(bits, &instruction, |index| {
            if condition.numbers[index] == 1 { yes.numbers[index] } else { no.numbers[index] }
        })
    }

    fn intrinsic(&mut self, bits: u32, depth: u32) -> Value {
        let name =
            self.one_of("smin smax umin umax uadd.sat usub.sat sadd.sat ssub.sat abs ctlz cttz ctpop bitreverse fshl");
        let (x, y, amount) = (self.expression(bits, depth), self.operand(bits, depth), self.rng.u32(..bits));
        let y = if name == "fshl" && self.rng.bool() { x.clone() } else { y };
        let rest = match name {
            "abs" | "ctlz" | "cttz" => ", i1 false".to_owned(),
            "ctpop" | "bitreverse" => String::new(),
            "fshl" => format!(", {}, {}", self.typed(&y), self.typed(&self.constant(bits, amount.into()))),
            _ => format!(", {}", self.typed(&y)),
        };
        let suffix = if self.kind == Kind::Scalar { format!("i{bits}") } else { format!("v{}i{bits}", self.lanes) };
        self.emit(bits, &format!("call {} @llvm.{name}.{suffix}({}{rest})", self.ty(bits), self.typed(&x)), |index| {
            let (a, b) = (x.numbers[index], y.numbers[index]);
            let (p, q, greatest) = (signed(a, bits), signed(b, bits), (mask(bits) >> 1) as i128);
            match name {
                "smin" => p.min(q) as u128,
                "smax" => p.max(q) as u128,
                "umin" => a.min(b),
                "umax" => a.max(b),
                "uadd.sat" => a.saturating_add(b).min(mask(bits)),
                "usub.sat" => a.saturating_sub(b),
                "sadd.sat" => p.saturating_add(q).clamp(!greatest, greatest) as u128,
                "ssub.sat" => p.saturating_sub(q).clamp(!greatest, greatest) as u128,
                "abs" => p.unsigned_abs(),
                "ctlz" => (a.leading_zeros() - (128 - bits)).into(),
                "cttz" => a.trailing_zeros().min(bits).into(),
                "ctpop" => a.count_ones().into(),
                "bitreverse" => a.reverse_bits() >> (128 - bits),
                _ => a << amount | b >> 1 >> (bits - 1 - amount),
            }
        })
    }

    /// A mask that an instruction has, at times with one lane changed.
    fn shuffle(&mut self, bits: u32, depth: u32) -> Value {
        let (x, y, lanes) = (self.expression(bits, depth), self.expression(bits, depth), self.lanes);
        let (family, side, any) = (self.rng.u32(..7), self.rng.usize(..2), self.rng.usize(..2 * lanes));
        let index = |lane: usize| match family {
            0 => lane / 2 + lane % 2 * lanes + side * (lanes / 2),
            1 => 2 * lane + side,
            2 => lane / 2 * 2 + lane % 2 * lanes + side,
            3 => lane ^ any,
            4 => lane + any,
            5 => lane + (any >> (lane % 4) & 1) * lanes,
            _ => any,
        };
        let mut picks: Vec<usize> = (0..lanes).map(|lane| index(lane) % (2 * lanes)).collect();
        if self.rng.u32(..4) == 0 {
            picks[self.rng.usize(..lanes)] = any;
        }
        let listed: Vec<String> = picks.iter().map(|pick| format!("i32 {pick}")).collect();
        let instruction =
            format!("shufflevector {}, {}, {} <{}>", self.typed(&x), self.typed(&y), self.ty(32), listed.join(", "));
        self.emit(bits, &instruction, |index| {
            let pick = picks[index % lanes];
            [&x, &y][pick / lanes].numbers[index - index % lanes + pick % lanes]
        })
    }
}
