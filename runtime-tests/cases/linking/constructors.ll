; Constructors run by rising priority and then in order, destructors the other way; one tied to a global that this
; module does not define is dropped.
; run:
; assemble:
; link: -static -fuse-ld=bfd
; link: -pie -fuse-ld=lld
; expect: abcd.da

@absent = external global i32
@llvm.global_ctors = appending global [5 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 65535, ptr @c, ptr null }, { i32, ptr, ptr } { i32 1000, ptr @b, ptr null },
  { i32, ptr, ptr } { i32 65535, ptr @d, ptr @main }, { i32, ptr, ptr } { i32 200, ptr @a, ptr null },
  { i32, ptr, ptr } { i32 300, ptr @d, ptr @absent }]
@llvm.global_dtors = appending global [2 x { i32, ptr, ptr }] [
  { i32, ptr, ptr } { i32 200, ptr @a, ptr null }, { i32, ptr, ptr } { i32 65535, ptr @d, ptr null }]

define internal void @a() {
  call i32 @putchar(i32 97)
  ret void
}

define internal void @b() {
  call i32 @putchar(i32 98)
  ret void
}

define internal void @c() {
  call i32 @putchar(i32 99)
  ret void
}

define internal void @d() {
  call i32 @putchar(i32 100)
  ret void
}

define i32 @main() {
  call i32 @putchar(i32 46)
  ret i32 0
}

declare i32 @putchar(i32)
