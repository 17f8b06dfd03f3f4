//! No bitcode makes the reader, the verifier or the printer panic or hang. Seed the corpus with files from `llvm-as`.

#![no_main]

use libfuzzer_sys::Corpus;

libfuzzer_sys::fuzz_target!(|source: &[u8]| -> Corpus {
    if !mcc_reader::is_bitcode(source) {
        return Corpus::Reject;
    }
    mcc_fuzz::check_reader(source);
    Corpus::Keep
});
