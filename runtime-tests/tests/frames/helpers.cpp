#include "helpers.h"
#include "check.h"

unsigned long opaque(unsigned long key) { return key; }

void paint(void *object, size_t size, size_t align, unsigned long key) {
    CHECK((u64)object % align == 0);
    memset(object, key, size);
}

void verify(const void *object, size_t size, unsigned long key) { FOR(i, size) CHECK(((u8 *)object)[i] == (u8)key); }

void same(unsigned long value, unsigned long key) { CHECK(value == key); }

void take(int count, unsigned long key, ...) {
    va_list rest;
    va_start(rest, key);
    FOR(i, count) CHECK(va_arg(rest, unsigned long) == key + i);
    va_end(rest);
}

void jump(jmp_buf to) { longjmp(to, 1); }

void raise_key(unsigned long key) { throw key; }
