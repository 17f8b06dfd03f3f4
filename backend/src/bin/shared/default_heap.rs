//! Stands in for `heap.rs` where the C library is not glibc.

/// Leaves the heap as it is, and returns a function that does the same for a worker thread.
pub fn prepare(_input: &[u8]) -> fn() {
    || ()
}
