; Pointers in the address spaces 270 (sign-extended) and 271 (zero-extended) have 32 bits.
; run:
; run: -mattr=+lse
; expect: load fffffffffffffff0 fffffff0
; expect: store 4d00001234 4d00001234
; expect: offset 10 fffffffffffffff8
; expect: integer fffffff0 ffffffff80000001
; expect: compare 1 1
; expect: argument 89abcdef ffffffff89abcdef
; expect: atomic 4d00000007 fffffffffffffff0
; expect: constant 4d00001000 fffffffffffffff0
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"

@minus_16 = global { i32, i32 } { i32 -16, i32 77 }, align 8
@cell = global { i32, i32 } { i32 0, i32 77 }, align 8
@initialized = global { ptr addrspace(271), i32 } { ptr addrspace(271) inttoptr (i32 4096 to ptr addrspace(271)), i32 77 }
@format = constant [12 x i8] c"%s %lx %lx\0A\00"
@load = constant [5 x i8] c"load\00"
@store = constant [6 x i8] c"store\00"
@offset = constant [7 x i8] c"offset\00"
@integer = constant [8 x i8] c"integer\00"
@compare = constant [8 x i8] c"compare\00"
@argument = constant [9 x i8] c"argument\00"
@atomic = constant [7 x i8] c"atomic\00"
@constant = constant [9 x i8] c"constant\00"

define ptr @widen_unsigned(ptr addrspace(271) %pointer) noinline {
  %wide = addrspacecast ptr addrspace(271) %pointer to ptr
  ret ptr %wide
}

define ptr @widen_signed(ptr addrspace(270) %pointer) noinline {
  %wide = addrspacecast ptr addrspace(270) %pointer to ptr
  ret ptr %wide
}

; The loop passes must keep the index width of the pointer.
define i32 @sum_elements(ptr addrspace(271) %base, i32 %count) {
entry:
  br label %loop
loop:
  %index = phi i32 [ 0, %entry ], [ %next_index, %loop ]
  %cursor = phi ptr addrspace(271) [ %base, %entry ], [ %next_cursor, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %next_sum, %loop ]
  %address = getelementptr [3 x i32], ptr addrspace(271) %base, i32 %index, i32 1
  %element = load i32, ptr addrspace(271) %address
  store i128 0, ptr addrspace(271) %cursor
  %next_sum = add i32 %sum, %element
  %next_index = add nuw nsw i32 %index, 1
  %next_cursor = getelementptr i32, ptr addrspace(271) %cursor, i32 5
  %is_done = icmp eq i32 %next_index, %count
  br i1 %is_done, label %exit, label %loop
exit:
  ret i32 %next_sum
}

define i64 @get_dirty_bits() noinline {
  ret i64 u0x0123456789abcdef
}

define i32 @main() {
  %signed = load ptr addrspace(270), ptr @minus_16
  %unsigned = load ptr addrspace(271), ptr @minus_16
  %signed_wide = addrspacecast ptr addrspace(270) %signed to ptr
  %unsigned_wide = addrspacecast ptr addrspace(271) %unsigned to ptr
  call i32 (ptr, ...) @printf(ptr @format, ptr @load, ptr %signed_wide, ptr %unsigned_wide)

  %narrowed = addrspacecast ptr inttoptr (i64 u0x500001234 to ptr) to ptr addrspace(271)
  store ptr addrspace(271) %narrowed, ptr @cell
  %stored = load i64, ptr @cell
  store atomic ptr addrspace(271) %narrowed, ptr @cell release, align 4
  %stored_atomically = load i64, ptr @cell
  call i32 (ptr, ...) @printf(ptr @format, ptr @store, i64 %stored, i64 %stored_atomically)

  %wrapped = getelementptr i64, ptr addrspace(271) %unsigned, i32 4
  %advanced = getelementptr i8, ptr addrspace(270) %signed, i64 8
  %wrapped_wide = addrspacecast ptr addrspace(271) %wrapped to ptr
  %advanced_wide = addrspacecast ptr addrspace(270) %advanced to ptr
  call i32 (ptr, ...) @printf(ptr @format, ptr @offset, ptr %wrapped_wide, ptr %advanced_wide)

  %bits = ptrtoint ptr addrspace(270) %signed to i64
  %converted = inttoptr i64 u0x180000001 to ptr addrspace(270)
  %converted_wide = addrspacecast ptr addrspace(270) %converted to ptr
  call i32 (ptr, ...) @printf(ptr @format, ptr @integer, i64 %bits, ptr %converted_wide)

  %is_negative = icmp slt ptr addrspace(271) %unsigned, null
  %is_above = icmp ugt ptr addrspace(271) %unsigned, %wrapped
  %negative = zext i1 %is_negative to i64
  %above = zext i1 %is_above to i64
  call i32 (ptr, ...) @printf(ptr @format, ptr @compare, i64 %negative, i64 %above)

  ; The upper half of an argument or result is undefined.
  %parameter = call ptr @widen_unsigned(i64 u0x0123456789abcdef)
  %result = call ptr addrspace(270) @get_dirty_bits()
  %result_wide = addrspacecast ptr addrspace(270) %result to ptr
  call i32 (ptr, ...) @printf(ptr @format, ptr @argument, ptr %parameter, ptr %result_wide)

  atomicrmw xchg ptr @cell, ptr addrspace(270) %signed seq_cst
  %seven = inttoptr i32 7 to ptr addrspace(270)
  %exchange = cmpxchg ptr @cell, ptr addrspace(270) %signed, ptr addrspace(270) %seven seq_cst seq_cst
  %old = extractvalue { ptr addrspace(270), i1 } %exchange, 0
  %old_wide = addrspacecast ptr addrspace(270) %old to ptr
  %exchanged = load i64, ptr @cell
  call i32 (ptr, ...) @printf(ptr @format, ptr @atomic, i64 %exchanged, ptr %old_wide)

  %image = load volatile i64, ptr @initialized, align 4
  %literal = call ptr @widen_signed(ptr addrspace(270) inttoptr (i32 -16 to ptr addrspace(270)))
  call i32 (ptr, ...) @printf(ptr @format, ptr @constant, i64 %image, ptr %literal)
  ret i32 0
}

declare i32 @printf(ptr, ...)
