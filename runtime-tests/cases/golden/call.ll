; A global is reached directly only if it is known to be near.
; golden:

@near = dso_local global i32 0
@far = external global i32

define void @copy() {
  %value = load i32, ptr @far
  store i32 %value, ptr @near
  tail call void @done()
  ret void
}

declare void @done()

!llvm.module.flags = !{!0}
!0 = !{i32 7, !"PIE Level", i32 2}
