target datalayout = "E-m:e-i64:64" ; reject: big-endian
