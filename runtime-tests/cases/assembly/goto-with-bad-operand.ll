define i32 @f(i32 %x) {
entry:
  callbr void asm sideeffect "b $1", "I,!i"(i32 %x) to label %next [label %other] ; reject: operand 0 cannot satisfy
next:
  br label %other
other:
  %result = phi i32 [1, %entry], [2, %next]
  ret i32 %result
}
