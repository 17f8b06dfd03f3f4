; Which functions get a stack protector.
; code:

; The address escapes through a PHI.
; CODE-LABEL: through_phi
; CODE: __stack_chk_guard
define void @through_phi(i1 %choice) sspstrong {
entry:
  %local = alloca i64
  br i1 %choice, label %other, label %join
other:
  call void @use(ptr null)
  br label %join
join:
  %address = phi ptr [ %local, %entry ], [ null, %other ]
  call void @use(ptr %address)
  ret void
}

; The address escapes through a `select`.
; CODE-LABEL: through_select
; CODE: __stack_chk_guard
define void @through_select(i1 %choice) sspstrong {
  %local = alloca i64
  %address = select i1 %choice, ptr %local, ptr null
  call void @use(ptr %address)
  ret void
}

; An access exceeds the local.
; CODE-LABEL: out_of_bounds
; CODE: __stack_chk_guard
define void @out_of_bounds(i1 %choice) sspstrong {
  %local = alloca i64
  %upper = getelementptr i8, ptr %local, i64 4
  store volatile i64 0, ptr %upper
  ret void
}

; Every access is within the local.
; CODE-LABEL: within_bounds
; CODE-NOT: __stack_chk_guard
define void @within_bounds(i1 %choice) sspstrong {
  %local = alloca i64
  %upper = getelementptr i8, ptr %local, i64 4
  store volatile i32 0, ptr %upper
  ret void
}

; A character array has the threshold size.
; CODE-LABEL: large_buffer
; CODE: __stack_chk_guard
define void @large_buffer(i1 %choice) ssp "stack-protector-buffer-size"="4" {
  %local = alloca [4 x i8]
  call void @use(ptr %local)
  ret void
}

; A buffer is below the default threshold of 8 bytes.
; CODE-LABEL: small_buffer
; CODE-NOT: __stack_chk_guard
define void @small_buffer(i1 %choice) ssp {
  %local = alloca i8, i32 7
  call void @use(ptr %local)
  ret void
}

; The guard is checked before a call that can leave only by unwinding.
; CODE-LABEL: before_throw
; CODE: __stack_chk_fail
define void @before_throw() sspreq {
  call void @throw()
  unreachable
}

declare void @use(ptr)
declare void @throw() noreturn
