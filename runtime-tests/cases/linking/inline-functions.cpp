// Whichever copy of an inline function the linker drops takes its jump table, exception table and unwind entry along.
// run:
// run: -function-sections -data-sections
// assemble:
// with: inline-functions-other.cpp
// link: -static -fuse-ld=bfd -Wl,--gc-sections
// link: -pie -fuse-ld=lld -Wl,--gc-sections
#include "inline-functions.h"

int other(int);

int main() {
    for (int i = 0; i < 8; i++)
        if (classify(i) != other(i)) return 1;
    return classify(3) != -3 || calls != 17;
}
