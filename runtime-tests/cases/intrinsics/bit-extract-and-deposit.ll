; `llvm.pext` and `llvm.pdep` agree with a loop over the bits, for scalars and for fixed and scalable vectors.
; run: -mattr=+sve
; bits: 128 512

define void @permute_i1(ptr %source_address, ptr %mask_address, ptr %extracted_address, ptr %deposited_address) {
  %source = load i1, ptr %source_address
  %mask = load i1, ptr %mask_address
  %extracted = call i1 @llvm.pext.i1(i1 %source, i1 %mask)
  %deposited = call i1 @llvm.pdep.i1(i1 %source, i1 %mask)
  store i1 %extracted, ptr %extracted_address
  store i1 %deposited, ptr %deposited_address
  ret void
}

define void @permute_i13(ptr %source_address, ptr %mask_address, ptr %extracted_address, ptr %deposited_address) {
  %source = load i13, ptr %source_address
  %mask = load i13, ptr %mask_address
  %extracted = call i13 @llvm.pext.i13(i13 %source, i13 %mask)
  %deposited = call i13 @llvm.pdep.i13(i13 %source, i13 %mask)
  store i13 %extracted, ptr %extracted_address
  store i13 %deposited, ptr %deposited_address
  ret void
}

define void @permute_i32(ptr %source_address, ptr %mask_address, ptr %extracted_address, ptr %deposited_address) {
  %source = load i32, ptr %source_address
  %mask = load i32, ptr %mask_address
  %extracted = call i32 @llvm.pext.i32(i32 %source, i32 %mask)
  %deposited = call i32 @llvm.pdep.i32(i32 %source, i32 %mask)
  store i32 %extracted, ptr %extracted_address
  store i32 %deposited, ptr %deposited_address
  ret void
}

define void @permute_i64(ptr %source_address, ptr %mask_address, ptr %extracted_address, ptr %deposited_address) {
  %source = load i64, ptr %source_address
  %mask = load i64, ptr %mask_address
  %extracted = call i64 @llvm.pext.i64(i64 %source, i64 %mask)
  %deposited = call i64 @llvm.pdep.i64(i64 %source, i64 %mask)
  store i64 %extracted, ptr %extracted_address
  store i64 %deposited, ptr %deposited_address
  ret void
}

define void @permute_i128(ptr %source_address, ptr %mask_address, ptr %extracted_address, ptr %deposited_address) {
  %source = load i128, ptr %source_address
  %mask = load i128, ptr %mask_address
  %extracted = call i128 @llvm.pext.i128(i128 %source, i128 %mask)
  %deposited = call i128 @llvm.pdep.i128(i128 %source, i128 %mask)
  store i128 %extracted, ptr %extracted_address
  store i128 %deposited, ptr %deposited_address
  ret void
}

define void @permute_v8i8(ptr %source_address, ptr %mask_address, ptr %extracted_address, ptr %deposited_address) {
  %source = load <8 x i8>, ptr %source_address
  %mask = load <8 x i8>, ptr %mask_address
  %extracted = call <8 x i8> @llvm.pext.v8i8(<8 x i8> %source, <8 x i8> %mask)
  %deposited = call <8 x i8> @llvm.pdep.v8i8(<8 x i8> %source, <8 x i8> %mask)
  store <8 x i8> %extracted, ptr %extracted_address
  store <8 x i8> %deposited, ptr %deposited_address
  ret void
}

define void @permute_nxv4i32(ptr %source_address, ptr %mask_address, ptr %extracted_address, ptr %deposited_address) {
  %source = load <vscale x 4 x i32>, ptr %source_address
  %mask = load <vscale x 4 x i32>, ptr %mask_address
  %extracted = call <vscale x 4 x i32> @llvm.pext.nxv4i32(<vscale x 4 x i32> %source, <vscale x 4 x i32> %mask)
  %deposited = call <vscale x 4 x i32> @llvm.pdep.nxv4i32(<vscale x 4 x i32> %source, <vscale x 4 x i32> %mask)
  store <vscale x 4 x i32> %extracted, ptr %extracted_address
  store <vscale x 4 x i32> %deposited, ptr %deposited_address
  ret void
}
