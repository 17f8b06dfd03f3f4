// Each thread has its own copy of an emulated thread-local, with its initial value and alignment.
// clang: -O2 -fPIC
// run: -emulated-tls
// assemble: -emulated-tls
// object: -target aarch64-linux-android24

// OBJECT-NOT: {{ TLS |\.tdata|\.tbss}}
// OBJECT: __emutls_v.counter
// OBJECT-NOT: {{ TLS |\.tdata|\.tbss}}
#include "check.h"
#include <pthread.h>

__thread int counter = 41;
extern __thread int other_name __attribute__((alias("counter")));
__attribute__((weak, aligned(64))) __thread long zeros[5];
static __thread const char *text = "initial";

static void *check_and_change(void *choice) {
    CHECK(counter++ == 41 && *(volatile int *)&other_name == 42);
    CHECK((u64)zeros % 64 == 0 && zeros[4] == 0 && strcmp(text, "initial") == 0);
    zeros[4] = 1, text = "changed";
    return choice ? (void *)&counter : &zeros[1];
}

int main(void) {
    CHECK(check_and_change(0) == &zeros[1]);
    pthread_t thread;
    void *address;
    pthread_create(&thread, 0, check_and_change, &thread);
    pthread_join(thread, &address);
    CHECK(address != &counter && counter == 42);
}
