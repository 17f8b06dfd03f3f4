; A function follows the SVE convention only if a Z or P register carries an argument or the result.
; code: -mattr=+sve
; object: -mattr=+sve
; OBJECT-NOT: VARIANT_PCS{{.*}} by_reference
; OBJECT: VARIANT_PCS{{.*}} in_register

; CODE-LABEL: by_reference
; CODE-NOT: str {{[zp]}}
; CODE: ret
define void @by_reference([8 x double] %fixed, <vscale x 2 x double> %vector) {
  call void asm sideeffect "", "~{z8},~{z16},~{p4}"()
  ret void
}

; CODE-LABEL: in_register
; CODE: str z16
define void @in_register([7 x double] %fixed, <vscale x 2 x double> %vector) {
  call void asm sideeffect "", "~{z16}"()
  ret void
}

; CODE-LABEL: keep_across_call
; CODE: ldr z
; CODE: bl
; CODE: ldr z
; CODE: ret
define void @keep_across_call(ptr %address) {
  %vector = load volatile <vscale x 2 x double>, ptr %address
  call void @external([8 x double] zeroinitializer, <vscale x 2 x double> zeroinitializer)
  store volatile <vscale x 2 x double> %vector, ptr %address
  ret void
}

declare void @external([8 x double], <vscale x 2 x double>)
