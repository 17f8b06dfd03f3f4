// Instantiates enough of the standard library for several threads, with comdat functions and much inlining.
#include <map>
#include <string>
#include <vector>

__attribute__((noinline)) inline unsigned long count_words(const std::vector<std::string> &words) {
    std::map<std::string, int> counts;
    for (const std::string &word : words) {
        counts[word]++;
    }
    return counts.size();
}

int main(int count, char **arguments) {
    return count_words({arguments, arguments + count}) != 1;
}
