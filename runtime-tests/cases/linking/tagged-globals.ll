; The address of a variable may have a tag, which only the GOT can hold. That of a function has none.
; object:

; OBJECT: R_AARCH64_ADR_GOT_PAGE {{.*}} variable
; OBJECT: R_AARCH64_ADR_PREL_PG_HI21 {{.*}} publish
@variable = hidden global ptr null

define hidden void @publish() "target-features"="+tagged-globals" {
  %old = load volatile ptr, ptr @variable
  call void %old()
  call void %old(ptr @publish)
  ret void
}
