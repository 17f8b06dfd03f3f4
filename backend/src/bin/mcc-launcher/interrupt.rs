//! Runs child processes so that SIGHUP, SIGINT and SIGTERM leave no child and no temporary file behind.
//!
//! While a [`DeferInterrupts`] exists, the handler only records the signal and forwards it to the running child. The
//! launcher then unwinds as after any failure, and the last guard to be dropped ends it with that signal.

use std::ffi::c_int;
use std::io::Write;
use std::process::{Command, Output};
use std::sync::Once;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::{fs, io, mem, ptr};

static GUARD_COUNT: AtomicUsize = AtomicUsize::new(0);
/// The signal that has been received, or 0.
static PENDING_SIGNAL: AtomicI32 = AtomicI32::new(0);
/// The process id of the running child, or 0.
static CHILD_ID: AtomicI32 = AtomicI32::new(0);

/// Postpones termination by a signal until it is dropped. Create it before the resource that needs cleaning up.
pub struct DeferInterrupts(());

impl DeferInterrupts {
    pub fn new() -> DeferInterrupts {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(|| [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].into_iter().for_each(install_handler));
        GUARD_COUNT.fetch_add(1, SeqCst);
        DeferInterrupts(())
    }

    /// Returns `true` if a signal has been received, so that no further work should start.
    pub fn is_pending() -> bool {
        PENDING_SIGNAL.load(SeqCst) != 0
    }
}

impl Drop for DeferInterrupts {
    fn drop(&mut self) {
        GUARD_COUNT.fetch_sub(1, SeqCst);
        deliver_pending_signal();
    }
}

/// Runs `command` to its end, and collects the streams that it pipes. If its standard input is piped, it must read
/// `input` before it fills another pipe.
pub fn run_child(command: &mut Command, input: &[u8]) -> io::Result<Output> {
    let _guard = DeferInterrupts::new();
    let mut child = command.spawn()?;
    CHILD_ID.store(child.id().cast_signed(), SeqCst);
    deliver_pending_signal();
    if let Some(mut pipe) = child.stdin.take() {
        // The exit status reports a child that has stopped reading.
        let _ = pipe.write_all(input);
    }
    let output = child.wait_with_output();
    CHILD_ID.store(0, SeqCst);
    stop_orphans();
    output
}

/// Has the child of `command` terminated if the launcher is killed, since nothing would convert its output.
pub fn terminate_with_launcher(command: &mut Command) -> &mut Command {
    // SAFETY: `prctl` is a plain system call, which is safe between `fork` and `exec`.
    #[cfg(target_os = "linux")]
    unsafe {
        std::os::unix::process::CommandExt::pre_exec(command, || {
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGTERM as libc::c_ulong);
            Ok(())
        });
    }
    command
}

/// After an interrupt, forwards it to the processes that the child left behind, such as clang's linker, and reaps them.
fn stop_orphans() {
    let signal = PENDING_SIGNAL.load(SeqCst);
    // Only Linux has this file, and only there does `deliver_pending_signal` adopt orphans.
    let read_first_child = || fs::read_to_string("/proc/thread-self/children").ok()?.split(' ').next()?.parse().ok();
    while signal != 0
        && let Some(orphan_id) = read_first_child()
    {
        // SAFETY: `orphan_id` is a child of this process, and `waitpid` accepts a null status.
        unsafe {
            libc::kill(orphan_id, signal);
            libc::waitpid(orphan_id, ptr::null_mut(), 0);
        }
    }
}

fn install_handler(signal: c_int) {
    // SAFETY: all zeros is a valid `sigaction`, and `handle_signal` is async-signal-safe.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        // A signal that the parent has ignored, as `nohup` does, stays ignored.
        if action.sa_sigaction != libc::SIG_IGN {
            action.sa_sigaction = handle_signal as extern "C" fn(c_int) as libc::sighandler_t;
            action.sa_flags = libc::SA_RESTART;
            libc::sigaction(signal, &action, ptr::null_mut());
        }
    }
}

extern "C" fn handle_signal(signal: c_int) {
    PENDING_SIGNAL.store(signal, SeqCst);
    deliver_pending_signal();
}

/// Sends a pending signal to the child if there is one, and otherwise to this process unless a guard exists.
fn deliver_pending_signal() {
    let (signal, child_id) = (PENDING_SIGNAL.load(SeqCst), CHILD_ID.load(SeqCst));
    if signal != 0 && child_id != 0 {
        // SAFETY: both are plain system calls that access no memory.
        unsafe {
            // Adopting orphans only from now on spares any daemon that the compiler started earlier.
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1 as libc::c_ulong);
            libc::kill(child_id, signal);
        }
    } else if signal != 0 && GUARD_COUNT.load(SeqCst) == 0 {
        // SAFETY: both functions are async-signal-safe, and the default action runs no code of this process.
        unsafe {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
