; Named metadata passes strings to the linker. lld finds `cbrt` only through the dependent library.
; run:
; assemble:
; link: -fuse-ld=lld
; object:

@cube = global double 0.0
declare double @cbrt(double)

define i32 @main() nounwind {
  %cube = load volatile double, ptr @cube
  %root = call double @cbrt(double %cube)
  %status = fptosi double %root to i32
  ret i32 %status
}

!llvm.dependent-libraries = !{!0}
!llvm.linker.options = !{!1}
!llvm.commandline = !{!2}
!llvm.ident = !{!3, !3}
!0 = !{!"m"}
!1 = !{!"key", !"value"}
!2 = !{!"cc -c"}
!3 = !{!"front \22end\22"}

; OBJECT:      .deplibs LLVM_DEPENDENT_LIBRARIES {{0+ [0-9a-f]+}} 000002 01 MS
; OBJECT-NEXT: .linker-options LLVM_LINKER_OPTIONS {{0+ [0-9a-f]+}} 00000a 00 E
; OBJECT-NEXT: .GCC.command.line PROGBITS {{0+ [0-9a-f]+}} 000006 01 MS
; OBJECT-NEXT: .comment PROGBITS {{0+ [0-9a-f]+}} 00001{{.}} 01 MS
