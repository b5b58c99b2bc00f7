#include <metakern/metakern.hpp>

/// Returns 6, and leaves work queued.
extern "C" long plugin_sum() {
    metakern::vector<int> v{1, 2, 3};
    const long total = metakern::sum(v);
    v = v * 3 + 1;
    return total;
}
