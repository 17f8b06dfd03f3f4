; Intrinsics on unpacked lanes, and on the predicate with one lane, ignore what lies between the lanes.
; run: -mattr=+sve
; bits: 128 384

%F = type <vscale x 2 x float>
%P = type <vscale x 2 x i1>
%Whole = type <vscale x 16 x i1>

define i32 @main() {
  %vscale = call i64 @llvm.vscale()
  %slot = alloca %Whole
  store volatile %Whole splat (i1 true), ptr %slot
  %all = load volatile %Whole, ptr %slot

  %pairs = call %P @llvm.aarch64.sve.convert.from.svbool.nxv2i1(%Whole %all)
  %sum = call float @llvm.aarch64.sve.faddv.nxv2f32(%P %pairs, %F splat (float 0.5))
  %steps = call <vscale x 2 x i32> @llvm.stepvector()
  %floats = uitofp <vscale x 2 x i32> %steps to %F
  %first = call %P @llvm.get.active.lane.mask(i64 0, i64 1)
  %odd = call %F @llvm.aarch64.sve.trn2.nxv2f32(%F zeroinitializer, %F %floats)
  %second = call float @llvm.aarch64.sve.lasta.nxv2f32(%P %first, %F %odd)
  %product = fmul float %sum, %second
  %lanes = fptoui float %product to i64

  %single = call <vscale x 1 x i1> @llvm.aarch64.sve.convert.from.svbool.nxv1i1(%Whole %all)
  %sparse = call %Whole @llvm.aarch64.sve.convert.to.svbool.nxv1i1(<vscale x 1 x i1> %single)
  %count = call i64 @llvm.aarch64.sve.cntp.nxv16i1(%Whole %all, %Whole %sparse)

  %sum.differs = icmp ne i64 %lanes, %vscale
  %count.differs = icmp ne i64 %count, %vscale
  %wrong = or i1 %sum.differs, %count.differs
  %status = zext i1 %wrong to i32
  ret i32 %status
}
