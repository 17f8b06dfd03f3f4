//! Which terms of a round share registers, and which of those are tested for NaN.

use mcc_ir::{Function, Type};
use smallvec::SmallVec;

use super::round::{Round, Run, lasting_sums, shown_by};
use crate::complex::{Graph, Lanes, Missed, Pack, Term};

/// The packs of a round.
pub struct Plan {
    pub runs: Vec<(Run, SmallVec<Pack, 2>)>,
    pub carried: Vec<Pack>,
    /// What is tested for NaN besides the stores.
    pub tested: Vec<Pack>,
    pub tests_stores: bool,
    /// Whether one test after the loop will do.
    pub tests_at_end: bool,
}

pub fn plan(graph: &mut Graph, function: &Function, mut round: Round, is_nest: bool) -> Result<Plan, Missed> {
    let has_guards = !round.guards.is_empty() || !round.inner_guards.is_empty();
    if !has_guards && !is_nest && graph.has_product_recurrence() {
        return Err(Missed::Recurrence);
    }
    let (runs, sums) = (round.runs(&graph.terms), if has_guards { lasting_sums(&graph.terms) } else { Vec::new() });
    let in_sums = shown_by(&graph.terms, sums.iter().copied());
    if !round.inner_guards.is_empty() {
        // There is no test within the inner loop, so a NaN there must last until its end.
        round.inner_guards.iter().all(|guard| in_sums.contains(&guard.id)).then_some(()).ok_or(Missed::Irregular)?;
        round.guards.extend(&sums);
    }
    let in_stores = shown_by(&graph.terms, runs.iter().flat_map(|run| run.lanes.iter().copied()));
    let tests_stores = round.guards.iter().any(|guard| in_stores.contains(&guard.id));
    round.guards.retain(|guard| !in_stores.contains(&guard.id));
    let tests_at_end = !is_nest && runs.is_empty() && round.guards.iter().all(|guard| in_sums.contains(&guard.id));
    if !is_nest && round.guards.iter().any(|guard| in_sums.contains(&guard.id)) {
        round.guards.retain(|guard| !in_sums.contains(&guard.id));
        round.guards.extend(sums);
    }

    let mut vectors = graph.pair_carried(function);
    let has_paired_sums = vectors.iter().any(|slots| slots[0].lane != slots[1].lane);
    let mut unpaired = graph.terms.carried.clone();
    unpaired.retain(|slot| vectors.iter().flatten().all(|paired| paired.current != slot.current));
    unpaired.sort_by_key(|slot| slot.lane.value);
    vectors.extend(unpaired.chunk_by(|x, y| x.lane.value == y.lane.value).map(Into::into));
    let carried =
        vectors.iter().flat_map(|slots| graph.plan_vector(&slots.iter().map(|slot| slot.current).collect::<Lanes>()));
    let carried = carried.collect();
    graph.planner().close_carried();
    if is_nest {
        graph.end_carried();
    }
    let runs =
        runs.into_iter().map(|run| (graph.plan_vector(&run.lanes), run)).map(|(packs, run)| (run, packs)).collect();
    let tested = plan_tested(graph, &round.guards);
    graph.planner().close_carried();
    // A filter with real taps mixes no parts, but each of its iterations has a pair of sums.
    if has_guards || graph.pairs.mixes_parts() || is_nest && has_paired_sums {
        Ok(Plan { runs, carried, tested, tests_stores, tests_at_end })
    } else {
        Err(Missed::NoPairs)
    }
}

/// Packs that hold all these terms: pairs that exist already if they can, else new ones.
fn plan_tested(graph: &mut Graph, terms: &[Term]) -> Vec<Pack> {
    let (mut packs, mut rest) = (Vec::new(), Vec::new());
    for &term in terms {
        match graph.pairs.placement(term).map(|view| SmallVec::from([view.plain()])) {
            Some(pack) if packs.contains(&pack) => {}
            Some(pack) => packs.push(pack),
            None => rest.push(term),
        }
    }
    let types: Vec<Type> = rest.iter().map(|&term| graph.terms[term].ty).collect();
    let mut rest = &rest[..];
    for like in types.chunk_by(|x, y| x == y) {
        packs.extend(graph.plan_vector(rest.split_off(..like.len()).expect("each term has a type")));
    }
    packs
}
