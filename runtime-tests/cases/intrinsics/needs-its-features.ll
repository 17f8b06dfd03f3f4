define i32 @f(i32 %sum, i32 %byte) {
  %next = call i32 @llvm.aarch64.crc32b(i32 %sum, i32 %byte) ; reject: target feature \+crc
  ret i32 %next
}

declare i32 @llvm.aarch64.crc32b(i32, i32)
