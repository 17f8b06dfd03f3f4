; Slots share memory only if no path has both alive. On one path @overlapping never ends its first slot.
; run:
; expect: 0

declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare i32 @printf(ptr, ...)

@format = private constant [4 x i8] c"%d\0A\00"
@seen = global [2 x ptr] zeroinitializer

define void @see(ptr %slot, i64 %index) noinline {
  %entry = getelementptr ptr, ptr @seen, i64 %index
  store volatile ptr %slot, ptr %entry
  ret void
}

define i32 @shared() noinline {
  %first = load volatile ptr, ptr @seen
  %second = load volatile ptr, ptr getelementptr (ptr, ptr @seen, i64 1)
  %same = icmp eq ptr %first, %second
  %result = zext i1 %same to i32
  ret i32 %result
}

define void @overlapping(i1 %ends) noinline {
  %a = alloca [1000 x i8]
  %b = alloca [1000 x i8]
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @see(ptr %a, i64 0)
  br i1 %ends, label %end, label %rest
end:
  call void @llvm.lifetime.end.p0(ptr %a)
  br label %rest
rest:
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @see(ptr %b, i64 1)
  call void @llvm.lifetime.end.p0(ptr %b)
  ret void
}

; code:
; CODE-LABEL: apart:
; CODE: sub sp, sp, #0x3f0
define void @apart() noinline {
  %a = alloca [1000 x i8]
  %b = alloca [900 x i8], align 16
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @see(ptr %a, i64 0)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  call void @see(ptr %b, i64 1)
  call void @llvm.lifetime.end.p0(ptr %b)
  ret void
}

define i32 @main() {
  call void @overlapping(i1 false)
  %shared = call i32 @shared()
  call i32 (ptr, ...) @printf(ptr @format, i32 %shared)
  ret i32 0
}
