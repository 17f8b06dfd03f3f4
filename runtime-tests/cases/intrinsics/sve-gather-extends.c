// A gather of narrow elements extends them itself.
// clang: -O2 -march=armv8.2-a+sve
// code:

#include <arm_sve.h>

// CODE-LABEL: signed_halves
// CODE: ld1sh {{.*}}, sxtw #1]
// CODE-NEXT: ret
svint32_t signed_halves(const int16_t *base, svint32_t index) { return svld1sh_gather_index_s32(svptrue_b32(), base, index); }

// CODE-LABEL: unsigned_bytes
// CODE: ld1b {{.*}}, uxtw]
// CODE-NEXT: ret
svuint32_t unsigned_bytes(const uint8_t *base, svuint32_t offset) { return svld1ub_gather_offset_u32(svptrue_b32(), base, offset); }
