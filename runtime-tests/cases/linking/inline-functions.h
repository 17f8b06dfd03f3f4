inline int calls;

[[gnu::noinline]] inline int fail(int code) {
    if (code == 3) throw code;
    return code;
}

[[gnu::noinline]] inline int classify(int x) {
    calls++;
    try {
        switch (x) {
        case 0: return fail(7) + 1;
        case 1: return fail(x) * 3;
        case 2: return fail(9) ^ x;
        case 3: return fail(x) - 5;
        case 4: return fail(x + 1) << 2;
        case 5: return ~fail(x);
        default: return 0;
        }
    } catch (int code) {
        return -code;
    }
}
