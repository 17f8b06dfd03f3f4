; Arithmetic that widens only to avoid overflow stays in its own lanes.
; golden: -mattr=+sve2

%B = type <vscale x 16 x i8>
%W = type <vscale x 16 x i32>
%V = type <vscale x 4 x i32>
%D = type <vscale x 2 x i64>
%Q = type <vscale x 2 x i128>

define %V @sum_of_differences(%V %sums, %B %a, %B %b) {
  %x = zext %B %a to %W
  %y = zext %B %b to %W
  %difference = sub %W %x, %y
  %distance = call %W @llvm.abs(%W %difference, i1 true)
  %r = call %V @llvm.vector.partial.reduce.add(%V %sums, %W %distance)
  ret %V %r
}

define %B @mean(%B %a, %B %b) {
  %x = zext %B %a to %W
  %y = zext %B %b to %W
  %biased = add %W %x, splat (i32 1)
  %sum = add %W %biased, %y
  %half = lshr %W %sum, splat (i32 1)
  %r = trunc %W %half to %B
  ret %B %r
}

define %D @high_product(%D %a, %D %b) {
  %x = sext %D %a to %Q
  %y = sext %D %b to %Q
  %product = mul %Q %x, %y
  %high = lshr %Q %product, splat (i128 64)
  %r = trunc %Q %high to %D
  ret %D %r
}
