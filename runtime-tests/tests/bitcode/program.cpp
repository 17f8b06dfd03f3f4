// Has what a front end's bitcode holds beyond plain arithmetic, and needs no header.

extern "C" int printf(const char *, ...);

namespace shapes {
enum class Kind : long { Square = -3, Circle = 1L << 40 };

struct Shape {
    virtual ~Shape() = default;
    virtual double get_area() const = 0;
    unsigned layer : 3;
};

template <typename T, int Scale> struct Square : Shape {
    explicit Square(T side) : side(side) {}
    double get_area() const override { return side * side * Scale; }
    T side;
};
} // namespace shapes

typedef float Vector __attribute__((vector_size(16)));

thread_local int call_count;
static const char *const names[] = {"zero", "one", "two" + 1};
__int128 wide = -(__int128(1) << 100);
long double quadruple = 1.1L;
shapes::Kind kind = shapes::Kind::Circle;

Vector scale(Vector value, _Complex float factor) {
    return __builtin_shufflevector(value, value, 1, 0, 3, 2) * __real__(factor * factor) + Vector{1, 2, 3, 4};
}

int dispatch(int index) {
    static void *const targets[] = {&&first, &&second};
    goto *targets[index & 1];
first:
    __asm__ volatile("add %w0, %w0, #1" : "+r"(index));
second:
    return __atomic_fetch_add(&call_count, index, __ATOMIC_ACQ_REL);
}

int main(int count, char **) {
    shapes::Square<float, 2> square(count);
    try {
        switch (count) {
        case 1: throw names[count];
        case 7: return dispatch(count);
        case -9: return __sync_val_compare_and_swap(&call_count, 1, 2);
        }
    } catch (const char *name) {
        printf("%s %f\n", name, square.get_area());
    }
}
