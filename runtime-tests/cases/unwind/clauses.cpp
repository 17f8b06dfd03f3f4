// Catches, cleanups and filters each get their turn, and a call outside any invoke lets the exception pass.
// clang: -O2 -std=c++14 -Wno-deprecated-declarations
// link: -static -fuse-ld=lld
// link: -pie
// run:
// assemble:
// expect: int 1
// expect: cleanup
// expect: base 2
// expect: cleanup
// expect: any
// expect: cleanup
// expect: passed 5
// expect: allowed 6
// expect: unexpected
// expect: allowed 8
#include <cstdio>
#include <exception>

struct Base { int number; };
struct Derived : Base { Derived() : Base{2} {} };
struct Cleanup { ~Cleanup() { puts("cleanup"); } };

template <class T> __attribute__((noinline)) void fail(T value) { throw value; }

template <class T> __attribute__((noinline)) void sort(T value) {
    try {
        try {
            fail(value);
        } catch (int number) {
            printf("int %d\n", number);
        }
        Cleanup cleanup;
    } catch (Base &base) {
        printf("base %d\n", base.number);
        Cleanup cleanup;
    } catch (...) {
        puts("any");
        Cleanup cleanup;
    }
}

__attribute__((noinline)) void bare_call_after_invoke() {
    try { fail(4.0); } catch (double) {}
    fail(5);
}

template <class T> __attribute__((noinline)) void filtered(T value) throw(char, int) { fail(value); }

int main() {
    sort(1);
    sort(Derived());
    sort(3.0);
    try { bare_call_after_invoke(); } catch (int number) { printf("passed %d\n", number); }
    try { filtered(6); } catch (int number) { printf("allowed %d\n", number); }
    std::set_unexpected([] { puts("unexpected"); throw 8; });
    try { filtered(7.0); } catch (int number) { printf("allowed %d\n", number); }
}
