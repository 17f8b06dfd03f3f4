// What the generated functions call. Each helper checks its arguments against a key.
#include <setjmp.h>
#include <stddef.h>

extern "C" {
// Its argument, which the caller's compiler cannot know.
unsigned long opaque(unsigned long key);
void paint(void *object, size_t size, size_t align, unsigned long key);
void verify(const void *object, size_t size, unsigned long key);
void same(unsigned long value, unsigned long key);
// Takes `count` further arguments: key, key + 1 and so on.
void take(int count, unsigned long key, ...);
void scramble(void);
[[noreturn]] void jump(jmp_buf to);
void raise_key(unsigned long key);
}

// Verifies an object when its scope ends, by an exception or otherwise.
struct Watch {
    const void *object;
    size_t size;
    unsigned long key;
    ~Watch() { verify(object, size, key); }
};
