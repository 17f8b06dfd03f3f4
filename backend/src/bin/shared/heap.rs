//! Tunes glibc's heap for one short compilation. Page faults are otherwise a tenth of the time.

use libc::{M_MMAP_THRESHOLD, M_TOP_PAD, M_TRIM_THRESHOLD, MADV_HUGEPAGE, MADV_POPULATE_WRITE, c_int};

const HUGE_PAGE: usize = 2 << 20;
/// How much address space the heap grows by at a time. It takes no memory until it is used.
const STEP: usize = 32 << 20;
/// Larger blocks get mappings of their own, so that they can grow without being copied.
const LARGEST_BLOCK: usize = 4 << 20;
/// A smaller text does not fill a few huge pages, and on a virtual machine each can take milliseconds to touch first.
const MIN_TEXT_FOR_HUGE_PAGES: usize = 2 << 20;
/// The heap that the phases use for functions of ordinary size, apart from what grows with the module.
const WORKING_SET: usize = 640 << 10;
/// A small text needs up to about this many bytes of heap for each of its own.
const HEAP_BYTES_PER_TEXT_BYTE: usize = 32;
/// Bitcode is about this many times as dense as text.
const TEXT_BYTES_PER_BITCODE_BYTE: usize = 6;

/// Prepares the main thread's heap for compiling `input`, and returns the function that prepares the heap of a worker
/// thread. It must be called before any thread is started.
pub fn prepare(input: &[u8]) -> fn() {
    // SAFETY: these only change when memory is taken from the system and given back, and no other thread runs.
    unsafe {
        libc::mallopt(M_TOP_PAD, STEP as i32);
        libc::mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK as i32);
        libc::mallopt(M_TRIM_THRESHOLD, i32::MAX);
    }
    let text_bytes = input.len() * if mcc_reader::is_bitcode(input) { TEXT_BYTES_PER_BITCODE_BYTE } else { 1 };
    if text_bytes >= MIN_TEXT_FOR_HUGE_PAGES {
        use_huge_pages();
        use_huge_pages
    } else {
        populate_pages((WORKING_SET + 2 * text_bytes).min(HEAP_BYTES_PER_TEXT_BYTE * text_bytes));
        || populate_pages(WORKING_SET)
    }
}

fn use_huge_pages() {
    advise_next_allocations(HUGE_PAGE, STEP - HUGE_PAGE, MADV_HUGEPAGE);
}

/// Maps the next `byte_count` bytes of the heap with one call, which takes less time than a page fault for each page.
fn populate_pages(byte_count: usize) {
    // SAFETY: `sysconf` has no preconditions.
    let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) };
    advise_next_allocations(page_size as usize, byte_count, MADV_POPULATE_WRITE);
}

/// Applies `advice` to `length` bytes at the top of the calling thread's heap, from a multiple of `alignment`. A kernel
/// that rejects the advice is only slower.
fn advise_next_allocations(alignment: usize, length: usize, advice: c_int) {
    // The heap has no room for this block, so it takes its first step, and the block lies at the start of that.
    let block = Vec::<u8>::with_capacity(HUGE_PAGE);
    let start = block.as_ptr().map_addr(|address| address.next_multiple_of(alignment));
    // SAFETY: neither advice changes the contents of any memory, and both are refused for addresses that are not
    // mapped.
    unsafe { libc::madvise(start.cast_mut().cast(), length, advice) };
}
