; Only a definition that the linker cannot replace is inlined or folded, and what nothing uses is removed.
; passes: default<O2>

; CHECK-NOT: internal
@never_written = internal global i32 5
@exported = global i32 6

define internal i32 @unused() {
  ret i32 0
}

define weak i32 @replaceable() {
  ret i32 1
}

define linkonce_odr i32 @equivalent() {
  ret i32 2
}

define void @kept_apart() noinline {
  store volatile i32 0, ptr @exported
  ret void
}

define void @needs_sve() "target-features"="+sve" {
  store volatile i32 1, ptr @exported
  ret void
}

; CHECK-LABEL: @caller
; CHECK: call {{.*}}@kept_apart
; CHECK: call {{.*}}@needs_sve
; CHECK: call {{.*}}@replaceable
; CHECK-NOT: call
; CHECK: load i32, ptr @exported
; CHECK-NOT: load
define i32 @caller() {
  call void @kept_apart()
  call void @needs_sve()
  %a = call i32 @replaceable()
  %b = call i32 @equivalent()
  %c = load i32, ptr @never_written
  %d = load i32, ptr @exported
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %sum = add i32 %ab, %cd
  ret i32 %sum
}
