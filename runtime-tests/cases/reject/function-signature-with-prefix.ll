; The signature of -fsanitize=function must directly precede the entry, where the patchable prefix is.
define void @checked() "patchable-function-prefix"="1" !func_sanitize !{i32 1, i32 2} { ; reject: patchable prefix
  ret void
}
