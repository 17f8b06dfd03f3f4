; A trap with "trap-func-name" calls that function, and a sanitizer's trap passes its kind.
; run:
; expect: debug
; expect: kind 200
; expect: fatal

@debug = constant [6 x i8] c"debug\00"
@kind = constant [9 x i8] c"kind %d\0A\00"
@fatal = constant [6 x i8] c"fatal\00"

define void @handle_debug_trap() {
  call i32 @puts(ptr @debug)
  ret void
}

define void @handle_sanitizer_trap(i32 %kind) {
  call i32 (ptr, ...) @printf(ptr @kind, i32 %kind)
  call void @llvm.trap() "trap-func-name"="handle_trap"
  unreachable
}

define void @handle_trap() {
  call i32 @puts(ptr @fatal)
  call void @exit(i32 0)
  unreachable
}

define i32 @main() {
  call void @llvm.debugtrap() "trap-func-name"="handle_debug_trap"
  call void @llvm.ubsantrap(i8 200) #0
  unreachable
}

declare i32 @puts(ptr)
declare i32 @printf(ptr, ...)
declare void @exit(i32)

attributes #0 = { nomerge "trap-func-name"="handle_sanitizer_trap" }
