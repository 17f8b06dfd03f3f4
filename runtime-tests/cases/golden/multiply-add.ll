; Shifts, extensions and products fold into the instruction that uses them.
; golden:

define i64 @scaled(i64 %base, i32 %index) {
  %wide = sext i32 %index to i64
  %offset = shl i64 %wide, 3
  %sum = add i64 %base, %offset
  ret i64 %sum
}

define i32 @product(i32 %a, i32 %b, i32 %c) {
  %product = mul i32 %a, %b
  %sum = add i32 %product, %c
  ret i32 %sum
}
