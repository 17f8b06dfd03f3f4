; passes: default

; has: phi ptr | store i32 | icmp ne | br i1 | ret void | load i32 | mul
; lacks: alloca
define void @straight_from_a_front_end(ptr noalias %out, ptr %scale, i32 %n) {
entry:
  %i = alloca i32
  store i32 0, ptr %i
  br label %test
test:
  %a = load i32, ptr %i
  %more = icmp slt i32 %a, %n
  br i1 %more, label %body, label %exit
body:
  %s = load i32, ptr %scale
  %square = mul i32 %s, %s
  %b = load i32, ptr %i
  %slot = getelementptr inbounds i32, ptr %out, i32 %b
  store i32 %square, ptr %slot
  %next = add nsw i32 %b, 1
  store i32 %next, ptr %i
  br label %test
exit:
  ret void
}

; has: alloca | add i32
define i32 @optnone_is_left_alone() noinline optnone {
  %a = alloca i32
  store i32 1, ptr %a
  %r = add i32 1, 2
  ret i32 %r
}
