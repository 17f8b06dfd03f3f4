// A statement that is inlined is assembled between those around its call, and sees the value that the first one sets.
// clang: -O2 -Xclang -disable-llvm-passes
// code: -passes=default<O2>
static inline __attribute__((always_inline)) void use_value(void) {
    __asm__ volatile("hint #VALUE");
}

// CODE: hint #0x64
void set_value(void) {
    __asm__ volatile(".set VALUE, 100");
    use_value();
    __asm__ volatile(".set VALUE, 101");
}
