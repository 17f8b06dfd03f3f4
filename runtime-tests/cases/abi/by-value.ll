; A `byval` argument is a copy, also through a `musttail` call; and a result too large for registers comes back whole.
; run:

%block = type [40 x i64]

define [10 x i64] @spoil(ptr byval(%block) %copy, i64 %x) noinline {
  %last = getelementptr i64, ptr %copy, i64 39
  %old = load i64, ptr %last
  store volatile i64 0, ptr %last
  %sum = add i64 %old, %x
  %result = insertvalue [10 x i64] zeroinitializer, i64 %sum, 9
  ret [10 x i64] %result
}

define [10 x i64] @forward(ptr byval(%block) %copy, i64 %x) noinline {
  %result = musttail call [10 x i64] @spoil(ptr byval(%block) %copy, i64 3)
  ret [10 x i64] %result
}

define i32 @main() {
  %block = alloca %block
  %last = getelementptr i64, ptr %block, i64 39
  store i64 7, ptr %last
  %result = call [10 x i64] @forward(ptr byval(%block) %block, i64 0)
  %ten = extractvalue [10 x i64] %result, 9
  %seven = load volatile i64, ptr %last
  %sum = add i64 %ten, %seven
  %wrong = icmp ne i64 %sum, 17
  %status = zext i1 %wrong to i32
  ret i32 %status
}
