; One function without landing pads withdraws the module's promise of them.
; object:
; OBJECT: Properties: aarch64 feature: PAC{{$}}

define void @f() "branch-target-enforcement"="false" {
  ret void
}

!llvm.module.flags = !{!0, !1}
!0 = !{i32 8, !"branch-target-enforcement", i32 1}
!1 = !{i32 8, !"sign-return-address", i32 1}
