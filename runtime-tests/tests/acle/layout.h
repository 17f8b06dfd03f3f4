// Where things lie in the memory that each test gets. Before these come the arguments, 1024 bytes apart.
#define BASES32 8192
#define BASES64 8448
#define OFFSETS32 8704
#define OFFSETS64 8960
#define MIDDLE 9216
#define RESULT 14336
#define TOTAL 15360

struct test {
    const char *name;
    void (*run)(char *in, char *out);
};
