; What is not compiled still passes through the optimizer whole.
target triple = "x86_64-pc-windows-msvc"

; CHECK-LABEL: define void @handle(i1 %v0) personality ptr @__CxxFrameHandler3 {
; CHECK: invoke x86_fastcallcc void @work(i32 inreg 1) #0 to label %b4 unwind label %b1
; CHECK: [[SWITCH:%.*]] = catchswitch within none [label %b2] unwind label %b3
; CHECK: [[PAD:%.*]] = catchpad within [[SWITCH]] [ptr null, i32 64, ptr null]
; CHECK: @work(i32 2) [ "funclet"(token [[PAD]]) ]
; CHECK: catchret from [[PAD]] to label %b4
; CHECK: cleanupret from {{.*}} unwind to caller
; CHECK: br i1 %v0, label %b4, label %b5, !llvm.loop !0, !prof !{!"branch_weights", i32 7, i32 1}
define void @handle(i1 %again) personality ptr @__CxxFrameHandler3 {
  invoke x86_fastcallcc void @work(i32 inreg 1) #0 to label %loop unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %pad = catchpad within %switch [ptr null, i32 64, ptr null]
  call x86_fastcallcc void @work(i32 2) [ "funclet"(token %pad) ]
  catchret from %pad to label %loop
cleanup:
  %tidy = cleanuppad within none []
  cleanupret from %tidy unwind to caller
loop:
  br i1 %again, label %loop, label %cold, !prof !1, !llvm.loop !0
cold:
  ret void
}

declare x86_fastcallcc void @work(i32 inreg)
declare i32 @__CxxFrameHandler3(...)

; CHECK: attributes #0 = { cold "key"="value" }
attributes #0 = { cold "key"="value" }

!0 = distinct !{!0}
!1 = !{!"branch_weights", i32 7, i32 1}
