; Two `indirectbr`s share targets that have PHIs, and an address is taken of a block that nothing reaches.
; run:

@targets = global [3 x ptr] [ptr blockaddress(@run, %add), ptr blockaddress(@run, %done), ptr blockaddress(@run, %never)]

define i32 @run() noinline {
entry:
  %first = load volatile ptr, ptr @targets
  indirectbr ptr %first, [label %add, label %done, label %add]
add:
  %count = phi i32 [ 0, %entry ], [ 0, %entry ], [ %next, %add ]
  %next = add i32 %count, 1
  %enough = icmp eq i32 %next, 5
  %index = zext i1 %enough to i64
  %slot = getelementptr ptr, ptr @targets, i64 %index
  %target = load volatile ptr, ptr %slot
  indirectbr ptr %target, [label %add, label %done]
done:
  %result = phi i32 [ -1, %entry ], [ %next, %add ]
  ret i32 %result
never:
  ret i32 -2
}

define i32 @main() {
  %five = call i32 @run()
  %status = sub i32 %five, 5
  ret i32 %status
}
