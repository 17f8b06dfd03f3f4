use mcc_ir::{ArgumentKind, AttributeKind};

use crate::support::table::*;
use crate::{Options, compile};

/// Returns the message of the error for `source`, which must point at `line`, or `None` if it compiles.
fn get_error(source: &str, line: usize) -> Option<String> {
    let error = compile(source.as_bytes(), &Options::default()).err()?;
    assert_eq!(error.location.map(|location| location.line), Some(line), "{source}");
    Some(error.message)
}

/// Checks each name of `rows` in the module that `create_source` returns for it and a value. The name is on line 1.
fn check_rows(rows: &[(&[&str], Treatment)], create_source: impl Fn(&str, &str) -> String) {
    for (name, treatment) in rows.iter().flat_map(|row| row.0.iter().map(|name| (name, row.1))) {
        let is_refused =
            |value| get_error(&create_source(name, value), 1).is_some_and(|message| message.contains(name));
        match treatment {
            Treatment::Honored => {}
            Treatment::Irrelevant(_) => assert_eq!(get_error(&create_source(name, "7"), 1), None),
            Treatment::Refused => assert!(is_refused("7"), "{name}"),
            Treatment::RefusedUnless(values) => {
                assert!(is_refused("7") && !values.iter().copied().any(is_refused), "{name}")
            }
        }
    }
    let mut names: Vec<_> = rows.iter().flat_map(|row| row.0).collect();
    names.sort();
    assert!(names.array_windows().all(|[a, b]| a != b), "a name is listed twice");
}

#[test]
fn string_attributes_are_treated_as_listed() {
    check_rows(STRING_ATTRIBUTES, |name, value| format!("define void @f() \"{name}\"=\"{value}\" {{ ret void }}"));
}

#[test]
fn module_flags_are_treated_as_listed() {
    check_rows(MODULE_FLAGS, |name, value| {
        let value = if value.parse::<u32>().is_ok() { format!("i32 {value}") } else { format!("!\"{value}\"") };
        format!("!0 = !{{i32 1, !\"{name}\", {value}}}\n!llvm.module.flags = !{{!0}}")
    });
}

#[test]
fn named_metadata_is_treated_as_listed() {
    check_rows(NAMED_METADATA, |name, _| format!("!{name} = !{{}}"));
}

#[test]
fn collectors_are_treated_as_listed() {
    check_rows(COLLECTORS, |name, _| format!("define void @f() gc \"{name}\" {{ ret void }}"));
}

#[test]
fn refused_keywords_are_refused() {
    for &kind in AttributeKind::ALL.iter().filter(|&&kind| classify_keyword(kind) == Treatment::Refused) {
        let attribute =
            format!("{}{}", kind.keyword(), if kind.argument_kind() == ArgumentKind::Type { "(i8)" } else { "" });
        let source = match kind.applies_to_parameters() {
            true => format!("define void @f(ptr {attribute} %p) {{ ret void }}"),
            false => format!("define void @f() {attribute} {{ ret void }}"),
        };
        assert!(get_error(&source, 1).is_some_and(|message| message.contains(kind.keyword())), "{source}");
    }
}

#[test]
fn refused_attachments_and_call_attributes_are_located() {
    let source = "define void @f() {\n  ret void, !pcsections !{}\n}";
    assert!(get_error(source, 2).unwrap().contains("pcsections"));
    let source = "define void @f() {\n  call void @f() \"statepoint-id\"=\"3\" [\"deopt\"()]\n  ret void\n}";
    assert!(get_error(source, 2).unwrap().contains("statepoint-id"));
}
