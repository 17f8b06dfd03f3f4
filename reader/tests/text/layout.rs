//! How a file is laid out does not matter, and no damage to it causes a panic.

use crate::reprint;

const SAMPLE: &str = include_str!("sample.ll");

fn printed(source: &str) -> String {
    reprint(source.as_bytes()).unwrap()
}

#[test]
fn line_ends_comments_and_a_byte_order_mark_mean_nothing() {
    let expected = printed(SAMPLE);
    for line_end in ["\r\n", "\r", " ", "\t; \" } ) ] @x = blockaddress(@y, %z)\n", " /* } \" ;\n*/ "] {
        assert_eq!(printed(&SAMPLE.replace('\n', line_end)), expected, "{line_end:?}");
    }
    assert_eq!(printed(&format!("\u{feff}{SAMPLE}")), expected);
    assert_eq!(printed(&SAMPLE.replace(", ", ", ; [ {\n")), expected);
}

#[test]
fn printed_text_reads_back_as_itself() {
    let once = reprint(reprint(SAMPLE.as_bytes()).unwrap().as_bytes()).unwrap();
    assert_eq!(reprint(once.as_bytes()).unwrap(), once);
}

#[test]
fn a_label_may_be_spelled_like_an_attribute() {
    let source = "define void @f() personality ptr @f { invoke void @f() to label %cold unwind label %\"a\"
        cold: call void @f() unreachable \"a\": landingpad i8 cleanup unreachable }";
    assert!(printed(source).contains("landingpad i8 cleanup"));
}

#[test]
fn every_truncation_and_exchange_of_tokens_is_read_or_refused() {
    let check = |source: &[u8]| match reprint(source) {
        Ok(text) => drop(reprint(text.as_bytes())),
        Err(error) => assert!(error.position().0 as usize <= source.len()),
    };
    (0..SAMPLE.len()).for_each(|length| check(&SAMPLE.as_bytes()[..length]));
    let tokens: Vec<&str> = SAMPLE.split_inclusive([' ', ',', '(', ')', '\n']).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..3000 {
        let mut damaged = tokens.clone();
        damaged[random.usize(..tokens.len())] = tokens[random.usize(..tokens.len())];
        check(damaged.concat().as_bytes());
    }
}
