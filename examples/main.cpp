#include <cstdio>
#include <exception>
#include <string>
#include <vector>

void example(const std::vector<std::string>& arguments);

int main(int argc, char** argv) try {
    example({argv + 1, argv + argc});
} catch (const std::exception& failure) {
    std::fprintf(stderr, "%s\n", failure.what());
    return 1;
}
