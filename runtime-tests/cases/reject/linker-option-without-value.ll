; On ELF a linker option is a key and a value.
!llvm.linker.options = !{!0}
!0 = !{!"-lm"} ; reject: requires 2 string
