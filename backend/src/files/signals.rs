//! Postpones the signals that would end the process while a temporary file exists.

use std::mem::MaybeUninit;
use std::ptr;

/// Blocks termination signals in the calling thread until it is dropped. It holds the previous signal mask.
pub struct BlockedSignals(libc::sigset_t);

impl BlockedSignals {
    pub fn new() -> BlockedSignals {
        let (mut blocked, mut previous) = (MaybeUninit::uninit(), MaybeUninit::zeroed());
        // SAFETY: `sigemptyset` initializes `blocked`, and all zeros is a valid `sigset_t` for `previous`.
        unsafe {
            libc::sigemptyset(blocked.as_mut_ptr());
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGXFSZ] {
                libc::sigaddset(blocked.as_mut_ptr(), signal);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, blocked.as_ptr(), previous.as_mut_ptr());
            BlockedSignals(previous.assume_init())
        }
    }
}

impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: `self.0` is an initialized signal set.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}
