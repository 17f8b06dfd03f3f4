#include "check.h"
typedef VECTOR(u32, 2) pair;
VECTOR(u32, 4) differences(u32 *p, u32 *q);
void reorder(u32 *p, pair a, pair b, pair c, pair d);
int main(void) {
    u32 p[8], q[8];
    fill(p, sizeof p), fill(q, sizeof q);
    VECTOR(u32, 4) result = differences(p, q);
    FOR(i, 4) CHECK(result[i] == (((p[2 * i] - q[2 * i]) * (p[2 * i + 1] - q[2 * i + 1])) ^ p[2 * i + 1] * p[2 * i + 1]));
    reorder(p, (pair){0, 1}, (pair){2, 3}, (pair){4, 5}, (pair){6, 7});
    CHECK(!memcmp(p, (u32[]){6, 0, 4, 2, 7, 1, 5, 3}, sizeof p));
}
