define void @copy(ptr %from, ptr %to) {
  %v = load <vscale x 4 x i32>, ptr %from ; reject: \+sve
  store <vscale x 4 x i32> %v, ptr %to
  ret void
}
