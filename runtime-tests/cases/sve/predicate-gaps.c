// What lies between the lanes of a narrow predicate counts for nothing, and is zero again in a whole one.
// clang: -O0 -march=armv8-a+sve
// clang: -O2 -march=armv8-a+sve
// run:
// bits: 128 384 2048

#include <arm_sve.h>
#include <stdlib.h>

__attribute__((noinline)) svbool_t odd_bytes(void) {
    svbool_t all = svptrue_b8();
    return svcmpne_n_u8(all, svand_n_u8_x(all, svindex_u8(0, 1), 1), 0);
}

int main(void) {
    svbool_t gaps = odd_bytes(), all = svptrue_b8(), words = svptrue_b32();
    svint32_t ones = svdup_s32(1);
    if (!svptest_any(all, gaps) || svptest_any(words, gaps) || svptest_first(all, gaps) || !svptest_last(all, gaps)) abort();
    if (svcntp_b32(all, gaps) != 0 || svaddv_s32(gaps, ones) != 0) abort();
    if (svcntp_b8(all, svcmpeq_s32(all, ones, ones)) != svcntw()) abort();
    if (svcntp_b8(all, svzip1_b32(words, words)) != svcntw() || svptest_any(all, svunpklo_b(svand_z(all, gaps, words)))) abort();
    return 0;
}
