; reject-with: -mattr=+sve

define void @widen(<vscale x 2 x i64> %x, ptr %to) {
  %wide = zext <vscale x 2 x i64> %x to <vscale x 2 x i128>
  store <vscale x 2 x i128> %wide, ptr %to ; reject: no lanes this wide
  ret void
}
