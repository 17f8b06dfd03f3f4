@x = global i32 1, section ".bss.x" ; reject: only reserves space
