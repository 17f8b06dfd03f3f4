; Every TLS model, and the GOT and address sequences, survive each linker's relaxations in each kind of output.
; The C file fills the caller-saved registers with nonzero bits before each call.
; run: -relocation-model=pic
; link: -static -fuse-ld=lld
; link: -static -fuse-ld=bfd -Wl,--fix-cortex-a53-843419
; link: -no-pie -fuse-ld=lld -Wl,--fix-cortex-a53-843419
; link: -no-pie -fuse-ld=bfd
; link: -pie -fuse-ld=lld
; link: -pie -fuse-ld=bfd
; link: -shared -fuse-ld=lld
; link: -shared -fuse-ld=bfd

; The padding gives the offsets nonzero bits in both halves of a `movz` and `movk`.
@padding = thread_local global [70000 x i8] zeroinitializer
@general = thread_local global i64 1
@local = internal thread_local(localdynamic) global i64 2
@initial = thread_local(initialexec) global i64 3
@initial_zero = thread_local(initialexec) global i64 0
@imported_general = external thread_local global i64
@imported_initial = external thread_local(initialexec) global i64
@preemptible = global i64 6
@direct = internal global i64 7

define ptr @get_general() { ret ptr @general }
define ptr @get_local() { ret ptr @local }
define ptr @get_initial() { ret ptr @initial }
define ptr @get_initial_zero() { ret ptr @initial_zero }
define ptr @get_imported_general() { ret ptr @imported_general }
define ptr @get_imported_initial() { ret ptr @imported_initial }
define ptr @get_preemptible() { ret ptr @preemptible }
define ptr @get_direct() { ret ptr @direct }

; Sequences that are hoisted out of a loop, live across a call, and in tails that can be merged.
define i64 @sum_in_loop(i64 %count) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next_index, %join ]
  %sum = phi i64 [ 0, %entry ], [ %next_sum, %join ]
  %is_odd = trunc i64 %index to i1
  br i1 %is_odd, label %odd, label %even
odd:
  call void @scramble()
  %first = load volatile i64, ptr @initial
  br label %join
even:
  call void @scramble()
  %second = load volatile i64, ptr @imported_initial
  br label %join
join:
  %term = phi i64 [ %first, %odd ], [ %second, %even ]
  %third = load volatile i64, ptr @general
  %terms = add i64 %term, %third
  %next_sum = add i64 %sum, %terms
  %next_index = add i64 %index, 1
  %is_done = icmp eq i64 %next_index, %count
  br i1 %is_done, label %exit, label %loop
exit:
  ret i64 %next_sum
}

declare void @scramble()
