// The functions of arm_acle.h whose instructions use registers that they do not name. qemu runs none of these.
// clang: -O2 -march=armv8.8-a+ls64+memtag+gcs
// code:

#include <arm_acle.h>

// CODE-LABEL: copy_block
// CODE: ld64b x0, [x{{[0-9]+}}]
// CODE: st64bv x{{[0-9]+}}, x0, [x{{[0-9]+}}]
uint64_t copy_block(void *to, const void *from) { return __arm_st64bv(to, __arm_ld64b(from)); }

// CODE-LABEL: set_with_tags
// CODE: setgp [[OPERANDS:.*]]
// CODE-NEXT: setgm [[OPERANDS]]
// CODE-NEXT: setge [[OPERANDS]]
void *set_with_tags(void *to, int byte, unsigned long size) { return __arm_mops_memset_tag(to, byte, size); }

// CODE-LABEL: has_guarded_stack
// CODE: mov x16,
// CODE-NEXT: hint #0x28
uint64_t has_guarded_stack(void) { return __chkfeat(_CHKFEAT_GCS); }
