; The byte types of LLVM 23 hold any bits, those of a pointer included.
; run:
; expect: 7 7 258

@format = private constant [10 x i8] c"%d %d %d\0A\00"
@seven = global i32 7
@address = global b64 bitcast (ptr @seven to b64)
@bytes = global [2 x b8] c"\02\01"

declare i32 @printf(ptr, ...)

define internal <8 x b8> @split(ptr %pointer) {
  %bytes = bitcast ptr %pointer to <8 x b8>
  ret <8 x b8> %bytes
}

define i32 @main() {
  %raw = load b64, ptr @address
  %first = bitcast b64 %raw to ptr
  %a = load i32, ptr %first
  %bytes = call <8 x b8> @split(ptr %first)
  %second = bitcast <8 x b8> %bytes to ptr
  %b = load i32, ptr %second
  %pair = load b16, ptr @bytes, align 1
  %narrow = bitcast b16 %pair to i16
  %c = zext i16 %narrow to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c)
  ret i32 0
}
