@huge = global { i8, [4000000000 x i8] } { i8 1, [4000000000 x i8] zeroinitializer } ; reject: limit of 2 GiB
