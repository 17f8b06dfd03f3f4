; passes: vector-combine

; lacks: shufflevector
define <4 x i32> @shuffles_cancel(<4 x i32> %v) {
  %a = shufflevector <4 x i32> %v, <4 x i32> poison, <4 x i32> <i32 1, i32 2, i32 3, i32 0>
  %b = shufflevector <4 x i32> %a, <4 x i32> poison, <4 x i32> <i32 3, i32 0, i32 1, i32 2>
  ret <4 x i32> %b
}

; has: <i32 1, i32 0>
; lacks: element
define <2 x i64> @moved_lanes_are_a_shuffle(<2 x i64> %v) {
  %low = extractelement <2 x i64> %v, i64 0
  %high = extractelement <2 x i64> %v, i64 1
  %a = insertelement <2 x i64> poison, i64 %high, i64 0
  %b = insertelement <2 x i64> %a, i64 %low, i64 1
  ret <2 x i64> %b
}

; has: load i16 | store
define i16 @one_lane_is_loaded_before_the_store(ptr %p) {
  %v = load <8 x i16>, ptr %p
  store i128 0, ptr %p
  %r = extractelement <8 x i16> %v, i64 5
  ret i16 %r
}

; has: add <4 x i32> | sub <4 x i32>
define <8 x i32> @each_operation_works_on_its_half(<8 x i32> %a, <8 x i32> %b) {
  %m = shufflevector <8 x i32> %b, <8 x i32> poison, <8 x i32> <i32 0, i32 4, i32 1, i32 5, i32 2, i32 6, i32 3, i32 7>
  %x = add <8 x i32> %a, %m
  %y = sub <8 x i32> %a, %m
  %r = shufflevector <8 x i32> %x, <8 x i32> %y, <8 x i32> <i32 0, i32 9, i32 2, i32 11, i32 4, i32 13, i32 6, i32 15>
  ret <8 x i32> %r
}
