; Each linkage and kind of symbol works with both linkers, in each kind of output.
; run:
; assemble:
; link: -static -fuse-ld=bfd
; link: -static -fuse-ld=lld
; link: -pie -fuse-ld=bfd
; link: -pie -fuse-ld=lld
; link: -shared -fuse-ld=bfd
; link: -shared -fuse-ld=lld

$shared = comdat any
$kept = comdat nodeduplicate

@exported = global i32 1
@direct = dso_local global i32 2
@hidden = hidden global i32 3
@protected = protected constant i32 4
@internal = internal global i32 5
@private = private global i32 6
@weak = weak global i32 7
@common = common global i32 0, align 64
@shared = linkonce_odr global i32 8, comdat
@kept = internal global i32 9, comdat
@0 = private constant i32 10
@"odd name" = internal global i32 11
@"\01raw" = global i32 12
@pair = internal global [2 x i32] [i32 13, i32 14]
@second = internal alias i32, getelementptr (i32, ptr @pair, i64 1)
@again = hidden alias i32, ptr @second
@elsewhere = available_externally global i32 -1
@missing = extern_weak global i32
@thread = thread_local global i32 16
@thread.zero = internal thread_local global i32 0
@table = constant [16 x ptr] [ptr @exported, ptr @direct, ptr @hidden, ptr @protected, ptr @internal, ptr @private,
  ptr @weak, ptr @shared, ptr @kept, ptr @0, ptr @"odd name", ptr @"\01raw", ptr @pair, ptr @again, ptr @elsewhere,
  ptr @missing]

define dso_local i32 @sum() {
  %direct = load volatile i32, ptr @direct
  %common = load volatile i32, ptr @common
  %again = load volatile i32, ptr @again
  %private = load volatile i32, ptr @private
  %a = add i32 %direct, %common
  %b = add i32 %again, %private
  %sum = add i32 %a, %b
  ret i32 %sum
}

@total = alias i32 (), ptr @sum
@chosen = ifunc i32 (), ptr @choose

define internal ptr @choose() {
  ret ptr @sum
}

define i32 @call_chosen() {
  %sum = call i32 @chosen()
  ret i32 %sum
}

define i32 @thread_locals() {
  %one = load volatile i32, ptr @thread
  store volatile i32 1, ptr @thread.zero
  %other = load volatile i32, ptr @thread.zero
  %sum = add i32 %one, %other
  ret i32 %sum
}
