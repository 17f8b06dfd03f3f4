define void @f(ptr %p) {
  call void @llvm.lifetime.start.p0(ptr %p) ; reject: alloca
  ret void
}
