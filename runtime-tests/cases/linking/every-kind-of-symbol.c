#include "check.h"
extern int *const table[16], common, raw;
int elsewhere = 15;
int sum(void), total(void), call_chosen(void), thread_locals(void);
int main(void) {
    FOR(i, 15) CHECK(*table[i] == i + 1);
    CHECK(!table[15] && raw == 12);
    CHECK((uintptr_t)&common % 64 == 0);
    common = 100;
    CHECK(sum() == 122 && total() == 122 && call_chosen() == 122);
    CHECK(thread_locals() == 17);
}
