define void @f() {
  call void asm sideeffect "1: nop", ""()
  call void asm sideeffect "b 1f", ""() ; reject: a numbered label is not defined
  ret void
}
