#include <metakern/metakern.hpp>

int main() { // NOLINT(bugprone-exception-escape)
    metakern::vector<float> v{1, 2, 3};
    metakern::add(v, v, v);
    metakern::reverse(v);
    return metakern::sum(v) == 12 && v.at(0) == 6 ? 0 : 1;
}
