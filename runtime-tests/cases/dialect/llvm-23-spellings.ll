; What LLVM 23 adds to the syntax: floating-point literals, attributes, flags on conversions and module assembly.
; run:
; expect: 3dcccccd 2e66 bff8000000000000 7ff0000000000001
; expect: 3 11 0

module asm(target_features: "+crc", target_cpu: "generic")
    "get_eleven: crc32b w1, w0, w0"
    "mov w0, #11"
    "ret"

@bits = private constant [15 x i8] c"%x %x %lx %lx\0A\00"
@numbers = private constant [11 x i8] c"%g %d %ld\0A\00"
@tenth = global float 1.000000e-01

declare i32 @get_eleven()
declare i32 @printf(ptr, ...)

define internal float @read_tenth(ptr dead_on_return(4) %unused) #0 align 4 prefalign(256) {
  %value = load float, ptr @tenth
  ret float %value
}

define i32 @main(i32 %count) flatten {
  %tenth = call float @read_tenth(ptr null)
  %a = bitcast float %tenth to i32
  %half = bitcast half 0.1 to i16
  %b = zext i16 %half to i32
  %c = bitcast double -0x1.8p0 to i64
  %d = bitcast double +snan(0x1) to i64
  call i32 (ptr, ...) @printf(ptr @bits, i32 %a, i32 %b, i64 %c, i64 %d)
  %one = uitofp nnan nneg i32 %count to double
  %three = fadd double %one, f0x4000000000000000
  %eleven = call i32 @get_eleven()
  %misalignment = and i64 ptrtoint (ptr @read_tenth to i64), 255
  call i32 (ptr, ...) @printf(ptr @numbers, double %three, i32 %eleven, i64 %misalignment)
  ret i32 0
}

attributes #0 = { noipa nooutline denormal_fpenv(ieee, float: dynamic) memory(read, target_mem: none) }
