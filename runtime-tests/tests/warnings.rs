//! Warnings, the flags that control them, and the source locations of diagnostics.

use anyhow::Result;
use mcc_backend::{Diagnostic, Severity};
use mcc_runtime_tests::tools::{self, Scratch};

const DECLARATIONS: &str = r#"
declare void @old() "dontcall-warn"="use new"
declare void @forbidden() "dontcall-error"
declare void @use(ptr)
"#;

/// The error, or else the warnings, of a module with `DECLARATIONS`.
fn diagnose(definitions: &str, flags: &str) -> Result<Vec<Diagnostic>> {
    let result = tools::try_compile(format!("{definitions}{DECLARATIONS}").as_bytes(), flags)?;
    Ok(result.map_or_else(|error| vec![error], |output| output.warnings))
}

fn list_messages(definitions: &str, flags: &str) -> Result<Vec<String>> {
    Ok(diagnose(definitions, flags)?.iter().map(Diagnostic::to_string).collect())
}

#[test]
fn forbidden_calls_are_reported_if_they_survive() -> Result<()> {
    for level in tools::LEVELS {
        let tail_call = "define void @f() {\n  tail call void @old()\n  ret void\n}";
        let expected = "2:3: warning: call to 'old' declared with 'warning' attribute: use new [-Wattribute-warning]";
        assert_eq!(list_messages(tail_call, level)?, [expected]);
        let invoke = "define void @f() personality ptr @use {\n  invoke void @forbidden() to label %a unwind label %b
            a: ret void\n b: landingpad { ptr, i32 } cleanup\n ret void }";
        assert_eq!(list_messages(invoke, level)?, ["2:3: error: call to 'forbidden' declared with 'error' attribute"]);
        let unreachable = "define void @f() { call void @use(ptr @forbidden)\n ret void
            dead: call void @forbidden()\n ret void }";
        assert_eq!(diagnose(unreachable, level)?, []);
    }
    let folded = "define void @f(i32 %x) { %zero = and i32 %x, 0\n %c = icmp ne i32 %zero, 0
        br i1 %c, label %a, label %b\n a: call void @forbidden()\n br label %b\n b: ret void }";
    assert_eq!(diagnose(folded, "-passes=default<O2>")?, []);
    Ok(())
}

#[test]
fn a_frame_is_compared_with_its_limit() -> Result<()> {
    let define = |limit: &str| {
        format!(
            "define void @f() \"warn-stack-size\"=\"{limit}\" {{ %a = alloca [992 x i8]\n call void @use(ptr %a)\n ret void }}"
        )
    };
    assert_eq!(diagnose(&define("1008"), "")?, []);
    assert_eq!(diagnose(&define("1007"), "")?[0].message, "stack frame size (1008) exceeds limit (1007) in 'f'");
    assert!(diagnose(&define("large"), "")?[0].message.contains("requires an unsigned integer"));
    Ok(())
}

#[test]
fn each_unknown_target_name_is_reported_once() -> Result<()> {
    let definitions = r#"define void @f() "target-features"="+neon,+warp,-fuse-aes,+flux" { ret void }
define void @g() "target-cpu"="z80" "target-features"="-flux" { ret void }"#;
    let diagnostics = diagnose(definitions, "-mattr=+warp")?;
    let actual: Vec<_> = diagnostics.iter().map(|it| (it.location.as_ref().map(|it| it.line), &*it.message)).collect();
    let expected = [
        (None, "unknown target feature 'warp' is ignored"),
        (Some(1), "unknown target feature 'flux' is ignored"),
        (Some(2), "unknown target processor 'z80' is ignored"),
    ];
    assert_eq!(actual, expected);
    Ok(())
}

#[test]
fn flags_decide_the_severity() -> Result<()> {
    let (warning, error) = (Some(Severity::Warning), Some(Severity::Error));
    let cases = [
        ("-Werror", error),
        ("-Werror -Wno-error", warning),
        ("-Werror=frame-larger-than", warning),
        ("-Werror=attribute-warning -Wno-error", error),
        ("-Wno-error=attribute-warning -Werror", warning),
        ("-Wno-attribute-warning -Werror", None),
        ("-Wno-attribute-warning -Werror=attribute-warning", error),
        ("-Wno-attribute-warning -Wno-error=attribute-warning", None),
        ("-Wno-everything", None),
        ("-Wno-everything -Wattribute-warning", warning),
        ("-w -Werror=attribute-warning", None),
    ];
    for (flags, expected) in cases {
        let diagnostics = diagnose("define void @f() { call void @old()\n ret void }", flags)?;
        assert_eq!(diagnostics.first().map(|it| it.severity), expected, "{flags}");
    }
    assert!(tools::options("-Wno-atribute-warning").is_err());
    Ok(())
}

#[test]
fn warnings_are_the_same_for_any_thread_count() -> Result<()> {
    let padding = " ".repeat(4096);
    let define = |index| format!("define void @f{index}() {{{padding}call void @old()\n ret void }}\n");
    let definitions: String = (0..100).map(define).collect();
    assert_eq!(diagnose(&definitions, "-j1")?.len(), 100);
    for flags in ["", "-Werror"] {
        assert_eq!(diagnose(&definitions, &format!("-j4 {flags}"))?, diagnose(&definitions, &format!("-j1 {flags}"))?);
    }
    Ok(())
}

#[test]
fn a_diagnostic_has_the_source_location_and_cookie() -> Result<()> {
    let scratch = Scratch::new()?;
    let source = scratch.file("c", "void old(void) __attribute__((warning(\"\")));\nvoid f(void) {\n  old();\n}\n")?;
    let output = tools::try_compile(&tools::clang_ir(&source, "-O2 -g")?, "")??;
    assert!(output.warnings[0].source_cookie.is_some());
    assert!(output.report("in.ll").ends_with(&format!("{}:3:3: note: compiled from here\n", source.display())));
    Ok(())
}
