; mcc -target aarch64 examples/hello.ll -o hello.o
; aarch64-linux-gnu-gcc -static hello.o -o hello && qemu-aarch64 ./hello

target triple = "aarch64-unknown-linux-gnu"

@greeting = private unnamed_addr constant [16 x i8] c"Hello, AArch64!\00"

define i32 @main() {
  call i32 @puts(ptr @greeting)
  ret i32 0
}

declare i32 @puts(ptr)
