; With LSE2, 128-bit atomic loads and stores are `ldp` and `stp`, so a load works on read-only memory.
; A volatile `i128` is one access too.
; run: -mattr=+lse2
; code: -mattr=+lse2

@read_only = constant i128 u0x10000000000000007, align 16
@cell = global i128 0, align 16

; CODE-LABEL: load_sequential
; CODE-NEXT: ldar
; CODE-NEXT: ldp
; CODE-NEXT: dmb ishld
define i128 @load_sequential(ptr %address) noinline {
  %value = load atomic i128, ptr %address seq_cst, align 16
  ret i128 %value
}

; CODE-LABEL: store_sequential
; CODE-NEXT: dmb ish
; CODE-NEXT: stp
; CODE-NEXT: dmb ish
define void @store_sequential(ptr %address, i128 %value) noinline {
  store atomic i128 %value, ptr %address seq_cst, align 16
  ret void
}

; CODE-LABEL: copy_volatile
; CODE-NEXT: ldp
; CODE-NEXT: stp
; CODE-NEXT: ret
define void @copy_volatile(ptr %from, ptr %to) noinline {
  %value = load volatile i128, ptr %from, align 16
  store volatile i128 %value, ptr %to, align 16
  ret void
}

define i32 @main() {
  %slot = alloca i128, align 16
  %value = call i128 @load_sequential(ptr @read_only)
  call void @store_sequential(ptr %slot, i128 %value)
  call void @copy_volatile(ptr %slot, ptr @cell)
  %float = load atomic fp128, ptr @cell monotonic, align 16
  store atomic fp128 %float, ptr %slot unordered, align 16
  %unused = load volatile i128, ptr %slot
  %copy = load volatile i128, ptr %slot
  %differs = icmp ne i128 %copy, u0x10000000000000007
  %status = zext i1 %differs to i32
  ret i32 %status
}
