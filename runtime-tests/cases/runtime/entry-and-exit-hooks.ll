; Hooks get the function and its return address, at the entry and before each way out.
; run:
; expect: mcount
; expect: enter
; expect: exit
; expect: mcount
; expect: enter
; expect: exit
; expect: callee
@caller = global ptr null
@mcount.text = constant [7 x i8] c"mcount\00"
@enter.text = constant [6 x i8] c"enter\00"
@exit.text = constant [5 x i8] c"exit\00"
@callee.text = constant [7 x i8] c"callee\00"
declare i32 @puts(ptr)

define void @__mcount(ptr %caller) {
  store ptr %caller, ptr @caller
  call i32 @puts(ptr @mcount.text)
  ret void
}

define void @report(ptr %function, ptr %caller, ptr %text) {
  %expected = load ptr, ptr @caller
  %has_caller = icmp eq ptr %caller, %expected
  %has_function = icmp eq ptr %function, @hooked
  %is_right = and i1 %has_caller, %has_function
  %line = select i1 %is_right, ptr %text, ptr @callee.text
  call i32 @puts(ptr %line)
  ret void
}

define void @__cyg_profile_func_enter(ptr %function, ptr %caller) {
  call void @report(ptr %function, ptr %caller, ptr @enter.text)
  ret void
}

define void @__cyg_profile_func_exit(ptr %function, ptr %caller) {
  call void @report(ptr %function, ptr %caller, ptr @exit.text)
  ret void
}

define i32 @callee(i32 %x) {
  call i32 @puts(ptr @callee.text)
  ret i32 0
}

define i32 @hooked(i32 %x) noinline "instrument-function-entry-inlined"="\01__mcount"
    "instrument-function-entry"="__cyg_profile_func_enter" "instrument-function-exit-inlined"="__cyg_profile_func_exit" {
  %is_last = icmp eq i32 %x, 7
  br i1 %is_last, label %forward, label %return
forward:
  %result = musttail call i32 @callee(i32 %x)
  ret i32 %result
return:
  ret i32 %x
}

define i32 @main() {
  %six = call i32 @hooked(i32 6)
  %seven = add i32 %six, 1
  %status = call i32 @hooked(i32 %seven)
  ret i32 %status
}
