; The last rule of a statement applies before the epilogue remembers the frame, so a later call can be unwound.
; run:
; assemble:
; with: exceptions-pass-through.cpp
; expect: caught
@message = private constant [7 x i8] c"caught\00"
declare i32 @puts(ptr)
declare void @throw_if_nonzero(i64)
declare i32 @__gxx_personality_v0(...)

define void @relay(i64 %throws) noinline uwtable {
  call void @throw_if_nonzero(i64 0)
  %is_quiet = icmp eq i64 %throws, 0
  br i1 %is_quiet, label %quiet, label %loud, !prof !0
quiet:
  call void asm sideeffect "sub sp, sp, 32; .cfi_adjust_cfa_offset 32; add sp, sp, 32; .cfi_adjust_cfa_offset -32", ""()
  ret void
loud:
  call void @throw_if_nonzero(i64 %throws)
  unreachable
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  invoke void @relay(i64 1) to label %wrong unwind label %handler
wrong:
  ret i32 1
handler:
  %pad = landingpad { ptr, i32 } catch ptr null
  call i32 @puts(ptr @message)
  ret i32 0
}

!0 = !{!"branch_weights", i32 100, i32 1}
