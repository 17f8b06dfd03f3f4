$x = comdat largest
@x = global i32 1, comdat ; reject: comdat
