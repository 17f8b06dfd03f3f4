; Code at a fixed address reads the guard without a GOT. The intrinsics read and store it too.
; object: -relocation-model=static

; OBJECT-COUNT-4: R_AARCH64_LDST64_ABS_LO12_NC {{.*}} __stack_chk_guard
; OBJECT-NOT: R_AARCH64_ADR_GOT_PAGE
declare void @use(ptr)

define void @protected() sspreq {
  call void @use(ptr null)
  ret void
}

define void @explicit() {
  %slot = alloca ptr
  %guard = call ptr @llvm.stackguard()
  call void @llvm.stackprotector(ptr %guard, ptr %slot)
  call void @use(ptr %slot)
  ret void
}
