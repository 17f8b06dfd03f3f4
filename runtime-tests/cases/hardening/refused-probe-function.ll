define void @f() "probe-stack"="__my_probe" { ; reject: "probe-stack"="__my_probe" is not supported
  ret void
}
