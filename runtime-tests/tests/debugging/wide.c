#define SCALE(x) ((x) * 3)

_Thread_local int calls;

__attribute__((noinline)) void observe(void) {
    __asm__ volatile("" ::: "memory");
    calls++;
}

__attribute__((noinline)) __int128 combine(__int128 first, long factor) {
    __int128 product = first * factor, limit = (__int128)5 << 64;
    observe();
    return product / limit + first / 7;
}

int main(int count, char **arguments) {
    return combine(((__int128)count << 64) + 2, SCALE(count)) == 0;
}
