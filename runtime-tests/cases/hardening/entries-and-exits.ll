; What each hardening option adds at a function's entry and exits.
; golden:

declare void @callee()

define void @signed_with_key_b() "sign-return-address"="non-leaf" "sign-return-address-key"="b_key" "branch-target-enforcement" {
  call void @callee()
  ret void
}

define void @unsigned_leaf() "sign-return-address"="non-leaf" "branch-target-enforcement" {
  ret void
}

define void @signed_leaf() "sign-return-address"="all" {
  ret void
}

define void @shadow_stack() shadowcallstack "target-features"="+reserve-x18" {
  call void @callee()
  ret void
}

define void @patchable() "patchable-function-entry"="2" "branch-target-enforcement" {
  ret void
}

define void @naked() naked "frame-pointer"="all" {
  call void asm sideeffect "mov x19, #1; ret", "~{x19}"()
  unreachable
}

define i64 @clears_used(i64 %a, i64 %b) "zero-call-used-regs"="used-gpr-arg" {
  %sum = add i64 %a, %b
  ret i64 %sum
}

define void @no_straight_line_speculation(ptr %callee) "target-features"="+harden-sls-retbr,+harden-sls-blr" {
  call void %callee()
  ret void
}

define i64 @erratum_835769(ptr %p, i64 %a, i64 %b) "target-features"="+fix-cortex-a53-835769" {
  %c = load i64, ptr %p
  %product = mul i64 %a, %b
  %sum = add i64 %product, %c
  ret i64 %sum
}
