// An operation whose inactive lanes do not matter merges into its own source, and not into an unrelated register.
// clang: -O2 -march=armv8-a+sve -Xclang -disable-llvm-passes
// code: -passes=default<O2>
#include <arm_sve.h>

// CODE: movprfx [[RESULT:z[0-9]+]], z1
// CODE-NEXT: fsqrt [[RESULT]].d, p0/m, z1.d
svfloat64_t add_root(svbool_t active, svfloat64_t unused, svfloat64_t x) {
    return svadd_x(svptrue_b64(), svsqrt_x(active, x), x);
}
