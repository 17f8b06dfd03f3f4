; `va_arg` takes values from both save areas and then from the stack; an `i128` skips an odd register.
; run:
; expect: 1 2 3.5 4 5 6

@format = private constant [23 x i8] c"%d %ld %.1f %ld %d %d\0A\00"
declare i32 @printf(ptr, ...)

define void @show(i64, i64, i64, i64, ...) noinline {
  %list = alloca [32 x i8], align 8
  call void @llvm.va_start(ptr %list)
  %a = va_arg ptr %list, i32
  %b = va_arg ptr %list, i128
  %c = va_arg ptr %list, double
  %d = va_arg ptr %list, i64
  %e = va_arg ptr %list, i128
  %f = va_arg ptr %list, i32
  %b.low = trunc i128 %b to i64
  %e.low = trunc i128 %e to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i64 %b.low, double %c, i64 %d, i32 %e.low, i32 %f)
  call void @llvm.va_end(ptr %list)
  ret void
}

define i32 @main() {
  call void (i64, i64, i64, i64, ...) @show(i64 0, i64 0, i64 0, i64 0, i32 1, i128 2, double 3.5, i64 4, i128 5, i32 6)
  ret i32 0
}
