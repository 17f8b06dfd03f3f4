define void @f() {
  call void asm sideeffect "ldadd x0, x1, [x2]", ""() ; reject: target feature \+lse
  ret void
}
