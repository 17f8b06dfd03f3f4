//! Each source here must be refused at its `^`, with a message that has the given words.

use mcc_ir::limits;

use crate::reprint;

#[track_caller]
fn refuses(marked: &str, words: &str) {
    let error = reprint(marked.replace('^', "").as_bytes()).expect_err(marked);
    assert!(error.message().contains(words), "{marked}: {error}");
    assert_eq!(Some(error.position().0 as usize), marked.find('^'), "{marked}: {error}");
}

#[track_caller]
fn refuses_body(body: &str, words: &str) {
    let parameters = "i1 %c, i32 %x, ptr %p, <4 x i32> %v";
    refuses(&format!("define void @f({parameters}) personality ptr @g {{ {body} ret void }} declare i32 @g()"), words);
}

#[test]
fn top_level() {
    refuses("@a = global i8 0 ^@a = global i8 1", "defined twice");
    refuses("@a = global ptr ^@b", "undefined global '@b'");
    refuses("@a = global ^%t zeroinitializer", "undefined type");
    refuses("^%t = type { [1 x %u] } %u = type { %t }", "contains itself");
    refuses("^@a = alias i8, ptr @b @b = alias i8, ptr @a", "cycle");
    refuses("@a = global [2 x i8] [i8 1^]", "rest of 2 members");
    refuses("@a = global [2 x i8] ^c\"abc\"", "'[3 x i8]'");
    refuses("@a = global float ^1.0e99", "fits type");
    refuses("@a = global i8 0, align ^3", "power of two");
    refuses("@a = global i8 0, ^comdat", "undefined comdat");
    refuses("declare internal void ^@f()", "external linkage");
    refuses("declare void ^@f(i8 byval(i8))", "need a pointer");
    refuses("target datalayout = ^\"e-i64\"", "malformed");
    refuses("define void @f() { ret void\n^define void @g() { ret void }", "expected '}'");
    refuses("@a = global ptr ^blockaddress(@f, %b) define void @f() { ret void }", "undefined value '%b'");
}

#[test]
fn a_stray_mark_is_named_and_not_what_it_swallows() {
    refuses("@a = global i8 ^\" 1\n@b = constant [1 x i8] c\"x\"\n", "closing quote");
    refuses("define void @f() {\n  call void @f(^{)\n  ret void\n}\ndeclare void @g()", "not closed");
    refuses("define void @f()\n  ret void\n^}\n%a = add", "closes nothing");
}

#[test]
fn names() {
    refuses_body("%a = add i32 %x, 1 ^%a = add i32 %x, 2", "defined twice");
    refuses_body("%5 = add i32 %x, 1 ^%4 = add i32 %x, 2", "numbered 6");
    refuses_body("br label ^%x b:", "not the label");
    refuses_body("^%a = store i32 0, ptr %p", "cannot have a name");
    refuses_body("store i32 0, ptr %p, !tbaa ^!7", "undefined metadata");
    refuses_body("%a = add i32 %x, 1 ^b:", "terminator");
}

#[test]
fn types() {
    refuses_body("^%a = fadd i32 %x, %x", "'fadd'");
    refuses_body("^%a = zext i32 %x to i32", "'zext'");
    refuses_body("^%a = bitcast ptr %p to i64", "'bitcast'");
    refuses_body("^%a = select <4 x i32> %v, i32 1, i32 2", "'select'");
    refuses_body("^%a = getelementptr { i8 }, ptr %p, i64 0, i32 %x", "field");
    refuses_body("^%a = shufflevector <4 x i32> %v, <4 x i32> %v, <1 x i32> <i32 8>", "does not exist");
    refuses_body("^%a = load atomic i24, ptr %p acquire, align 4", "'load'");
    refuses_body("^store atomic i32 0, ptr %p acquire, align 4", "'store'");
    refuses_body("^switch i32 %x, label %b [ i32 1, label %b i32 1, label %b ] b:", "duplicate");
}

