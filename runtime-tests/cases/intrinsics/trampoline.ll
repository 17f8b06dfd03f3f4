; A trampoline passes its chain in the register for `nest`, and makes the object ask for an executable stack.
; run:
; link: -static -Wl,-z,execstack
; object:
; OBJECT: .note.GNU-stack PROGBITS {{.*}} X

define i32 @add(ptr nest %chain, i32 %x) {
  %y = load i32, ptr %chain
  %sum = add i32 %x, %y
  ret i32 %sum
}

define i32 @main() {
  %code = alloca [32 x i8], align 8
  %y = alloca i32
  store i32 -5, ptr %y
  call void @llvm.init.trampoline(ptr %code, ptr @add, ptr %y)
  %callee = call ptr @llvm.adjust.trampoline(ptr %code)
  %zero = call i32 %callee(i32 5)
  ret i32 %zero
}
