// The inverse transform undoes the forward one, and a bad length becomes an exception.
#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "spectrum.h"

static std::vector<sample> transform(std::vector<sample> samples, bool inverse) {
    if (!spectrum_transform(samples.data(), samples.size(), inverse)) throw std::invalid_argument("bad length");
    return samples;
}

int main() {
    std::vector<sample> signal;
    for (int i = 0; i < 128; i++) signal.push_back({float(i % 7), float(i % 3)});
    auto close = [](sample a, sample b) { return std::hypot(a.re - b.re, a.im - b.im) < 1e-4f; };
    if (!std::equal(signal.begin(), signal.end(), transform(transform(signal, false), true).begin(), close)) return 1;

    signal.pop_back();
    try {
        transform(signal, false);
    } catch (const std::invalid_argument &) {
        return 0;
    }
    return 1;
}
