source_filename = "sample.c"
target datalayout = "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32"
%node = type { %node*, [2 x %pair], void (%node)* }
%pair = type <{ i8, double }>
$shared = comdat any
@shared = linkonce_odr global %pair <{ i8 1, double 2.5 }>, comdat, align 4
@"a{b" = private constant [3 x i8] c"}a{"
@0 = thread_local(initialexec) global ptr blockaddress(@walk, %done), section "s"
@other = alias i8, ptr @shared
declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)
declare noundef i32 @print(ptr captures(none), ...) #0
define internal fastcc i32 @walk(ptr align 8 %list, <4 x float> %v, i32) #0 personality ptr @print {
entry:
  %slot = alloca %node, i32 2, align 16
  %wide = load atomic i128, ptr %slot acquire, align 16
  %swap = cmpxchg weak ptr %list, i32 0, i32 %0 acq_rel monotonic
  %old = atomicrmw volatile umax ptr %list, i32 1 syncscope("singlethread") seq_cst
  %nested = insertvalue { i8, [2 x i32] } poison, i32 %old, 1, 1
  %inner = extractvalue { i8, [2 x i32] } %nested, 1, 0
  %first = insertelement <4 x float> poison, float 1.0, i64 0
  %all = shufflevector <4 x float> %first, <4 x float> poison, <4 x i32> zeroinitializer
  %mixed = shufflevector <4 x float> %v, <4 x float> %all, <2 x i32> <i32 7, i32 poison>
  %less = fcmp fast olt <2 x float> %mixed, splat (float 0.5)
  switch i32 %inner, label %loop [ i32 1, label %done i32 2, label %done ]
loop:
  %at = phi ptr [ %list, %entry ], [ %next, %call ]
  %field = getelementptr inbounds %node, ptr %at, i64 0, i32 1, i32 %0, i32 1
  %sum = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %0, i32 ptrtoint (ptr @other to i32))
  %text = call i32 asm sideeffect "nop", "=r"()
  %count = invoke i32 (ptr, ...) @print(ptr nonnull %field, i32 %text) to label %call unwind label %pad
call:
  %next = load ptr, ptr %at, align 8, !nonnull !0
  %more = icmp ne i32 %count, 0
  br i1 %more, label %loop, label %done, !prof !1
pad:
  %error = landingpad { ptr, i32 } cleanup catch ptr @shared filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %error
done:
  %result = phi i32 [ 0, %entry ], [ 0, %entry ], [ %count, %call ]
  ret i32 %result
}
attributes #0 = { nofree memory(read, argmem: readwrite) "target-cpu"="generic" }
!0 = !{}
!1 = !{!"branch_weights", i32 9, i32 1}
