// Intrinsics that clang writes as several operations come out as the one instruction that they name.
// clang: -O2 -march=armv8.6-a
// code:

#include <arm_neon.h>

// CODE-LABEL: lane_of_upper_half
// CODE-NEXT: sqdmlal2 v0.4s, v1.8h, v2.h[5]
// CODE-NEXT: ret
int32x4_t lane_of_upper_half(int32x4_t sum, int16x8_t x, int16x8_t y) { return vqdmlal_high_laneq_s16(sum, x, y, 5); }

// CODE-LABEL: narrow_into_upper_half
// CODE-NEXT: subhn2 v0.16b, v1.8h, v2.8h
// CODE-NEXT: ret
uint8x16_t narrow_into_upper_half(uint8x8_t low, uint16x8_t x, uint16x8_t y) { return vsubhn_high_u16(low, x, y); }

// CODE-LABEL: accumulate_shift
// CODE-NEXT: ursra v0.4s, v1.4s, #3
// CODE-NEXT: ret
uint32x4_t accumulate_shift(uint32x4_t sum, uint32x4_t x) { return vrsraq_n_u32(sum, x, 3); }

// CODE-LABEL: dot_lane
// CODE-NEXT: udot v0.4s, v1.16b, v2.4b[2]
// CODE-NEXT: ret
uint32x4_t dot_lane(uint32x4_t sum, uint8x16_t x, uint8x16_t y) { return vdotq_laneq_u32(sum, x, y, 2); }
