#include "check.h"

__thread long imported_general = 4, imported_initial = 5;
extern __thread long general, initial, initial_zero;
extern long preemptible;
long *get_general(void), *get_local(void), *get_initial(void), *get_initial_zero(void), *get_imported_general(void),
    *get_imported_initial(void), *get_preemptible(void), *get_direct(void);
long sum_in_loop(long count);
void scramble(void);

#define CALL(function) (scramble(), function())

int main(void) {
    CHECK(CALL(get_general) == &general && general == 1);
    CHECK(*CALL(get_local) == 2);
    CHECK(CALL(get_initial) == &initial && initial == 3);
    CHECK(CALL(get_initial_zero) == &initial_zero);
    CHECK(CALL(get_imported_general) == &imported_general);
    CHECK(CALL(get_imported_initial) == &imported_initial);
    CHECK(CALL(get_preemptible) == &preemptible);
    CHECK(*CALL(get_direct) == 7);
    CHECK(sum_in_loop(4) == 2 * (3 + 5) + 4);
}
