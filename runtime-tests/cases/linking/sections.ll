; Each definition goes in the section that its contents call for.
; object:
; object: SPLIT -function-sections -data-sections
; object: STATIC -relocation-model=static

$group = comdat any

@data = global i32 1
@zero = global [100 x i8] zeroinitializer
@constant = constant i32 0
@pointer = constant ptr @data
@string = private unnamed_addr constant [3 x i8] c"ab\00"
@wide = private unnamed_addr constant [2 x i32] [i32 65, i32 0]
@inner.null = private unnamed_addr constant [8 x i8] c"a\00bcdef\00"
@thread = thread_local global i32 1
@thread.zero = thread_local global i32 0
@early = constant ptr @f, section ".init_array.00099"
@note = constant [3 x i32] zeroinitializer, section ".note.custom"
@reserved = global i32 0, section ".bss.custom"
@used = internal global i32 1
@member = linkonce_odr global ptr @data, comdat($group)
@llvm.used = appending global [1 x ptr] [ptr @used], section "llvm.metadata"

define void @f() nounwind {
  ret void
}

; OBJECT:      .group GROUP
; OBJECT-NEXT: .data PROGBITS {{.*}} WA
; OBJECT-NEXT: .bss NOBITS {{.*}} 000064 00 WA 0 0 16
; OBJECT-NEXT: .rodata PROGBITS {{.*}} A
; OBJECT-NEXT: .data.rel.ro PROGBITS {{.*}} WA
; OBJECT-NEXT: .rela.data.rel.ro RELA
; OBJECT-NEXT: .rodata.str1.1 PROGBITS {{.*}} 01 AMS
; OBJECT-NEXT: .rodata.str4.4 PROGBITS {{.*}} 04 AMS
; OBJECT-NEXT: .rodata.cst8 PROGBITS {{.*}} 08 AM
; OBJECT-NEXT: .tdata PROGBITS {{.*}} WAT
; OBJECT-NEXT: .tbss NOBITS {{.*}} WAT
; OBJECT-NEXT: .init_array.00099 INIT_ARRAY {{.*}} WA
; OBJECT-NEXT: .rela.init_array.00099 RELA
; OBJECT-NEXT: .note.custom NOTE {{.*}} A
; OBJECT-NEXT: .bss.custom NOBITS {{.*}} WA
; OBJECT-NEXT: .data.used PROGBITS {{.*}} WAR
; OBJECT-NEXT: .data.member PROGBITS {{.*}} WAG
; OBJECT-NEXT: .rela.data.member RELA {{.*}} IG
; OBJECT-NEXT: .text PROGBITS {{.*}} AX
; OBJECT-NEXT: .comment
; OBJECT-NEXT: .note.GNU-stack PROGBITS {{[0-9a-f ]*$}}
; OBJECT-NEXT: .symtab
; OBJECT:      NOTYPE LOCAL DEFAULT {{[0-9]+}} $x
; OBJECT:      COMDAT group section {{.*}} [group] contains 2 sections

; SPLIT: .data.data PROGBITS
; SPLIT: .bss.zero NOBITS
; SPLIT: .rodata.constant PROGBITS
; SPLIT: .text.f PROGBITS

; STATIC-NOT: .data.rel.ro
; STATIC: .rela.rodata RELA
