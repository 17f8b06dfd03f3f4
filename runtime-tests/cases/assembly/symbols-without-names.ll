; An unnamed global and a block address as symbolic operands, and `asm goto` as clang 14 writes it.
; run:
; assemble:
; expect: 5 1
@0 = internal global i32 5
@"a format" = private constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  %value = call i32 asm "adrp $0, $1; ldr ${0:w}, [$0, :lo12:$1]", "=r,S"(ptr @0)
  %format = call ptr asm "adrp $0, $1; add $0, $0, :lo12:$1", "=r,S"(ptr @"a format")
  %address = call ptr asm "adr $0, $1", "=r,S"(ptr blockaddress(@main, %second))
  indirectbr ptr %address, [label %wrong, label %second]
second:
  callbr void asm sideeffect "b ${1:l}", "X,X"(ptr blockaddress(@main, %wrong), ptr blockaddress(@main, %last))
      to label %wrong [label %wrong, label %last]
wrong:
  br label %last
last:
  %reached = phi i32 [1, %second], [0, %wrong]
  call i32 (ptr, ...) @printf(ptr @"a format", i32 %value, i32 %reached)
  ret i32 0
}
