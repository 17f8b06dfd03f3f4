//! Random functions go through random pass orders. The result must verify, and behave as before. Random 4-bit
//! expressions are simplified, and compared on every input.
//!
//! `MCC_SEEDS=100..200000 cargo test -p mcc-opt --test random` runs a longer campaign.

mod expressions;
mod generator;
mod interpreter;
#[path = "../support/mod.rs"]
mod support;

use expressions::INPUT_COUNT;
use interpreter::Cell;
use mcc_ir::{Function, Module};
use mcc_opt::{Optimizer, Pass, Pipeline};

const RUNS: usize = 3;

/// How many runs had defined behaviour, and so were compared.
fn check(seed: u64) -> Result<usize, String> {
    let (text, mut random) = (generator::module(seed), fastrand::Rng::with_seed(!seed));
    let passes = (0..random.u8(1..8)).map(|_| Pass::NAMES[random.usize(..Pass::NAMES.len())].1).collect();
    let pipeline = if seed.is_multiple_of(3) { Pipeline::CodeGeneration } else { Pipeline::Passes(passes) };
    let module = mcc_reader::read_module(text.as_bytes()).unwrap();
    let before = support::bodies(&module).remove(0);
    let mut optimizer = Optimizer::new(&module);
    // The first run leaves scratch state behind, as an earlier function of a module does.
    support::optimize(&mut optimizer, &module, &mut before.clone(), &Pipeline::CodeGeneration)
        .map_err(|fault| format!("{text}\n{fault}"))?;
    let mut after = before.clone();
    support::optimize(&mut optimizer, &module, &mut after, &pipeline)
        .map_err(|fault| format!("{text}\n{pipeline:?}: {fault}"))?;
    let inputs = (0..RUNS).map(|_| [(); 2].map(|()| (random.i64(..) >> random.u32(..64)) as u64));
    compare_behavior(&module, &before, &after, inputs).map_err(|fault| format!("{text}\n{pipeline:?}: {fault}"))
}

/// Checks that `after` refines `before` on `inputs`, and returns the number of those with defined behavior.
fn compare_behavior(
    module: &Module<'_>,
    before: &Function,
    after: &Function,
    inputs: impl Iterator<Item = [u64; 2]>,
) -> Result<usize, String> {
    let mut compared_count = 0;
    for arguments in inputs {
        let Ok(expected) = interpreter::run(module, before, arguments, Cell::Any) else { continue };
        let fault = match interpreter::run(module, after, arguments, Cell::Known(0)) {
            Err(fault) => Some(fault.to_owned()),
            Ok(actual) if actual.len() != expected.len() => Some("the number of calls differs".to_owned()),
            Ok(actual) => {
                let mut pairs = expected.iter().zip(&actual).enumerate();
                pairs.find(|(_, pair)| !pair.0.is_refined_by(*pair.1)).map(|mismatch| format!("{mismatch:?}"))
            }
        };
        if let Some(fault) = fault {
            return Err(format!("on {arguments:?}: {fault}\n{}", support::print(module, after)));
        }
        compared_count += 1;
    }
    Ok(compared_count)
}

/// Simplifies a random expression, and returns the number of inputs that were compared: all with defined behavior.
fn check_expression(seed: u64) -> Result<usize, String> {
    use Pass::*;
    let text = expressions::generate_module(seed);
    let module = mcc_reader::read_module(text.as_bytes()).unwrap();
    let before = support::bodies(&module).remove(0);
    let mut after = before.clone();
    let passes = [InstCombine, CorrelatedPropagation, Gvn, SimplifyCfg, InstCombine, CorrelatedPropagation];
    let pipeline = Pipeline::Passes(passes[seed as usize % 2..].to_vec());
    let inputs = (0..INPUT_COUNT * INPUT_COUNT).map(|index| [index / INPUT_COUNT, index % INPUT_COUNT]);
    support::optimize(&mut Optimizer::new(&module), &module, &mut after, &pipeline)
        .and_then(|()| compare_behavior(&module, &before, &after, inputs))
        .map_err(|fault| format!("{text}\n{fault}"))
}

/// Runs `check` on the seeds of `MCC_SEEDS`, or else on `default_seeds`. Returns the mean of its results.
fn check_seeds(default_seeds: &str, check: fn(u64) -> Result<usize, String>) -> f64 {
    let seeds = std::env::var("MCC_SEEDS").unwrap_or_else(|_| default_seeds.to_owned());
    let (first, end) = seeds.split_once("..").expect("MCC_SEEDS is a range");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let total: usize =
        seeds.clone().map(|seed| check(seed).unwrap_or_else(|fault| panic!("{fault}\nseed {seed}"))).sum();
    total as f64 / seeds.count() as f64
}

#[test]
fn passes_keep_random_functions_valid_and_their_behaviour() {
    let defined_runs = check_seeds("0..600", check);
    assert!(2.0 * defined_runs > RUNS as f64, "only {defined_runs} of {RUNS} runs were defined");
}

#[test]
fn simplified_expressions_agree_on_every_input() {
    let defined_inputs = check_seeds("0..3000", check_expression);
    assert!(2.0 * defined_inputs > INPUT_COUNT.pow(2) as f64, "only {defined_inputs} inputs were defined");
}
