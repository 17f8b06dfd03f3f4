// A Rust program with the standard library: floats, i128, atomics, iterators, formatting, trait objects and unwinding.
// rustc: -Copt-level=0
// rustc: -Copt-level=3 -g
// run:
// expect: floats 3.141593 1.4142135 -2.5e-7 255 NaN 3.0
// expect: i128 265252859812191058636308480000000 90317 -9223372036854775809 None 0x80000000000000000000000000000001
// expect: atomics 5050 Err(5050) 100 true -3
// expect: iterators 168 76127 [("the", 3), ("and", 2), ("cat", 1)] ESARTS-SSORG
// expect: formatting [  -42] [0b00000101] [**mid**] Square { side: 1.5 }
// expect: trait objects circle 12.566, square 2.250
// expect: unwinding index out of bounds: the len is 3 but the index is 7 [0, 1, 2, 3]

#![no_main]

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, AtomicI16, AtomicU8, AtomicU64, Ordering};

fn print_floats() {
    let steps = black_box(1000);
    let midpoints = (0..steps).map(|index| (f64::from(index) + 0.5) / f64::from(steps));
    let pi = midpoints.map(|x| 4.0 / x.mul_add(x, 1.0)).sum::<f64>() / f64::from(steps);
    let (root, saturated) = (black_box(2f32).sqrt(), black_box(1e9f32) as u8);
    let (nan, rounded) = (black_box(-1f64).sqrt(), black_box(2.5f64).round());
    println!("floats {pi:.6} {root} {:e} {saturated} {nan} {rounded:?}", black_box(-2.5e-7));
}

fn print_wide_integers() {
    let factorial: u128 = (1..=black_box(30)).product();
    let remainder = factorial % black_box(1_000_003);
    let shifted = (black_box(i128::MIN) / black_box(1 << 54) - 1024) >> 10;
    let overflow = factorial.checked_mul(factorial);
    println!("i128 {factorial} {remainder} {shifted} {overflow:?} {:#x}", black_box(3u128).rotate_right(1));
}

fn print_atomics() {
    static SUM: AtomicU64 = AtomicU64::new(0);
    let (maximum, flag, minimum) = (AtomicU8::new(0), AtomicBool::new(false), AtomicI16::new(5));
    for value in 1..=100 {
        SUM.fetch_add(value, Ordering::AcqRel);
        black_box(&maximum).fetch_max(value as u8, Ordering::Relaxed);
    }
    black_box(&flag).fetch_xor(true, Ordering::Release);
    black_box(&minimum).fetch_min(-3, Ordering::SeqCst);
    let exchanged = SUM.compare_exchange(0, 1, Ordering::SeqCst, Ordering::Acquire);
    println!("atomics {SUM:?} {exchanged:?} {maximum:?} {flag:?} {minimum:?}");
}

fn print_iterators() {
    let is_prime = |n: &u32| (2..).take_while(|divisor| divisor * divisor <= *n).all(|divisor| n % divisor != 0);
    let primes: Vec<u32> = (2..black_box(1000)).filter(is_prime).collect();
    let mut counts = BTreeMap::new();
    for word in black_box("the cat and the dog and the fox").split_whitespace() {
        *counts.entry(word).or_insert(0) += 1;
    }
    let mut ranking: Vec<_> = counts.into_iter().collect();
    ranking.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let reversed = black_box("groß-strase").chars().rev().collect::<String>().to_uppercase();
    println!("iterators {} {} {:?} {reversed}", primes.len(), primes.iter().sum::<u32>(), &ranking[..3]);
}

trait Shape {
    fn describe(&self) -> String;
}

struct Circle(f64);

#[derive(Debug)]
struct Square {
    side: f32,
}

impl Shape for Circle {
    fn describe(&self) -> String {
        format!("circle {:.3}", std::f64::consts::PI * self.0.powi(2))
    }
}

impl Shape for Square {
    fn describe(&self) -> String {
        format!("square {:.3}", self.side * self.side)
    }
}

/// Appends its number to a log when it is dropped.
struct DropLogger<'a>(usize, &'a RefCell<Vec<usize>>);

impl Drop for DropLogger<'_> {
    fn drop(&mut self) {
        self.1.borrow_mut().push(self.0);
    }
}

fn recurse_and_panic(depth: usize, log: &RefCell<Vec<usize>>) -> u8 {
    let _logger = DropLogger(depth, log);
    if depth == 0 { [1, 2, 3][black_box(7)] } else { recurse_and_panic(black_box(depth - 1), log) + 1 }
}

fn print_unwinding() {
    panic::set_hook(Box::new(|_| {}));
    let log = RefCell::new(Vec::new());
    let payload = panic::catch_unwind(AssertUnwindSafe(|| recurse_and_panic(3, &log))).unwrap_err();
    println!("unwinding {} {:?}", payload.downcast_ref::<String>().unwrap(), log.borrow());
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    print_floats();
    print_wide_integers();
    print_atomics();
    print_iterators();
    println!("formatting [{:5}] [{:#010b}] [{:*^7}] {:?}", black_box(-42), black_box(5), "mid", Square { side: 1.5 });
    let shapes: Vec<Box<dyn Shape>> = black_box(vec![Box::new(Circle(2.0)), Box::new(Square { side: 1.5 })]);
    println!("trait objects {}", shapes.iter().map(|shape| shape.describe()).collect::<Vec<_>>().join(", "));
    print_unwinding();
    0
}
