; The saved stack pointer plus `llvm.get.dynamic.area.offset` is the latest dynamic `alloca`, which lies above the
; outgoing arguments.
; run:

define void @take_stack_arguments(ptr %buffer, [8 x i64] %registers, [3 x i64] %stack) noinline {
  ret void
}

define i32 @main(i32 %count) {
  %buffer = alloca i64, i32 %count, align 64
  call void @take_stack_arguments(ptr %buffer, [8 x i64] zeroinitializer, [3 x i64] zeroinitializer)
  %stack = call ptr @llvm.stacksave.p0()
  %offset = call i64 @llvm.get.dynamic.area.offset.i64()
  %stack_bits = ptrtoint ptr %stack to i64
  %buffer_bits = ptrtoint ptr %buffer to i64
  %distance = sub i64 %buffer_bits, %stack_bits
  %differs = icmp ne i64 %distance, %offset
  %status = zext i1 %differs to i32
  ret i32 %status
}
