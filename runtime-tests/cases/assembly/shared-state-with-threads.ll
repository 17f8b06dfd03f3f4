; The module is large enough for several threads, and each function uses what the one before it defines.
; run: -j4
; expect: 600
module asm ".set count, 0"

; repeat: 600
define void @step$i() {
  call void asm sideeffect ".set count, count + 1 // Padding that takes the module past the size for threads.", ""()
  ret void
}
; end

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  %count = call i32 asm "mov $0, count", "=r"()
  call i32 (ptr, ...) @printf(ptr @format, i32 %count)
  ret i32 0
}
