@a = external global i8
@x = global i64 add (i64 ptrtoint (ptr @a to i64), i64 ptrtoint (ptr @x to i64)) ; reject: no ELF relocation
