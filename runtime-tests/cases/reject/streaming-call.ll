declare void @streaming() "aarch64_pstate_sm_enabled"

define void @caller() "target-features"="+sme" {
  call void @streaming() ; reject: streaming mode
  ret void
}
