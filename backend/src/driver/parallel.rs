//! Sharing a module's definitions among threads.

use std::cmp::Reverse;
use std::num::NonZero;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use mcc_ir::{Error, Global, GlobalId, Result, SourceOffset};

use super::log::CompileLog;
use super::session::Session;
use super::worker::Worker;

/// The text that a thread takes at a time: enough to make the taking free, and little enough to end level.
const BATCH_BYTES: usize = 16 << 10;
/// The text that pays for starting a second thread and warming its memory.
const LEAST_SHARED_BYTES: usize = 48 << 10;
/// The text for which a further thread is started unasked. Each takes several megabytes of memory.
const BYTES_PER_THREAD: usize = 1 << 20;
/// The usual stack of a main thread, so that what compiles on one thread compiles on any.
const STACK_BYTES: usize = 8 << 20;

/// What is done to each definition. `None` leaves it out of the output.
pub type Task<'a, T> = fn(&mut Worker<'a>, GlobalId) -> Result<Option<T>>;

/// Consecutive globals.
struct Batch {
    globals: std::ops::Range<usize>,
    bytes: usize,
}

/// Does a task for every defined global, and returns the results, or the first error, in source order.
pub fn map_definitions<'a, T: Send>(
    session: &'a Session<'a>,
    log: &mut CompileLog,
    task: Task<'a, T>,
) -> Result<Vec<(GlobalId, T)>> {
    let mut batches = batches(session);
    let threads = thread_count(session.max_threads, &batches);
    if threads > 1 {
        // A huge function must not be left for last.
        batches.sort_by_key(|batch| Reverse(batch.bytes / (2 * BATCH_BYTES)));
    }
    let queue = Queue { batches, next: AtomicUsize::new(0), first_failure: AtomicUsize::new(usize::MAX) };
    let mut results: Vec<_> = run_on_threads(session, log, threads, |worker| queue.work(session, worker, task))
        .into_iter()
        .flatten()
        .collect();
    results.sort_by_key(|result| result.0);
    results.into_iter().map(|(id, result)| Ok((id, result?))).collect()
}

/// Calls `work` on as many threads as suit the size of the module.
pub fn run_workers<'a>(session: &'a Session<'a>, log: &mut CompileLog, work: impl Fn(&mut Worker<'a>) + Sync) {
    run_on_threads(session, log, thread_count(session.max_threads, &batches(session)), work);
}

/// Calls `work` on `thread_count` threads, each with a worker of its own.
fn run_on_threads<'a, T: Send>(
    session: &'a Session<'a>,
    log: &mut CompileLog,
    thread_count: usize,
    work: impl Fn(&mut Worker<'a>) -> T + Sync,
) -> Vec<T> {
    let run_worker = || {
        let mut worker = Worker::new(session);
        (work(&mut worker), worker.finish())
    };
    let prepare_and_run = || {
        (session.plan.prepare_thread)();
        run_worker()
    };
    let shares: Vec<_> = thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, prepare_and_run).ok();
        let helpers: Vec<_> = (1..thread_count).filter_map(spawn).collect();
        let own = run_worker();
        let theirs = helpers.into_iter().map(|helper| helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
        std::iter::once(own).chain(theirs).collect()
    });
    let (results, logs): (Vec<T>, Vec<CompileLog>) = shares.into_iter().unzip();
    logs.into_iter().for_each(|worker_log| log.absorb(worker_log));
    results
}

/// Returns `true` if [`map_definitions`] uses several threads, and so takes the definitions in no fixed order.
pub fn is_parallel(session: &Session<'_>) -> bool {
    thread_count(session.max_threads, &batches(session)) > 1
}

fn batches(session: &Session<'_>) -> Vec<Batch> {
    let mut batches: Vec<Batch> = Vec::new();
    for (index, global) in session.module.globals.iter().enumerate() {
        let Some(definition) = global.definition.filter(|_| session.is_live(GlobalId::new(index))) else { continue };
        let bytes = definition.size as usize;
        match batches.last_mut().filter(|batch| batch.bytes + bytes <= BATCH_BYTES) {
            Some(batch) => (batch.globals.end, batch.bytes) = (index + 1, batch.bytes + bytes),
            None => batches.push(Batch { globals: index..index + 1, bytes }),
        }
    }
    batches
}

fn thread_count(requested: usize, batches: &[Batch]) -> usize {
    let bytes: usize = batches.iter().map(|batch| batch.bytes).sum();
    let wanted = match requested {
        _ if bytes < LEAST_SHARED_BYTES => 1,
        0 => thread::available_parallelism().map_or(1, NonZero::get).min(2 + bytes / BYTES_PER_THREAD),
        _ => requested,
    };
    wanted.min(batches.len())
}

struct Queue {
    batches: Vec<Batch>,
    next: AtomicUsize,
    /// The first global known to fail. Those before it are still compiled, since one of them may fail too.
    first_failure: AtomicUsize,
}

impl Queue {
    fn work<'a, T>(
        &self,
        session: &Session<'_>,
        worker: &mut Worker<'a>,
        task: Task<'a, T>,
    ) -> Vec<(GlobalId, Result<T>)> {
        let mut results = Vec::new();
        while let Some(batch) = self.batches.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            for id in batch.globals.clone().map(GlobalId::new) {
                let is_needed = session.module[id].definition.is_some() && session.is_live(id);
                if !is_needed || id.index() > self.first_failure.load(Ordering::Relaxed) {
                    continue;
                }
                let Some(result) = worker.run_guarded(id, |worker| task(worker, id)).transpose() else { continue };
                if result.is_err() {
                    self.first_failure.fetch_min(id.index(), Ordering::Relaxed);
                }
                results.push((id, result));
            }
        }
        results
    }
}

impl<'a> Worker<'a> {
    /// Runs `task` for the global `id`, and turns a panic into an error.
    pub fn run_guarded<T>(&mut self, id: GlobalId, task: impl FnOnce(&mut Worker<'a>) -> Result<T>) -> Result<T> {
        let session = self.session;
        // A phase that stopped halfway may have left its memory in any state.
        guard(Some(&session.module[id]), || task(self)).inspect_err(|_| *self = Worker::new(session))
    }
}

/// Runs `work`, and turns a panic into an error that names the global in hand.
pub fn guard<T>(global: Option<&Global<'_>>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let place = global.map_or(String::new(), |global| format!(" in @{}", String::from_utf8_lossy(&global.name)));
        let message = format!("internal error{place}: {}; please report this", cause.unwrap_or("unknown cause"));
        Err(Error::new(global.map_or(SourceOffset::default(), |global| global.position), message))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Options;
    use crate::driver::session::ValidatedOptions;

    #[test]
    fn a_panic_on_any_thread_is_an_error_that_names_the_first_function() {
        let padding = " ".repeat(BATCH_BYTES);
        let source: String = (0..40).map(|i| format!("define void @f{i}() {{{padding}ret void }}\n")).collect();
        let module = mcc_reader::read_module(source.as_bytes()).unwrap();
        for threads in [1, 4] {
            let options = Options { threads, ..Options::default() };
            let plan = ValidatedOptions::new(&options).unwrap();
            let session = Session::new(&module, &plan).unwrap();
            let task: Task<'_, ()> = |_, id| if id.index() % 20 == 17 { panic!("broken") } else { Ok(None) };
            let error = map_definitions(&session, &mut CompileLog::default(), task).unwrap_err();
            assert_eq!(error.message(), "internal error in @f17: broken; please report this");
            assert_eq!(error.position(), module.globals.raw[17].position);
        }
    }
}
