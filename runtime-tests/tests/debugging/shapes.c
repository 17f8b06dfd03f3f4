enum kind { DOT, BOX };

struct shape {
    enum kind kind;
    struct { int x, y; } corner;
    unsigned visible : 1;
    int layer : 3;
    double weights[2];
};

struct { const char *name; short depth; } settings = {"demo", 7};
volatile int sink;

static inline __attribute__((always_inline)) int scaled(const struct shape *shape, int factor) {
    sink = factor; // inlined
    return shape->corner.x * factor;
}

__attribute__((noinline)) int area(const struct shape *shape, int factor) {
    int total = shape->corner.x * -shape->corner.y;
    sink = total;
    return scaled(shape, factor) + total;
}

int main(int argc, char **argv) {
    struct shape shape = {BOX, {4, -5}, 1, -2, {0.5, 1.5}};
    return area(&shape, argc + 2) != 32;
}
