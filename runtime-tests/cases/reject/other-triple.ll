target triple = "x86_64-unknown-linux-gnu" ; reject: x86_64-unknown-linux-gnu
