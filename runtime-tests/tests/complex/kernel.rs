//! Random loops: scalar ones as a front end leaves them, and vector ones as a vectoriser does.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::numbers::{Number, Writer};

/// `void kernel(T *out, T *a, T *b, T *scalars, long n, long stride, long m)`.
pub struct Kernel {
    pub text: String,
    pub declarations: BTreeSet<String>,
    /// For the driver: the bytes and mantissa bits of an element, whether it is `reassoc`, and the largest `n`.
    pub description: [u32; 4],
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Scalar,
    Nest,
    Fixed,
    Scalable,
    TailFolded,
}

struct Generator<'r> {
    writer: Writer<'r>,
    style: Style,
    /// The (least) number of complex numbers in a vector.
    lanes: u32,
}

impl Kernel {
    pub fn random(random: &mut Rng) -> Kernel {
        use Style::*;
        let style = [Scalar, Scalar, Scalar, Nest, Fixed, Fixed, Scalable, TailFolded][random.usize(..8)];
        let is_vector = !matches!(style, Scalar | Nest);
        let types =
            [("float", 4, 23), ("float", 4, 23), ("double", 8, 52), ("half", 2, 10), ("i16", 2, 0), ("i32", 4, 0)];
        let (element, bytes, mantissa) = types[random.usize(..if is_vector { 6 } else { 4 })];
        let is_fast = mantissa > 10 && random.u8(..3) == 0;
        let lanes = if style == Fixed { (8 / bytes).max(2) << random.u32(..2) } else { 16 / bytes };
        let features = match style {
            Scalable | TailFolded => ["+sve", "+sve2"][random.usize(..2)],
            _ => ["+complxnum", "+complxnum", "-complxnum"][random.usize(..3)],
        };
        let text = format!(
            "define void @kernel(ptr %out, ptr %a, ptr %b, ptr %scalars, i64 %n, i64 %stride, i64 %m) \
             vscale_range(1,16) \"target-features\"=\"+neon,+fullfp16,{features}\" {{\n"
        );
        let (flags, may_branch) = (if is_fast { "reassoc nsz contract" } else { "" }, !is_vector && random.u8(..4) > 0);
        let (declarations, block, ty) = Default::default();
        let writer = Writer { random, text, declarations, block, element, ty, flags, may_branch, names: 0 };
        let mut generator = Generator { writer, style, lanes };
        generator.writer.ty = generator.vector(1, element);
        generator.function();
        let Writer { text, declarations, .. } = generator.writer;
        let most = match style {
            Scalar | Nest | TailFolded => 70,
            Fixed => 160 / lanes,
            Scalable => 56 / lanes,
        };
        Kernel { text: text + "}\n", declarations, description: [bytes, mantissa, is_fast.into(), most] }
    }
}

