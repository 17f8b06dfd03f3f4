//! What a pass is given to work with.

use mcc_ir::analysis::Analyses;
use mcc_ir::{Function, Module, Origin, SourceLocation, SourceOffset, Value};

use crate::analysis::globals::GlobalFacts;
use crate::budget::PassBudgets;
use crate::{Level, Pass, Target};

/// A function under a pass. When a pass starts, the function is settled and only reachable blocks have edges.
#[derive(Debug)]
pub struct Context<'a, 'm> {
    /// The module.
    pub module: &'a Module<'m>,
    /// The function.
    pub function: &'a mut Function,
    /// The machine that it is for.
    pub target: Target,
    /// Its control flow.
    pub analyses: &'a mut Analyses,
    /// Where remarks go, if anyone wants them.
    pub remarks: Option<&'a mut Vec<Remark>>,
    /// What is known of the module's variables.
    pub(crate) globals: &'a GlobalFacts,
    pub(crate) level: Level,
    /// The work that the current pass may still do.
    pub(crate) budgets: PassBudgets,
}

impl Context<'_, '_> {
    /// Tells the user something about the code at `value`. The message is made only if remarks are wanted.
    pub fn remark(&mut self, pass: Pass, kind: RemarkKind, value: Value, message: impl FnOnce() -> String) {
        if let Some(remarks) = &mut self.remarks {
            let origin = self.function.origin(value);
            let message = source_place(self.module, self.function, origin).unwrap_or_default() + &message();
            remarks.push(Remark { pass, kind, position: origin.position, message });
        }
    }
}

/// `file:line:column: ` in the program that the IR was made from, if its debug information says.
fn source_place(module: &Module<'_>, function: &Function, origin: Origin) -> Option<String> {
    let SourceLocation { line, column, scope, .. } = *function.location(origin)?;
    let (_, name) = module.get_scope_file(scope)?;
    Some(format!("{}:{line}:{column}: ", String::from_utf8_lossy(name)))
}

/// Whether a [`Remark`] reports a success.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RemarkKind {
    /// The pass changed the code.
    Applied,
    /// It could not, for the reason given.
    Missed,
}

/// What a pass says about a piece of code.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Remark {
    /// The pass.
    pub pass: Pass,
    /// Whether it succeeded.
    pub kind: RemarkKind,
    /// Where the code is.
    pub position: SourceOffset,
    /// What happened.
    pub message: String,
}