#[test]
fn intrinsics() {
    refuses_body("^%a = call i32 @llvm.ctlz.i32(i32 %x, i1 %c)", "constant");
    refuses_body("^%a = call i32 @llvm.smax.i32(i32 %x)", "do not fit");
    refuses_body("^%a = call i64 @llvm.vector.reduce.add.v4i32(<4 x i32> %v)", "invalid types");
    refuses_body("^%a = call <2 x i32> @llvm.vector.extract.v2i32.v4i32(<4 x i32> %v, i64 4)", "invalid types");
    refuses_body("^call void @llvm.prefetch.p0(ptr %p, i32 0, i32 4, i32 1)", "do not fit");
    refuses_body("^call void @llvm.va_start(ptr %p)", "variadic");
    refuses_body("^%a = musttail call i32 @g() store i32 %a, ptr %p", "musttail");
}

#[test]
fn dominance() {
    refuses_body("^%a = add i32 %a, 1", "dominate");
    // These instructions vanish, but not before they are checked.
    let branch = "br i1 %c, label %l, label %j l:";
    refuses_body(
        &format!("{branch} %q = getelementptr i8, ptr %p, i64 0 br label %j j: ^store i8 0, ptr %q"),
        "dominate",
    );
    refuses_body("^%a = bitcast ptr %b to ptr %b = bitcast ptr %a to ptr", "dominate");
    let invoke = "%r = invoke i32 @g() to label %ok unwind label %pad pad: landingpad i8 cleanup";
    refuses_body(&format!("{invoke} ^store i32 %r, ptr %p br label %ok ok:"), "dominate");
    refuses_body(&format!("{invoke} br label %ok ok: ^store i32 %r, ptr %p"), "dominate");
    refuses_body("br i1 %c, label %b, label %b b: ^%a = phi i32 [ 1, %0 ], [ 2, %0 ]", "different values");
}

#[test]
fn unreachable_code_may_use_itself() {
    let body = "ret void dead: %a = add i32 %a, 1 %p = bitcast ptr %q to ptr %q = bitcast ptr %p to ptr ret void";
    assert!(reprint(format!("define void @f() {{ {body} }}").as_bytes()).unwrap().contains("add i32"));
}

#[test]
fn exception_pads() {
    refuses_body("^br label %pad pad: landingpad i8 cleanup", "only an unwind edge");
    refuses_body("^invoke i32 @g() to label %b unwind label %b b:", "exception pad");
    refuses_body("invoke i32 @g() to label %b unwind label %pad pad: ^landingpad i8 unreachable b:", "clause");
    refuses("define void @f() { ^resume i8 0 }", "personality");
}

#[test]
fn limits() {
    refuses(&format!("@a = global ^i{} 0", limits::INT_BITS + 1), "bits");
    refuses(&format!("@a = global <^{} x i8> undef", limits::LANES + 1), "lanes");
    refuses_body(&format!("^%a = load [{} x i8], ptr %p", limits::AGGREGATE_LEAVES + 1), "members");
    let nested = |depth| format!("@a = global {}i8{} undef", "[1 x ".repeat(depth), "]".repeat(depth));
    assert!(reprint(nested(limits::NESTING as usize).as_bytes()).is_ok());
    let deep = 100_000;
    let chain: String = (0..deep).map(|index| format!("%{index} = type {{ %{} }} ", index + 1)).collect();
    for source in [
        nested(deep),
        format!("{chain} %{deep} = type {{}}"),
        format!("@a = global i64 {}1{}", "add (i64 ".repeat(deep), ", i64 1)".repeat(deep)),
    ] {
        assert!(reprint(source.as_bytes()).unwrap_err().message().contains("nest"));
    }
    let lanes = "<4096 x i64>";
    let spread = |inner| format!("extractelement ({lanes} splat (i64 {inner}), i64 ptrtoint (ptr @a to i64))");
    assert!(
        reprint(format!("@a = global i64 {}", (0..20).fold("1".to_owned(), |it, _| spread(it))).as_bytes()).is_ok()
    );
    assert!(reprint(format!("!0 = {}{}", "!{".repeat(deep), "}".repeat(deep)).as_bytes()).is_ok());
}
