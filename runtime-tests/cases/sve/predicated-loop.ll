; A loop with its tail folded in branches on the flags of `whilelo`, and merges and addresses without extra instructions.
; golden: -mattr=+sve -passes=

%V = type <vscale x 4 x i32>
%P = type <vscale x 4 x i1>

define i32 @sum(ptr %from, ptr %to, i64 %n) {
entry:
  %vscale = call i64 @llvm.vscale()
  %step = shl i64 %vscale, 2
  %first = call %P @llvm.get.active.lane.mask(i64 0, i64 %n)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %active = phi %P [ %first, %entry ], [ %more, %loop ]
  %sums = phi %V [ zeroinitializer, %entry ], [ %merged, %loop ]
  %source = getelementptr i16, ptr %from, i64 %i
  %halves = call <vscale x 4 x i16> @llvm.masked.load(ptr align 2 %source, %P %active, <vscale x 4 x i16> poison)
  %words = sext <vscale x 4 x i16> %halves to %V
  %large = icmp sgt %V %words, splat (i32 3)
  %wanted = select %P %active, %P %large, %P zeroinitializer
  %bytes = trunc %V %words to <vscale x 4 x i8>
  %target = getelementptr i8, ptr %to, i64 %i
  call void @llvm.masked.store(<vscale x 4 x i8> %bytes, ptr align 1 %target, %P %wanted)
  %added = add %V %words, %sums
  %merged = select %P %active, %V %added, %V %sums
  %next = add i64 %i, %step
  %more = call %P @llvm.get.active.lane.mask(i64 %next, i64 %n)
  %again = extractelement %P %more, i64 0
  br i1 %again, label %loop, label %exit
exit:
  %total = call i32 @llvm.vector.reduce.add(%V %merged)
  ret i32 %total
}
