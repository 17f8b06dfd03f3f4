; Differences of addresses become numbers or relative relocations, and data may stand before or at a function's entry.
; run:
; assemble:
; link: -static -fuse-ld=bfd
; link: -static -fuse-ld=lld
; link: -pie -fuse-ld=bfd
; link: -pie -fuse-ld=lld
; link: -shared -fuse-ld=bfd
; link: -shared -fuse-ld=lld

@one = private unnamed_addr constant [4 x i8] c"one\00"
@two = private unnamed_addr constant [4 x i8] c"two\00"
@three = dso_local global [6 x i8] c"three\00"
@names = dso_local constant [3 x i32] [
  i32 trunc (i64 sub (i64 ptrtoint (ptr @one to i64), i64 ptrtoint (ptr @names to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @two to i64), i64 ptrtoint (ptr @names to i64)) to i32),
  i32 trunc (i64 sub (i64 ptrtoint (ptr @three to i64), i64 ptrtoint (ptr @names to i64)) to i32)]
@suffix = constant ptr getelementptr (i8, ptr @two, i64 1)
@distances = internal constant [2 x i16] [i16 0, i16 trunc (i64 sub (i64 ptrtoint (ptr blockaddress(@jump, %far) to i64),
  i64 ptrtoint (ptr blockaddress(@jump, %near) to i64)) to i16)]
@bits = constant { <4 x i1>, <3 x i7>, i24, i72 }
  { <4 x i1> <i1 1, i1 0, i1 undef, i1 1>, <3 x i7> <i7 -1, i7 0, i7 1>, i24 -2, i72 -3 }

define ptr @name(i64 %index) {
  %entry = getelementptr i32, ptr @names, i64 %index
  %offset = load i32, ptr %entry
  %name = getelementptr i8, ptr @names, i32 %offset
  ret ptr %name
}

define i32 @jump(i64 %index) {
  %entry = getelementptr i16, ptr @distances, i64 %index
  %distance = load i16, ptr %entry
  %target = getelementptr i8, ptr blockaddress(@jump, %near), i16 %distance
  indirectbr ptr %target, [label %near, label %far]
near:
  ret i32 10
far:
  ret i32 20
}

define i32 @prefixed() prefix [3 x i8] c"abc" {
  ret i32 30
}

; The prologue is "add w0, w0, #1".
define i32 @successor(i32 %x) prologue i32 u0x11000400 {
  ret i32 %x
}
