; Exclusive loops and `casp` keep out of reserved registers.
; code: -mattr=+reserve-x9,+reserve-x10,+reserve-x13,+reserve-x15
; code: -mattr=+lse,+reserve-x9,+reserve-x10,+reserve-x13,+reserve-x15
; run: -mattr=+reserve-x9,+reserve-x10,+reserve-x13,+reserve-x15
; run: -mattr=+lse,+reserve-x9,+reserve-x10,+reserve-x13,+reserve-x15
; CODE: main
; CODE-NOT: {{ [wx](9|10|13|15)([],]|$)}}

@word = global i64 1
@pair = global i128 5, align 16

define i32 @main() {
  %one = atomicrmw add ptr @word, i64 2 seq_cst
  cmpxchg ptr @word, i64 3, i64 %one seq_cst seq_cst
  %five = atomicrmw add ptr @pair, i128 -5 seq_cst
  %word = load i64, ptr @word
  %pair = load i128, ptr @pair
  %word_differs = icmp ne i64 %word, 1
  %pair_differs = icmp ne i128 %pair, 0
  %differs = or i1 %word_differs, %pair_differs
  %status = zext i1 %differs to i32
  ret i32 %status
}
