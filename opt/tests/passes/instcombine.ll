; passes: instcombine
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128"

; 100 + 100 overflows though neither step need do so.
; has: add i8
; lacks: nsw
define i8 @joined_sum_loses_its_flag(i8 %x) {
  %a = add nsw i8 %x, 100
  %b = add nsw i8 %a, 100
  ret i8 %b
}

; has: ret i1 true
define i1 @known_bits_settle_a_comparison(i8 %x) {
  %wide = zext i8 %x to i32
  %half = lshr i32 %wide, 1
  %small = icmp slt i32 %half, 128
  ret i1 %small
}

; has: sdiv i32
define i32 @signed_division_rounds_towards_zero(i32 %x) {
  %a = sdiv i32 %x, 4
  ret i32 %a
}

; has: fadd double | fmul double | fdiv double
; lacks: fsub
define double @only_exact_float_identities(double %x) {
  %a = fadd double %x, 0.0
  %b = fsub double %a, 0.0
  %c = fdiv double %b, 4.0
  %d = fdiv double %c, 3.0
  ret double %d
}

; has: add i32 | phi i32 | ret
; lacks: add i32 7
define i32 @operation_into_phi(i1 %c, i32 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %v = phi i32 [ 7, %entry ], [ %x, %side ]
  %r = add i32 %v, 1
  ret i32 %r
}

; has: freeze i32 | phi i32 | add i32
; lacks: nsw
define i32 @freeze_into_recurrence(i32 %start) {
entry:
  br label %loop
loop:
  %i = phi i32 [ %start, %entry ], [ %next, %loop ]
  %f = freeze i32 %i
  %next = add nsw i32 %i, 1
  %more = call i1 @more(i32 %f)
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}

; has: invoke | phi i32 | freeze i32
define i32 @no_room_to_freeze_an_invoke(i1 %c) personality ptr @more {
entry:
  br i1 %c, label %call, label %join
call:
  %got = invoke i32 @produce() to label %join unwind label %pad
join:
  %v = phi i32 [ %got, %call ], [ 1, %entry ]
  %f = freeze i32 %v
  ret i32 %f
pad:
  %thrown = landingpad { ptr, i32 } cleanup
  ret i32 0
}

; has: phi i32
; lacks: phi i96
define i32 @slices_a_cycle(i96 %a, i96 %b) {
entry:
  br label %loop
loop:
  %p = phi i96 [ %a, %entry ], [ %q, %loop ]
  %q = phi i96 [ %b, %entry ], [ %p, %loop ]
  %high = lshr i96 %p, 64
  %piece = trunc i96 %high to i32
  %more = call i1 @more(i32 %piece)
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %piece
}

; has: catchswitch | phi i96
define i32 @no_room_to_slice_in_a_catchswitch(i96 %a, i96 %b) personality ptr @more {
entry:
  invoke i32 @produce() to label %next unwind label %dispatch
next:
  invoke i32 @produce() to label %done unwind label %cleanup
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %caught = catchpad within %switch []
  catchret from %caught to label %done
cleanup:
  %v = phi i96 [ %a, %dispatch ], [ %b, %next ]
  %pad = cleanuppad within none []
  %piece = trunc i96 %v to i32
  call i1 @more(i32 %piece) [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
done:
  ret i32 0
}

declare i1 @more(i32)
declare i32 @produce()
