; Attributes and profile counts choose the prefix of a function's section.
; object: -function-sections

; OBJECT: .text.hot.marked_hot PROGBITS
; OBJECT: .text.unlikely.marked_cold PROGBITS
; OBJECT: .text.hot.often_called PROGBITS
; OBJECT: .text.unlikely.never_called PROGBITS
; OBJECT: .text.lukewarm PROGBITS
; OBJECT: .text.hot.long_loop PROGBITS
; OBJECT: .text.unprofiled PROGBITS
define void @marked_hot() hot !prof !{!"function_entry_count", i64 0} { ret void }
define void @marked_cold() cold { ret void }
define void @often_called() cold !prof !{!"function_entry_count", i64 500} { ret void }
define void @never_called() !prof !{!"function_entry_count", i64 0} { ret void }
define void @lukewarm() !prof !{!"function_entry_count", i64 50} { ret void }

define void @long_loop(ptr %flag) !prof !{!"function_entry_count", i64 1} {
  br label %loop
loop:
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %exit, !prof !{!"branch_weights", i32 1000, i32 1}
exit:
  ret void
}

define void @unprofiled() { ret void }

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"ProfileSummary", !{!{!"ProfileFormat", !"InstrProf"}, !{!"DetailedSummary", !1}}}
!1 = !{!{i32 10000, i64 9000, i32 1}, !{i32 990000, i64 500, i32 2}, !{i32 999999, i64 2, i32 9}}
