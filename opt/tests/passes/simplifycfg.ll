; passes: simplifycfg

; has: select
; lacks: br
define i32 @cheap_diamond(i1 %c, i32 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  %y = add i32 %x, 1
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %y, %side ]
  ret i32 %r
}

; has: br i1 | udiv
define i32 @division_stays_guarded(i1 %c, i32 %x) {
entry:
  br i1 %c, label %side, label %join
side:
  %y = udiv i32 1, %x
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %y, %side ]
  ret i32 %r
}

; lacks: phi | select
define void @short_circuit_is_threaded(i1 %a) {
entry:
  br i1 %a, label %second, label %test
second:
  %b = call i1 @ask()
  br label %test
test:
  %both = phi i1 [ false, %entry ], [ %b, %second ]
  br i1 %both, label %then, label %done
then:
  call i1 @ask()
  br label %done
done:
  ret void
}

; has: store volatile
; lacks: br i1 | add
define void @reduced_report() {
entry:
  br i1 poison, label %spin, label %spin
spin:
  store volatile i32 0, ptr null
  br label %spin
dead:
  %x = add i32 %x, 1
  br label %dead
}

declare i1 @ask()
