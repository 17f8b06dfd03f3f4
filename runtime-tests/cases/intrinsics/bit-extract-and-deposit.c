#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned char Buffer[256] __attribute__((aligned(16)));
typedef void Permutation(const Buffer source, const Buffer mask, Buffer extracted, Buffer deposited);
Permutation permute_i1, permute_i13, permute_i32, permute_i64, permute_i128, permute_v8i8, permute_nxv4i32;

static int get_bit(const Buffer bytes, int index) { return bytes[index / 8] >> index % 8 & 1; }

// Checks the first `lane_count` lanes of `width` bits, on an empty mask, a full one and random ones.
static void check(Permutation *permute, int width, int lane_count) {
    for (int trial = 0; trial < 200; trial++) {
        Buffer source = {0}, mask = {0}, extracted, deposited;
        for (int bit = 0; bit < width * lane_count; bit++) {
            source[bit / 8] |= (rand() & 1) << bit % 8;
            mask[bit / 8] |= (rand() % 9 < trial % 10) << bit % 8;
        }
        permute(source, mask, extracted, deposited);
        for (int start = 0; start < width * lane_count; start += width) {
            int packed = start, is_wrong = 0;
            for (int bit = start; bit < start + width; bit++) {
                int is_selected = get_bit(mask, bit);
                is_wrong |= get_bit(deposited, bit) != (is_selected && get_bit(source, packed));
                if (is_selected) is_wrong |= get_bit(extracted, packed++) != get_bit(source, bit);
            }
            while (packed < start + width) is_wrong |= get_bit(extracted, packed++);
            if (is_wrong) printf("wrong result for width %d in trial %d\n", width, trial);
        }
    }
}

int main(void) {
    check(permute_i1, 1, 1);
    check(permute_i13, 13, 1);
    check(permute_i32, 32, 1);
    check(permute_i64, 64, 1);
    check(permute_i128, 128, 1);
    check(permute_v8i8, 8, 8);
    check(permute_nxv4i32, 32, 4);
}
