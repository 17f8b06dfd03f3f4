#include "check.h"
extern const char *const suffix;
extern const u8 bits[];
const char *name(long);
int jump(long), prefixed(void), successor(int);
int main(void) {
    CHECK(!strcmp(name(0), "one") && !strcmp(name(1), "two") && !strcmp(name(2), "three") && !strcmp(suffix, "wo"));
    CHECK(jump(0) == 10 && jump(1) == 20);
    const char *volatile entry = (const char *)prefixed;
    CHECK(prefixed() == 30 && !memcmp(entry - 3, "abc", 3));
    CHECK(successor(41) == 42);
    CHECK((bits[0] & 11) == 9 && !memcmp(bits + 4, "\x7f\x40\0\0\xfe\xff\xff\0", 8));
    CHECK(!memcmp(bits + 16, "\xfd\xff\xff\xff\xff\xff\xff\xff\xff\0", 10));
}
