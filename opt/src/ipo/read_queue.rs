//! The first stage: finding the definitions that the roots reach. Nothing else is ever decoded.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use mcc_ir::{Constant, Function, GlobalId, Module, Result};
use oxc_index::IndexVec;

use super::Program;
use super::references::{LiveSet, References};
use crate::{Level, Target};

/// A definition that has been read.
#[derive(Debug)]
pub struct PreparedDefinition {
    pub(crate) contents: Contents,
    pub(crate) references: References,
}

#[derive(Debug)]
pub(crate) enum Contents {
    Function {
        body: Box<Function>,
        target: Target,
        size: u32,
    },
    /// An initializer, an aliasee or a resolver.
    Value(Constant),
}

impl PreparedDefinition {
    pub(crate) fn from_function(module: &Module<'_>, body: Function, target: Target, size: u32) -> PreparedDefinition {
        let references = References::of_function(module, &body);
        PreparedDefinition { contents: Contents::Function { body: Box::new(body), target, size }, references }
    }
}

impl From<Constant> for PreparedDefinition {
    fn from(value: Constant) -> PreparedDefinition {
        PreparedDefinition { references: References::of_constant(&value), contents: Contents::Value(value) }
    }
}

/// Hands out the definitions to read, and collects the results.
#[derive(Debug)]
pub struct ReadQueue<'a> {
    module: &'a Module<'a>,
    state: Mutex<State>,
    has_changed: Condvar,
}

#[derive(Debug)]
struct State {
    live: LiveSet,
    in_progress_count: usize,
    waiting_count: usize,
    results: IndexVec<GlobalId, Option<Result<PreparedDefinition>>>,
}

impl<'a> ReadQueue<'a> {
    /// Creates a queue that holds the definitions of `module` that other objects may refer to.
    pub fn new(module: &'a Module<'a>) -> ReadQueue<'a> {
        let results = module.globals.iter().map(|_| None).collect();
        let state = State { live: LiveSet::with_roots(module), in_progress_count: 0, waiting_count: 0, results };
        ReadQueue { module, state: Mutex::new(state), has_changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Calls `read` for definitions until there are none left. Several threads may do so at once. `read` must not panic.
    pub fn drain(&self, mut read: impl FnMut(GlobalId) -> Result<PreparedDefinition>) {
        let mut state = self.lock();
        loop {
            let Some(id) = state.live.worklist.pop() else {
                if state.in_progress_count == 0 {
                    return;
                }
                state.waiting_count += 1;
                state = self.has_changed.wait(state).unwrap_or_else(PoisonError::into_inner);
                state.waiting_count -= 1;
                continue;
            };
            state.in_progress_count += 1;
            drop(state);
            let result = read(id);
            state = self.lock();
            for target in result.iter().flat_map(|definition| definition.references.list_targets(self.module)) {
                state.live.insert(self.module, target);
            }
            state.results[id] = Some(result);
            state.in_progress_count -= 1;
            if state.waiting_count != 0 {
                self.has_changed.notify_all();
            }
        }
    }

    /// Starts the second stage, once the queue is drained. `may_print` states that the result may be printed as IR.
    ///
    /// # Errors
    ///
    /// The error of the first definition that could not be read.
    pub fn into_program(self, level: Level, may_print: bool) -> Result<Program<'a>> {
        let results = self.state.into_inner().unwrap_or_else(PoisonError::into_inner).results;
        let definitions = results.into_iter().map(Option::transpose).collect::<Result<_>>()?;
        Ok(Program::new(self.module, definitions, level, may_print))
    }
}
