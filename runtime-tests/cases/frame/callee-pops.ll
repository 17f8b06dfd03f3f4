; tailcc functions jump to each other with more and with fewer arguments on the stack, in constant space.
; run:
; expect: 3000000 3000000

declare i32 @printf(ptr, ...)

@format = private constant [9 x i8] c"%ld %ld\0A\00"

define tailcc i64 @few(i64 %left, i64 %sum) noinline {
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %again
done:
  ret i64 %sum
again:
  %result = musttail call tailcc i64 @many([8 x i64] zeroinitializer, i64 %left, i64 %sum, i64 1, i64 2, i64 0)
  ret i64 %result
}

define tailcc i64 @many([8 x i64] %registers, i64 %left, i64 %sum, i64 %one, i64 %two, i64 %zero) noinline {
  %fewer = sub i64 %left, %one
  %more = add i64 %sum, %two
  %result = tail call tailcc i64 @some([8 x i64] %registers, i64 %more, i64 %fewer)
  ret i64 %result
}

define tailcc i64 @some([8 x i64] %registers, i64 %sum, i64 %left) noinline {
  %more = add i64 %sum, 1
  %result = musttail call tailcc i64 @few(i64 %left, i64 %more)
  ret i64 %result
}

define i32 @main() {
  %local = alloca i64
  %first = call tailcc i64 @many([8 x i64] zeroinitializer, i64 1000000, i64 0, i64 1, i64 2, i64 0)
  store volatile i64 %first, ptr %local
  %second = call tailcc i64 @some([8 x i64] zeroinitializer, i64 2, i64 999999)
  %kept = load volatile i64, ptr %local
  call i32 (ptr, ...) @printf(ptr @format, i64 %kept, i64 %second)
  ret i32 0
}
