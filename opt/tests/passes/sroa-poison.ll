; passes: sroa

; has: freeze i8 | zext | freeze i8 | zext | store i16
define void @copied_bytes_are_frozen_before_they_are_merged(i8 %first, i8 %second, ptr %output) {
  %pair = alloca [2 x i8]
  store i8 %first, ptr %pair
  %second_address = getelementptr i8, ptr %pair, i64 1
  store i8 %second, ptr %second_address
  %both = load i16, ptr %pair
  store i16 %both, ptr %output
  ret void
}

; has: freeze <2 x i8> | bitcast | store i16
define void @copied_lanes_are_frozen_before_they_are_merged(<2 x i8> %lanes, ptr %output) {
  %record = alloca [8 x i8]
  %vector = alloca <2 x i8>
  store <2 x i8> %lanes, ptr %vector
  store i32 0, ptr %record
  %member = getelementptr i8, ptr %record, i64 4
  call void @llvm.memcpy.p0.p0.i64(ptr %member, ptr %vector, i64 2, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %output, ptr %member, i64 2, i1 false)
  ret void
}

; has: bitcast <2 x i32>
; lacks: freeze
define <4 x i16> @splitting_lanes_needs_no_freeze(<2 x i32> %lanes) {
  %vector = alloca <2 x i32>
  store <2 x i32> %lanes, ptr %vector
  %halves = load <4 x i16>, ptr %vector
  ret <4 x i16> %halves
}
