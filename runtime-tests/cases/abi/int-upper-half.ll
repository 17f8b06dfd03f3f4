; An `i32` that is moved on its way to an argument or a result is moved as a W register, which clears the upper half.
; The ABI leaves that half undefined, but assembly that reads an `int` as an X register relies on it.
; The C file passes values with a nonzero upper half, and reads whole registers.
; run:

define i32 @keep_across_call(i32 %value) {
  call void @scramble()
  ret i32 %value
}

define i32 @reload_after_spill(i32 %value) "frame-pointer"="all" {
  call preserve_nonecc void @scramble()
  ret i32 %value
}

define i32 @swap_arguments(i32 %first, i32 %second) {
  call void @check_arguments(i32 %second, i32 %first)
  ret i32 0
}

define i32 @pass_truncations(i64 %first, i64 %second) {
  %sum = add i64 %first, %second
  %narrow_sum = trunc i64 %sum to i32
  %narrow_first = trunc i64 %first to i32
  call void @check_arguments(i32 %narrow_sum, i32 %narrow_first)
  ret i32 0
}

define i32 @choose_through_phi(i32 %first, i32 %second) {
entry:
  %is_zero = icmp eq i32 %first, 0
  br i1 %is_zero, label %other, label %join
other:
  call void @scramble()
  br label %join
join:
  %chosen = phi i32 [ %second, %entry ], [ %first, %other ]
  ret i32 %chosen
}

define i64 @pass_to_assembly(i32 %value) {
  %register = call i64 asm "mov $0, x5", "=r,{x5}"(i32 %value)
  ret i64 %register
}

declare void @scramble()
declare void @check_arguments(i32, i32)
