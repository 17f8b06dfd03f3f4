//! The standard streams of both binaries.

use std::io::{self, Write};

/// Writes `text` to standard error. A failure is ignored, since it could not be reported either.
pub fn report(text: &(impl AsRef<[u8]> + ?Sized)) {
    let _ = io::stderr().write_all(text.as_ref());
}

/// Before `main`, Rust's runtime opens `/dev/null` on a closed standard stream, and output to it would be lost with
/// status 0. This runs earlier still.
#[cfg(target_os = "linux")]
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = keep_closed_streams_unusable;

/// Opens a closed standard input or output in the wrong direction, so that using it still fails with `EBADF`.
#[cfg(target_os = "linux")]
extern "C" fn keep_closed_streams_unusable() {
    for (descriptor, mode) in [(libc::STDIN_FILENO, libc::O_WRONLY), (libc::STDOUT_FILENO, libc::O_RDONLY)] {
        // SAFETY: the path is a C string. `open` returns the lowest free descriptor, which is `descriptor`.
        unsafe {
            if libc::fcntl(descriptor, libc::F_GETFD) == -1 {
                libc::open(c"/dev/null".as_ptr(), mode);
            }
        }
    }
}
