// Exceptions, arguments passed by value, dynamic allocas, `setjmp` and recursion behave as they do without inlining.
// clang: -O2 -Xclang -disable-llvm-passes
// clang: -O2 -Xclang -disable-llvm-passes -g -fstack-protector-strong
// run:
// expect: destroy 2
// expect: destroy 1
// expect: caught 7
#include <setjmp.h>

#include "check.h"

struct Guard {
    int id;
    ~Guard() { printf("destroy %d\n", id); }
};
static void throw_if(int value) { if (value) throw value; }
static void call_with_cleanup(int value) { Guard guard{2}; throw_if(value); }

struct Large { long fields[8]; };
static long overwrite_copy(Large copy) { return copy.fields[3] += 5; }

static int use_stack(int size) {
    volatile char *bytes = (char *)__builtin_alloca(size);
    return bytes[size - 1] = 1;
}

static jmp_buf context;
static void jump() { longjmp(context, 1); }
static int return_twice() { if (setjmp(context)) return 1; jump(); return 0; }

static bool is_odd(unsigned);
static bool is_even(unsigned n) { return n == 0 || is_odd(n - 1); }
static bool is_odd(unsigned n) { return n != 0 && is_even(n - 1); }
static unsigned long factorial(unsigned n) { return n < 2 ? 1 : n * factorial(n - 1); }

static int add_arguments(int count, ...) {
    va_list list;
    va_start(list, count);
    int sum = 0;
    while (count--) sum += va_arg(list, int);
    va_end(list);
    return sum;
}

int main(int count, char **) {
    try {
        Guard guard{1};
        call_with_cleanup(count + 6);
    } catch (int value) {
        printf("caught %d\n", value);
    }
    Large large = {{0, 1, 2, count}};
    CHECK(overwrite_copy(large) == 6 && large.fields[3] == 1);
    // Without a release after each call, this would take a gigabyte of stack.
    int total = 0;
    FOR(i, 10000) total += use_stack(100000 + count);
    CHECK(total == 10000 && return_twice() == 1);
    CHECK(is_even(99 + count) && factorial(9 + count) == 3628800 && add_arguments(2, count, 4) == 5);
}
