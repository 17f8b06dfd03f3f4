//! No text makes the reader, the verifier or the printer panic or hang, and the reader links what it accepts rightly.

#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| mcc_fuzz::check_reader(source));
