// The models that an executable implies, local-exec and initial-exec, with each linker.
// run: -relocation-model=pic
// clang: -O2 -fPIE
// link: -static -fuse-ld=lld
// link: -static -fuse-ld=bfd
// link: -pie -fuse-ld=lld
// link: -pie -fuse-ld=bfd
// with: thread-local-executable-other.c
#include "check.h"

__thread long near_value = 1;
__thread char padding[70000] = {2};
__thread long far_value = 3;
extern __thread long imported;
long *get_imported_with_gcc(void);
void scramble(void);

__attribute__((noinline)) long *get_near(void) { return &near_value; }
__attribute__((noinline)) long *get_far(void) { return &far_value; }
__attribute__((noinline)) long *get_imported(void) { return &imported; }

int main(void) {
    long *(*volatile getters[])(void) = {get_near, get_far, get_imported};
    long expected[] = {1, 3, 4};
    for (int index = 0; index < 3; index++) {
        scramble();
        CHECK(*getters[index]() == expected[index]);
    }
    CHECK(get_imported() == get_imported_with_gcc());
}
