// `_FORTIFY_SOURCE` and the Linux kernel need these answers from after inlining, and the dead call removed.
// clang: -O2 -Xclang -disable-llvm-passes
// passes: default<O2>
void fail_build(void) __attribute__((error("not constant")));

static inline __attribute__((always_inline)) unsigned long get_size(void *object, int value) {
    if (!__builtin_constant_p(value)) fail_build();
    return __builtin_object_size(object, 0);
}

// CHECK-NOT: fail_build()
// CHECK: ret i64 20
unsigned long measure(void) {
    char buffer[24];
    return get_size(buffer + 4, 3);
}
