; Vectors of 32-bit pointers are refused.
define void @copy(ptr %from, ptr %to) {
  %pointers = load volatile <4 x ptr addrspace(271)>, ptr %from ; reject: with 32-bit pointers .* is not supported
  store <4 x ptr addrspace(271)> %pointers, ptr %to
  ret void
}
