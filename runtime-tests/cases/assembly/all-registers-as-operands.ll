; Thirty inputs, and an output that shares the register of one.
; run:
; expect: 465
@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  %sum = call i64 asm ".irp reg, $1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30; fmov d1, \5Creg; add d0, d0, d1; .endr; fmov $0, d0",
    "=r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,r,{d0},~{d1}"(
    i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8, i64 9, i64 10, i64 11, i64 12, i64 13, i64 14, i64 15,
    i64 16, i64 17, i64 18, i64 19, i64 20, i64 21, i64 22, i64 23, i64 24, i64 25, i64 26, i64 27, i64 28, i64 29, i64 30, double 0.0)
  call i32 (ptr, ...) @printf(ptr @format, i64 %sum)
  ret i32 0
}
