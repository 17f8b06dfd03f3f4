; Accesses fold their offsets, indices, extensions and interleaving.
; golden: -mattr=+sve

%V = type <vscale x 4 x i32>
%P = type <vscale x 4 x i1>

define void @widen(ptr %from, ptr %to) {
  %next = getelementptr <vscale x 8 x i8>, ptr %from, i64 1
  %bytes = load <vscale x 8 x i8>, ptr %next
  %words = sext <vscale x 8 x i8> %bytes to <vscale x 8 x i32>
  store <vscale x 8 x i32> %words, ptr %to
  ret void
}

define void @rotate_triples(ptr %p, %P %active) {
  %mask = call <vscale x 12 x i1> @llvm.vector.interleave3(%P %active, %P %active, %P %active)
  %all = call <vscale x 12 x i32> @llvm.masked.load(ptr align 4 %p, <vscale x 12 x i1> %mask, <vscale x 12 x i32> poison)
  %members = call { %V, %V, %V } @llvm.vector.deinterleave3(<vscale x 12 x i32> %all)
  %a = extractvalue { %V, %V, %V } %members, 0
  %b = extractvalue { %V, %V, %V } %members, 1
  %c = extractvalue { %V, %V, %V } %members, 2
  %sum = add %V %a, %c
  %new = call <vscale x 12 x i32> @llvm.vector.interleave3(%V %sum, %V %b, %V %c)
  %to = getelementptr %V, ptr %p, i64 6
  call void @llvm.masked.store(<vscale x 12 x i32> %new, ptr align 4 %to, <vscale x 12 x i1> %mask)
  ret void
}

define %V @gather(ptr %table, %V %indices, %P %active) {
  %addresses = getelementptr i32, ptr %table, %V %indices
  %r = call %V @llvm.masked.gather(<vscale x 4 x ptr> align 4 %addresses, %P %active, %V zeroinitializer)
  ret %V %r
}

define %V @broadcast(ptr %p) {
  %field = getelementptr i32, ptr %p, i64 3
  %x = load i32, ptr %field
  %one = insertelement %V poison, i32 %x, i64 0
  %r = shufflevector %V %one, %V poison, %V zeroinitializer
  ret %V %r
}
