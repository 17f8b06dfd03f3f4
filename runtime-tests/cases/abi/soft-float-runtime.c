// The soft-float helpers, which AArch64's libgcc lacks, computed with floating-point instructions.
#include <stdint.h>

#define DEFINE_MODE(mode, Float, Bits) \
    static Float from_##mode(Bits bits) { return (union { Bits bits; Float x; }){bits}.x; } \
    static Bits to_##mode(Float x) { return (union { Float x; Bits bits; }){x}.bits; } \
    Bits __add##mode##3(Bits x, Bits y) { return to_##mode(from_##mode(x) + from_##mode(y)); } \
    Bits __sub##mode##3(Bits x, Bits y) { return to_##mode(from_##mode(x) - from_##mode(y)); } \
    Bits __mul##mode##3(Bits x, Bits y) { return to_##mode(from_##mode(x) * from_##mode(y)); } \
    Bits __div##mode##3(Bits x, Bits y) { return to_##mode(from_##mode(x) / from_##mode(y)); } \
    int __eq##mode##2(Bits x, Bits y) { return from_##mode(x) != from_##mode(y); } \
    int __gt##mode##2(Bits x, Bits y) { return from_##mode(x) > from_##mode(y); } \
    int __ge##mode##2(Bits x, Bits y) { return from_##mode(x) >= from_##mode(y) ? 0 : -1; } \
    int __lt##mode##2(Bits x, Bits y) { return -(from_##mode(x) < from_##mode(y)); } \
    int __le##mode##2(Bits x, Bits y) { return from_##mode(x) <= from_##mode(y) ? 0 : 1; } \
    int __unord##mode##2(Bits x, Bits y) { return __builtin_isunordered(from_##mode(x), from_##mode(y)); } \
    int32_t __fix##mode##si(Bits x) { return from_##mode(x); } \
    int64_t __fix##mode##di(Bits x) { return from_##mode(x); } \
    Bits __floatdi##mode(int64_t x) { return to_##mode(x); }

DEFINE_MODE(sf, float, uint32_t)
DEFINE_MODE(df, double, uint64_t)

uint64_t __extendsfdf2(uint32_t x) { return to_df(from_sf(x)); }
uint32_t __truncdfsf2(uint64_t x) { return to_sf(from_df(x)); }