impl Generator<'_> {
    fn is_scalar(&self) -> bool {
        matches!(self.style, Style::Scalar | Style::Nest)
    }

    /// The type with `factor` elements for each complex number of an iteration.
    fn vector(&self, factor: u32, element: &str) -> String {
        match self.style {
            Style::Scalar | Style::Nest => element.into(),
            Style::Fixed => format!("<{} x {element}>", factor * self.lanes),
            _ => format!("<vscale x {} x {element}>", factor * self.lanes),
        }
    }

    fn function(&mut self) {
        self.writer.label("%entry");
        let invariants =
            [0, 2].map(|index| Number { parts: [index, index + 1].map(|index| self.invariant(index)), bound: 2.0 });
        let (step, mask) = (self.step(), self.vector(1, "i1"));
        let end = if self.style == Style::TailFolded {
            "%n".into()
        } else if self.is_scalar() && self.writer.random.u8(..6) == 0 {
            self.writer.random.u8(1..20).to_string()
        } else {
            self.writer.value(&format!("mul i64 %n, {step}"))
        };
        let first_mask = (self.style == Style::TailFolded).then(|| self.lane_mask("0"));
        self.writer.line("%is.odd = trunc i64 %m to i1");
        self.writer.line("%limit = mul i64 %m, 5");
        self.writer.line("br label %loop");
        self.writer.label("%loop");
        self.writer.line("%i = phi i64 [0, %entry], [%i.next, %latch]");
        if let Some(first) = &first_mask {
            self.writer.line(&format!("%mask = phi {mask} [{first}, %entry], [%mask.next, %latch]"));
        }
        let carried = (self.style != Style::Nest && self.writer.random.bool())
            .then(|| self.phis("%carried", &invariants[1], ["%entry", "%latch"]));
        let phase_goes_here = self.writer.text.len();
        self.body(&invariants, carried.as_ref());
        if self.writer.text.contains("%phase") {
            self.writer
                .text
                .insert_str(phase_goes_here, "  %phase = phi i64 [%stride, %entry], [%phase.next, %latch]\n");
            let moved = self.writer.value("add i64 %phase, %m");
            self.writer.line(&format!("%phase.next = srem i64 {moved}, 29"));
        }
        self.writer.line("br label %latch");
        self.writer.label("%latch");
        self.writer.line(&format!("%i.next = add i64 %i, {step}"));
        let goes_on = if first_mask.is_some() {
            let next = self.lane_mask("%i.next");
            self.rename(&next, "%mask.next");
            self.writer.value(&format!("extractelement {mask} %mask.next, i64 0"))
        } else {
            let predicate = ["ne", "ult", "slt"][self.writer.random.usize(..3)];
            self.writer.value(&format!("icmp {predicate} i64 %i.next, {end}"))
        };
        self.writer.line(&format!("br i1 {goes_on}, label %loop, label %exit"));
        self.writer.label("%exit");
        if carried.is_some() {
            (0..2).for_each(|part| self.report(part));
        }
        self.writer.line("ret void");
        // A vectoriser leaves one block.
        if self.writer.text.matches("br i1").count() == 1 {
            self.writer.text = self.writer.text.replace("  br label %latch\nlatch:\n", "").replace("%latch", "%loop");
        }
    }

    fn body(&mut self, invariants: &[Number], carried: Option<&Number>) {
        let mut inputs = if self.style == Style::Nest {
            vec![self.inner_loop(invariants)]
        } else {
            vec![self.load("%a", "%i"), self.load("%b", "%i")]
        };
        if self.is_scalar() {
            self.writer.maybe_check_bounds("%i");
        }
        let target = self.address("%out", "%i");
        if self.writer.random.bool() {
            inputs.push(self.load_at(&target));
        }
        inputs.push(invariants[0].clone());
        if self.is_scalar() && self.writer.random.bool() {
            inputs.insert(self.writer.random.usize(..2), self.writer.unusual_input());
        }
        let is_recurrence = self.writer.flags.is_empty() && self.writer.random.u8(..3) == 0;
        inputs.extend(carried.filter(|_| is_recurrence).cloned());
        let has_versions = self.is_scalar() && self.writer.random.u8(..5) == 0;
        let result =
            if has_versions { self.writer.either("%is.odd", &inputs) } else { self.writer.expression(&inputs) };
        if self.is_scalar() && self.writer.flags.is_empty() && self.writer.random.u8(..6) == 0 {
            let (element, norm) = (self.writer.element, self.writer.norm(&result));
            let address = self.writer.value(&format!("getelementptr {element}, ptr %out, i64 %i"));
            self.writer.line(&format!("store {element} {norm}, ptr {address}"));
        } else if carried.is_none() || self.writer.random.bool() {
            self.store(&target, &result);
        }
        if self.writer.flags.is_empty() && self.writer.random.u8(..5) == 0 {
            inputs.insert(0, self.load("%a", "%i"));
            let (target, second) = (self.address("%b", "%i"), self.writer.expression(&inputs));
            self.store(&target, &second);
        }
        if let Some(carried) = carried {
            self.accumulate("%carried", carried, &result);
        }
    }

    fn inner_loop(&mut self, invariants: &[Number]) -> Number {
        let feeds_back = self.writer.flags.is_empty() && self.writer.random.u8(..3) == 0;
        let mut invariants = invariants.to_vec();
        if feeds_back {
            invariants[self.writer.random.usize(..2)] = self.load("%out", "%i");
        }
        self.writer.line("br label %inner");
        self.writer.label("%inner");
        self.writer.line("%k = phi i64 [0, %loop], [%k.next, %inner.latch]");
        let sum = self.phis("%sum", &invariants[1], ["%loop", "%inner.latch"]);
        let op = ["add", "sub"][self.writer.random.usize(..2)];
        let both = self.writer.value(&format!("{op} i64 %i, %k"));
        self.writer.maybe_check_bounds(&both);
        let tap = if self.writer.random.u8(..4) == 0 { self.writer.reals("%b", "%k") } else { self.load("%b", "%k") };
        let inputs = [self.load("%a", &both), tap, invariants[0].clone()];
        let addend = self.writer.expression(&inputs);
        self.accumulate("%sum", &sum, &addend);
        self.writer.line("br label %inner.latch");
        self.writer.label("%inner.latch");
        self.writer.line("%k.next = add i64 %k, 1");
        let is_done = self.writer.value("icmp eq i64 %k.next, %m");
        self.writer.line(&format!("br i1 {is_done}, label %after, label %inner"));
        self.writer.label("%after");
        Number { parts: [0, 1].map(|part| format!("%sum{part}.next")), bound: 20.0 * addend.bound + 2.0 }
    }

    fn phis(&mut self, name: &str, first: &Number, [from, latch]: [&str; 2]) -> Number {
        let parts = [0, 1].map(|part| format!("{name}{part}"));
        for (part, first) in parts.iter().zip(&first.parts) {
            self.writer.line(&format!("{part} = phi {} [{first}, {from}], [{part}.next, {latch}]", self.writer.ty));
        }
        Number { parts, bound: 2.0 }
    }

    fn accumulate(&mut self, name: &str, sum: &Number, addend: &Number) {
        let (op, mask, ty) =
            (["add", "add", "sub"][self.writer.random.usize(..3)], self.vector(1, "i1"), self.writer.ty.clone());
        for part in 0..2 {
            let mut next = self.writer.binary(op, &sum.parts[part], &addend.parts[part]);
            if self.style == Style::TailFolded {
                next = self.writer.value(&format!("select {mask} %mask, {ty} {next}, {ty} {}", sum.parts[part]));
            }
            self.rename(&next, &format!("{name}{part}.next"));
        }
    }

    /// Gives the value just defined the name that a phi expects.
    fn rename(&mut self, old: &str, new: &str) {
        self.writer.text = self.writer.text.replace(&format!("{old} = "), &format!("{new} = "));
    }

    /// Stores the final value of a carried part; of a vector, the sum of its lanes.
    fn report(&mut self, part: u32) {
        let (element, ty, mut value) = (self.writer.element, self.writer.ty.clone(), format!("%carried{part}.next"));
        if !self.writer.is_float() {
            value = self.writer.call(element, "llvm.vector.reduce.add", &[&ty], &[(&ty, &value)]);
        } else if !self.is_scalar() {
            value = self.writer.call(element, "llvm.vector.reduce.fadd", &[&ty], &[(element, "0.0"), (&ty, &value)]);
            self.writer.text =
                self.writer.text.replace(&format!("{value} = call"), &format!("{value} = call {}", self.writer.flags));
        }
        let address = self.writer.value(&format!("getelementptr {element}, ptr %scalars, i64 {}", 4 + part));
        self.writer.line(&format!("store {element} {value}, ptr {address}"));
    }

    fn step(&mut self) -> String {
        match self.style {
            Style::Scalar | Style::Nest => "1".into(),
            Style::Fixed => self.lanes.to_string(),
            _ => {
                let vscale = self.writer.call("i64", "llvm.vscale", &["i64"], &[]);
                self.writer.value(&format!("mul i64 {vscale}, {}", self.lanes))
            }
        }
    }

    fn lane_mask(&mut self, index: &str) -> String {
        let mask = self.vector(1, "i1");
        self.writer.call(&mask, "llvm.get.active.lane.mask", &[&mask, "i64"], &[("i64", index), ("i64", "%n")])
    }

    fn invariant(&mut self, index: u32) -> String {
        let (element, ty, indices) = (self.writer.element, self.writer.ty.clone(), self.vector(1, "i32"));
        let address = self.writer.value(&format!("getelementptr {element}, ptr %scalars, i64 {index}"));
        let scalar = self.writer.value(&format!("load {element}, ptr {address}"));
        if self.is_scalar() {
            return scalar;
        }
        let first = self.writer.value(&format!("insertelement {ty} poison, {element} {scalar}, i64 0"));
        self.writer.value(&format!("shufflevector {ty} {first}, {ty} poison, {indices} zeroinitializer"))
    }

    fn address(&mut self, array: &str, index: &str) -> String {
        let strides = ["1", "1", "1", "1", "1", "1", "-1", "2", "0", "%stride"];
        let is_reassociated_store = array == "%out" && !self.writer.flags.is_empty();
        let stride = if self.is_scalar() && !is_reassociated_store {
            strides[self.writer.random.usize(..strides.len())]
        } else {
            "1"
        };
        let scaled = self.writer.value(&format!("mul i64 {index}, {stride}"));
        let offset = self.writer.random.i32(-1..2);
        let moved = self.writer.value(&format!("add i64 {scaled}, {offset}"));
        self.writer.value(&format!("getelementptr [2 x {}], ptr {array}, i64 {moved}", self.writer.element))
    }

    fn load(&mut self, array: &str, index: &str) -> Number {
        let address = self.address(array, index);
        self.load_at(&address)
    }

    fn load_at(&mut self, address: &str) -> Number {
        let (ty, whole) = (self.writer.ty.clone(), self.vector(2, self.writer.element));
        let loaded = match self.style {
            Style::Scalar | Style::Nest => return self.writer.load_parts(address),
            Style::TailFolded => {
                let (mask_type, mask) = self.pair_mask();
                self.writer.call(
                    &whole,
                    "llvm.masked.load",
                    &[&whole, "ptr"],
                    &[("ptr", address), (&mask_type, &mask), (&whole, "poison")],
                )
            }
            _ => self.writer.value(&format!("load {whole}, ptr {address}, align 2")),
        };
        let parts = if self.style == Style::Fixed {
            [0, 1].map(|part| {
                self.shuffle(&whole, [&loaded, "poison"], (0..self.lanes).map(|lane| 2 * lane + part).collect())
            })
        } else {
            let pair = format!("{{ {ty}, {ty} }}");
            let both = self.writer.call(&pair, "llvm.vector.deinterleave2", &[&whole], &[(&whole, &loaded)]);
            [0, 1].map(|part| self.writer.value(&format!("extractvalue {pair} {both}, {part}")))
        };
        Number { parts, bound: 2.0 }
    }

    fn store(&mut self, address: &str, Number { parts: [re, im], .. }: &Number) {
        let (ty, whole, lanes) = (self.writer.ty.clone(), self.vector(2, self.writer.element), self.lanes);
        let value = match self.style {
            Style::Scalar | Style::Nest => {
                for (part, value) in
                    [re, im].into_iter().enumerate().take(if self.writer.random.u8(..10) == 0 { 1 } else { 2 })
                {
                    let address = self.writer.part_address(address, part);
                    self.writer.line(&format!("store {ty} {value}, ptr {address}"));
                }
                return;
            }
            Style::Fixed => {
                self.shuffle(&ty, [re, im], (0..2 * lanes).map(|lane| lane % 2 * lanes + lane / 2).collect())
            }
            _ => self.writer.call(&whole, "llvm.vector.interleave2", &[&whole], &[(&ty, re), (&ty, im)]),
        };
        if self.style == Style::TailFolded {
            let (mask_type, mask) = self.pair_mask();
            self.writer.call(
                "void",
                "llvm.masked.store",
                &[&whole, "ptr"],
                &[(&whole, &value), ("ptr", address), (&mask_type, &mask)],
            );
        } else {
            self.writer.line(&format!("store {whole} {value}, ptr {address}, align 2"));
        }
    }

    fn pair_mask(&mut self) -> (String, String) {
        let (half, whole) = (self.vector(1, "i1"), self.vector(2, "i1"));
        let mask =
            self.writer.call(&whole, "llvm.vector.interleave2", &[&whole], &[(&half, "%mask"), (&half, "%mask")]);
        (whole, mask)
    }

    fn shuffle(&mut self, ty: &str, [x, y]: [&str; 2], mask: Vec<u32>) -> String {
        let lanes: Vec<String> = mask.iter().map(|lane| format!("i32 {lane}")).collect();
        self.writer.value(&format!("shufflevector {ty} {x}, {ty} {y}, <{} x i32> <{}>", mask.len(), lanes.join(", ")))
    }
}
