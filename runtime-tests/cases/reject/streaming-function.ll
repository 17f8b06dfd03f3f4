define void @streaming() "aarch64_pstate_sm_body" "target-features"="+sme" { ; reject: streaming mode
  ret void
}
