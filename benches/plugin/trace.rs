//! A plugin for qemu 7.2 that counts the blocks which a single-threaded guest executes, and records a sample of them.
//!
//! Its arguments are `out=FILE`; `period=N`, to record one window in about every N instructions, where 0 records all;
//! and `from=ADDRESS` and `to=ADDRESS`, to look only at what runs between the two. The file gets a line
//! `count ADDRESS INSTRUCTIONS TIMES` for each block, and then a line `ran ADDRESS INSTRUCTIONS` for each recorded one.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::fmt::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The instructions in a window: enough to fill the pipeline of a model several times.
const WINDOW: u64 = 500;

type Opaque = *mut c_void;

// Debian ships no header for plugins. qemu's own executable supplies these.
unsafe extern "C" {
    safe fn qemu_plugin_register_vcpu_tb_trans_cb(id: u64, callback: unsafe extern "C" fn(u64, Opaque));
    safe fn qemu_plugin_register_atexit_cb(id: u64, callback: extern "C" fn(u64, usize), data: usize);
    fn qemu_plugin_register_vcpu_tb_exec_cb(
        block: Opaque,
        callback: extern "C" fn(c_uint, usize),
        _: c_int,
        data: usize,
    );
    fn qemu_plugin_tb_n_insns(block: Opaque) -> usize;
    fn qemu_plugin_tb_vaddr(block: Opaque) -> u64;
}

/// The version of qemu's interface that this is written for.
#[unsafe(no_mangle)]
pub static qemu_plugin_version: c_int = 1;

struct Block {
    address: u64,
    length: u64,
    times: u64,
}

struct Tracer {
    out: String,
    period: u64,
    from: u64,
    to: u64,
    is_looking: bool,
    executed: u64,
    window_start: u64,
    next_window: u64,
    blocks: Vec<Block>,
    recorded: Vec<usize>,
}

static TRACER: Mutex<Tracer> = Mutex::new(Tracer {
    out: String::new(),
    period: 0,
    from: 0,
    to: 0,
    is_looking: true,
    executed: 0,
    window_start: 0,
    next_window: 0,
    blocks: Vec::new(),
    recorded: Vec::new(),
});

fn tracer() -> MutexGuard<'static, Tracer> {
    TRACER.lock().unwrap_or_else(PoisonError::into_inner)
}

extern "C" fn execute(_cpu: c_uint, index: usize) {
    let tracer = &mut *tracer();
    let block = &mut tracer.blocks[index];
    tracer.is_looking = block.address == tracer.from || tracer.is_looking && block.address != tracer.to;
    if !tracer.is_looking {
        return;
    }
    if tracer.executed >= tracer.next_window {
        // The jitter keeps the windows from falling in step with a loop.
        let jitter = (tracer.executed.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 16) % tracer.period.max(1);
        (tracer.window_start, tracer.next_window) = (tracer.executed, tracer.executed + tracer.period / 2 + jitter);
    }
    if tracer.executed < tracer.window_start + WINDOW {
        tracer.recorded.push(index);
    }
    block.times += 1;
    tracer.executed += block.length;
}

unsafe extern "C" fn translate(_id: u64, block: Opaque) {
    let blocks = &mut tracer().blocks;
    // SAFETY: qemu passes a block that is valid during this call.
    unsafe {
        qemu_plugin_register_vcpu_tb_exec_cb(block, execute, 0, blocks.len());
        blocks.push(Block {
            address: qemu_plugin_tb_vaddr(block),
            length: qemu_plugin_tb_n_insns(block) as u64,
            times: 0,
        });
    }
}

extern "C" fn finish(_id: u64, _data: usize) {
    let tracer = tracer();
    let mut text = String::new();
    for Block { address, length, times } in &tracer.blocks {
        let _ = writeln!(text, "count {address} {length} {times}");
    }
    for Block { address, length, .. } in tracer.recorded.iter().map(|&index| &tracer.blocks[index]) {
        let _ = writeln!(text, "ran {address} {length}");
    }
    std::fs::write(&tracer.out, text).expect("the trace can be written");
}

/// The entry point.
///
/// # Safety
///
/// `arguments` points to `count` C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn qemu_plugin_install(
    id: u64,
    _: Opaque,
    count: c_int,
    arguments: *const *const c_char,
) -> c_int {
    let mut tracer = tracer();
    for index in 0..count as usize {
        // SAFETY: as the caller promises.
        let argument = unsafe { CStr::from_ptr(*arguments.add(index)) }.to_string_lossy();
        let (name, value) = argument.split_once('=').unwrap_or_default();
        match (name, value.parse()) {
            ("out", _) => tracer.out = value.into(),
            ("period", Ok(period)) => tracer.period = period,
            ("from", Ok(address)) => (tracer.from, tracer.is_looking) = (address, false),
            ("to", Ok(address)) => tracer.to = address,
            _ => return 1,
        }
    }
    qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
    qemu_plugin_register_atexit_cb(id, finish, 0);
    0
}
