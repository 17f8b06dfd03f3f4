; A value that cancels out of an index does not exist before the loop, where a first index would be computed from it.
; compile: -mattr=+complxnum

define void @in_an_address(ptr %a, float %c, float %d, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%i.next, %join]
  %p = getelementptr [2 x float], ptr %a, i64 %i
  %q = getelementptr float, ptr %p, i64 1
  %x = load float, ptr %p
  %y = load float, ptr %q
  %xc = fmul float %x, %c
  %yd = fmul float %y, %d
  %xd = fmul float %x, %d
  %yc = fmul float %y, %c
  %re = fsub float %xc, %yd
  %im = fadd float %xd, %yc
  %is.nan = fcmp uno float %re, 0.0
  br i1 %is.nan, label %rare, label %join
rare:
  br label %join
join:
  %extra = phi i64 [0, %loop], [1, %rare]
  %both = add i64 %i, %extra
  %index = sub i64 %both, %extra
  %second = getelementptr [2 x float], ptr %a, i64 %index
  %beside = getelementptr float, ptr %second, i64 -1
  store float %re, ptr %beside
  store float %im, ptr %second
  %i.next = add i64 %i, 1
  %is.done = icmp eq i64 %i.next, %n
  br i1 %is.done, label %exit, label %loop
exit:
  ret void
}

define void @in_an_operand(ptr %out, ptr %in, i64 %n, i64 %m) {
entry:
  br label %outer
outer:
  %i = phi i64 [0, %entry], [%i.next, %after]
  br label %inner
inner:
  %k = phi i64 [0, %outer], [%k.next, %inner]
  %re = phi float [0.0, %outer], [%re.next, %inner]
  %im = phi float [0.0, %outer], [%im.next, %inner]
  %both = add i64 %i, %k
  %index = sub i64 %both, %k
  %scale = sitofp i64 %index to float
  %p = getelementptr [2 x float], ptr %in, i64 %both
  %q = getelementptr float, ptr %p, i64 1
  %x = load float, ptr %p
  %y = load float, ptr %q
  %sx = fmul float %x, %scale
  %sy = fmul float %y, %scale
  %re.next = fadd float %re, %sx
  %im.next = fadd float %im, %sy
  %k.next = add i64 %k, 1
  %is.summed = icmp eq i64 %k.next, %m
  br i1 %is.summed, label %after, label %inner
after:
  %second = getelementptr [2 x float], ptr %out, i64 %i
  %beside = getelementptr float, ptr %second, i64 1
  store float %re.next, ptr %second
  store float %im.next, ptr %beside
  %i.next = add i64 %i, 1
  %is.done = icmp eq i64 %i.next, %n
  br i1 %is.done, label %exit, label %outer
exit:
  ret void
}
