//! The stages of `-passes=default<...>` that come before code generation.

use mcc_ir::Result;
use mcc_opt::Pipeline;
use mcc_opt::ipo::ReadQueue;

use super::log::CompileLog;
use super::parallel::{guard, run_workers};
use super::session::Session;
use crate::FileType;

/// Optimizes the whole module, if the options ask for that, and leaves the result in the session.
pub fn optimize_module(session: &Session<'_>, log: &mut CompileLog) -> Result<()> {
    let (module, &Pipeline::Full(level)) = (session.module, &session.plan.pipeline) else { return Ok(()) };
    let queue = ReadQueue::new(module);
    run_workers(session, log, |worker| {
        queue.drain(|id| worker.run_guarded(id, |worker| worker.prepare(id, level)));
    });
    let program = guard(None, || queue.into_program(level, session.plan.options.file_type == FileType::Ir))?;
    log.record_phase_time("call-graph");
    run_workers(session, log, |worker| {
        program.drain(|id| worker.run_guarded(id, |worker| worker.optimize_bottom_up(&program, id)));
    });
    let optimized = program.finish()?;
    session.optimized.get_or_init(|| optimized);
    log.record_phase_time("call-graph");
    Ok(())
}
