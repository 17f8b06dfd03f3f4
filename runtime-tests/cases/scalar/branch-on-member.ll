; A condition that is branched on is still there for the structure that it was put into, as in Rust's `Option`.
; run:
; expect: 1 0 0
target triple = "aarch64-unknown-linux-gnu"

@format = constant [10 x i8] c"%d %d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @both(i1 %first, i32 %number, ptr %failures) noinline {
entry:
  %is.small = icmp ult i32 %number, 256
  %is.some = and i1 %first, %is.small
  %option = insertvalue { i1, i8 } poison, i1 %is.some, 0
  br i1 %is.some, label %done, label %none
none:
  store volatile i32 1, ptr %failures
  br label %done
done:
  %result = phi { i1, i8 } [ %option, %entry ], [ zeroinitializer, %none ]
  %tag = extractvalue { i1, i8 } %result, 0
  %wide = zext i1 %tag to i32
  ret i32 %wide
}

define i32 @main() {
  %failures = alloca i32
  %a = call i32 @both(i1 true, i32 7, ptr %failures)
  %b = call i32 @both(i1 true, i32 301, ptr %failures)
  %c = call i32 @both(i1 false, i32 7, ptr %failures)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
