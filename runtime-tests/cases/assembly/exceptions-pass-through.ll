; Exceptions leave `asm unwind` for a landing pad, through frames that assembly describes.
; run:
; assemble:
; expect: 7 42

; The frame of this function is given by an escaped expression, sp + 16, and by a relative rule.
module asm "relay: .cfi_startproc simple; .cfi_def_cfa sp, 0; str x30, [sp, -16]!; .cfi_adjust_cfa_offset 16"
module asm ".cfi_rel_offset x30, 0; .cfi_escape 0x0f, 2; .cfi_escape 0x8f, 16"
module asm "bl throw_if_nonzero; ldr x30, [sp], 16; ret; .cfi_endproc"

@format = private constant [9 x i8] c"%ld %ld\0A\00"
declare i32 @printf(ptr, ...)
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()

define i64 @catch(i64 %throws, i64 %kept) noinline personality ptr @__gxx_personality_v0 {
  %result = invoke i64 asm sideeffect unwind "bl relay; mov x1, 7",
      "={x1},{x0},~{x0},~{x2},~{x3},~{x4},~{x5},~{x6},~{x7},~{x8},~{x9},~{x10},~{x11},~{x12},~{x13},~{x14},~{x15},~{x17},~{x18},~{lr}"(i64 %throws)
      to label %normal unwind label %handler
normal:
  ret i64 %result
handler:
  %pad = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %pad, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  ret i64 %kept
}

define i32 @main() {
  %returned = call i64 @catch(i64 0, i64 41)
  %caught = call i64 @catch(i64 1, i64 42)
  call i32 (ptr, ...) @printf(ptr @format, i64 %returned, i64 %caught)
  ret i32 0
}
