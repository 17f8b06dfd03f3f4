//! The default pipeline enlarges a function by at most a constant factor, on shapes where it could be quadratic.

mod support;

use std::fmt::{Result, Write};

use mcc_opt::{Optimizer, Pipeline};

/// Checks that the optimized text of `generate`'s function is at most `factor` times as long as its input.
fn assert_growth_is_bounded(generate: fn(&mut String) -> Result, factor: usize) {
    let mut text = String::from("declare i32 @next()\n");
    generate(&mut text).unwrap();
    let module = mcc_reader::read_module(text.as_bytes()).unwrap();
    let mut function = support::bodies(&module).remove(0);
    support::optimize(&mut Optimizer::new(&module), &module, &mut function, &Pipeline::CodeGeneration).unwrap();
    let length = support::print(&module, &function).len();
    assert!(length <= factor * text.len(), "{} bytes of IR became {length}", text.len());
}

/// Each scope may return early through the cleanups of all enclosing scopes, which jump threading can copy.
fn generate_nested_cleanups(text: &mut String) -> Result {
    const DEPTH: usize = 300;
    writeln!(text, "define void @nested() {{\n%reason = alloca i32\nbr label %enter1")?;
    for level in 1..=DEPTH {
        let (inner, outer) = (level + 1, level - 1);
        writeln!(
            text,
            "enter{level}:
               %status{level} = call i32 @next()
               switch i32 %status{level}, label %enter{inner} [i32 0, label %return{level}]
             return{level}:
               store i32 1, ptr %reason
               br label %leave{level}
             leave{level}:
               call i32 @next()
               %reason{level} = load i32, ptr %reason
               switch i32 %reason{level}, label %leave{outer} [i32 0, label %resume{level}]
             resume{level}:
               call i32 @next()
               store i32 0, ptr %reason
               br label %leave{outer}"
        )?;
    }
    writeln!(text, "enter{}:\nstore i32 0, ptr %reason\nbr label %leave{DEPTH}\nleave0:\nret void\n}}", DEPTH + 1)
}

/// Every variable is live in every state, so full SSA form has a parameter for each pair of the two.
fn generate_state_machine(text: &mut String) -> Result {
    const STATE_COUNT: usize = 1500;
    const VARIABLE_COUNT: usize = 300;
    let mut random = fastrand::Rng::with_seed(1);
    writeln!(text, "define i32 @machine() {{")?;
    (0..VARIABLE_COUNT).try_for_each(|index| writeln!(text, "%variable{index} = alloca i32"))?;
    writeln!(text, "br label %state0")?;
    for state in 0..STATE_COUNT {
        let [source, destination] = [(); 2].map(|()| random.usize(..VARIABLE_COUNT));
        writeln!(
            text,
            "state{state}:
               %old{state} = load i32, ptr %variable{source}
               %input{state} = call i32 @next()
               %new{state} = add i32 %old{state}, %input{state}
               store i32 %new{state}, ptr %variable{destination}
               switch i32 %new{state}, label %state{} [i32 0, label %state{}]",
            state + 1,
            random.usize(..STATE_COUNT)
        )?;
    }
    writeln!(text, "state{STATE_COUNT}:\nret i32 0\n}}")
}

#[test]
fn jump_threading_has_one_budget_for_all_rounds() {
    assert_growth_is_bounded(generate_nested_cleanups, 3);
}

#[test]
fn ssa_construction_has_one_budget_for_all_rounds() {
    assert_growth_is_bounded(generate_state_machine, 8);
}
