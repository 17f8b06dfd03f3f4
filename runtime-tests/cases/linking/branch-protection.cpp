// The note promises what the code does, and exceptions pass through frames signed with either key.
// clang: -O2 -mbranch-protection=standard
// clang: -O2 -mbranch-protection=bti+pac-ret+b-key
// run:
// assemble:
// object:
// OBJECT: Properties: aarch64 feature: BTI, PAC

[[gnu::noinline]] static void thrower(volatile int *depth) {
    if (--*depth == 0) throw 7;
    thrower(depth);
    ++*depth;
}

int main() {
    volatile int depth = 3;
    try {
        thrower(&depth);
    } catch (int code) {
        return code - 7;
    }
    return 1;
}
