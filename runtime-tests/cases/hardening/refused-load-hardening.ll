define void @f() speculative_load_hardening { ; reject: speculative_load_hardening is not supported
  ret void
}
