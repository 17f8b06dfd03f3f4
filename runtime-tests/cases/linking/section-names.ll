; Section prefixes, the section of patchable entries, names with a meaning to tools, and a chain of `!associated`.
; object:
; assemble:

@frequent = global i32 1, !section_prefix !{!"section_prefix", !"hot"}
@coverage = private constant i32 2, section "__llvm_covmap"
@bitcode = private constant i32 3, section ".llvm.lto", !exclude !{}
@last_record = constant i32 4, section "last", !associated !{ptr @middle_record}
@middle_record = constant i32 5, section "middle", !associated !{ptr @frequent}

define void @rare() nounwind !section_prefix !{!"section_prefix", !"unlikely"} {
  ret void
}

define i32 @main() nounwind "patchable-function-entry"="1" "patchable-function-entry-section"="entries" {
  ret i32 0
}

; OBJECT:      [[#HOT:]]] .data.hot. PROGBITS
; OBJECT-NEXT: __llvm_covmap PROGBITS {{.*}} 00 0 0 4
; OBJECT-NEXT: .llvm.lto LLVM_LTO {{.*}} E 0
; OBJECT-NEXT: .text.unlikely. PROGBITS
; OBJECT-NEXT: [[#TEXT:]]] .text PROGBITS
; OBJECT-NEXT: entries PROGBITS {{.*}} WAL [[#TEXT]]
; OBJECT:      [[#MIDDLE:]]] middle PROGBITS {{.*}} AL [[#HOT]]
; OBJECT-NEXT: last PROGBITS {{.*}} AL [[#MIDDLE]]
