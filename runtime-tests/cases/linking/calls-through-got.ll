; `nonlazybind` and the module flag "RtLibUseGOT" call through the GOT, unless the callee is in the same linkage unit.
; object: -relocation-model=pic
; OBJECT: R_AARCH64_ADR_GOT_PAGE {{.*}} imported
; OBJECT: R_AARCH64_CALL26 {{.*}} local
; OBJECT: R_AARCH64_ADR_GOT_PAGE {{.*}} memcpy
; OBJECT: R_AARCH64_ADR_GOT_PAGE {{.*}} imported
; OBJECT-NOT: R_AARCH64_JUMP26

define void @call_each(ptr %to, ptr %from, i64 %size) {
  call void @imported()
  call void @local()
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 %size, i1 false)
  tail call void @imported()
  ret void
}

declare void @imported() nonlazybind
declare dso_local void @local() nonlazybind

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"RtLibUseGOT", i32 1}
