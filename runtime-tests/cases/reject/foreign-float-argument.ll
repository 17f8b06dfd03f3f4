define x86_fp80 @identity(x86_fp80 %x) { ; reject: x86_fp80
  ret x86_fp80 %x
}
