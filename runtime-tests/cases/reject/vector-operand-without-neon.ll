define void @f(double %x) "target-features"="-fp-armv8" {
  call void asm sideeffect "fmov d0, ${0:d}", "w"(double %x) ; reject: lacks the feature .fp-armv8
  ret void
}
