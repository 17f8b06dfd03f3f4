declare i32 @personality(...)

define i32 @f(i32 %x) personality ptr @personality {
  %result = invoke i32 asm unwind "bl g", "=r,I"(i32 %x) to label %next unwind label %handler ; reject: operand 1 cannot satisfy
next:
  ret i32 %result
handler:
  %pad = landingpad { ptr, i32 } cleanup
  ret i32 0
}
