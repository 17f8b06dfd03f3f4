; A loop that tests at its top is turned so that each iteration takes one branch, and cold code goes last.
; code:
; CODE-LABEL: scan:
; CODE: {{ b #}}
; CODE-NOT: {{ b #}}
; CODE: CALL26 step
; CODE-NOT: {{ b #}}
; CODE: CALL26 is_done
; CODE-NOT: {{ b #}}
; CODE: ret
; CODE: CALL26 fail

declare i32 @is_done()
declare void @prepare()
declare void @step()
declare void @fail() cold noreturn

define void @scan(i1 %is_broken) {
entry:
  br i1 %is_broken, label %broken, label %start
start:
  call void @prepare()
  br label %test
broken:
  call void @fail()
  unreachable
test:
  %done = call i32 @is_done() noduplicate
  %stops = icmp eq i32 %done, 5
  br i1 %stops, label %exit, label %body
body:
  call void @step()
  br label %test
exit:
  ret void
}
