// The headline races: metakern's algorithms on flat arrays, beside each peer's.

#include "flat.hpp"

#include <metakern/interop/opencl.hpp>
#include <metakern/metakern.hpp>

namespace bench {
namespace {

namespace mk = metakern;

/// Arrays read or written.
double passes_over_memory(job what) {
    if (what == job::add)
        return 3;
    if (what == job::sort_by_key)
        return 4;
    return what == job::copy_if ? 1.5 : what == job::fill || (what < job::add && what != job::dot) ? 1 : 2;
}

void add_case(const flat_case& c) {
    add_race(name_of(c), [c] {
        const workload w = make_workload(c);
        return flat_race(w, {metakern_contestant(w, interface::ranges)});
    });
}

} // namespace

race flat_race(const workload& w, std::vector<contestant> ours) {
    std::vector<std::optional<contestant>> peers;
#ifdef HAVE_BOOST_COMPUTE
    peers.push_back(boost_compute_peer(w, mk::native_queue(mk::default_queue())));
#endif
#ifdef HAVE_PARALLEL_STL
    peers.push_back(on_gpu() ? std::nullopt : parallel_stl_peer(w));
#endif
#ifdef HAVE_CUDA
    peers.push_back(on_gpu() ? cuda_peer(w) : std::nullopt);
#endif
    for (std::optional<contestant>& peer : peers) {
        if (peer)
            ours.push_back(std::move(*peer));
    }
    const double traffic = passes_over_memory(w.what) * double(w.size) *
                           with_type(w.of, [](auto x) { return double(sizeof x); });
    return {std::move(ours), [w](const bytes& result) { return is_right(w, result); }, traffic,
            w.what >= job::sort};
}

void add_flat_races() {
    const std::vector<unsigned> large = on_gpu() ? std::vector{28U} : std::vector{24U, 26U};
    const auto add_sizes = [](job what, element of, const std::vector<unsigned>& powers,
                              pattern input = pattern::random) {
        for (const unsigned power : powers)
            add_case({what, of, std::size_t{1} << power, 0, input});
    };
    add_sizes(job::sum, element::float32, on_gpu() ? std::vector{10U, 16U, 20U, 24U} : std::vector{10U, 20U});
    add_sizes(job::add, element::float32, {10, 20});
    for (const job what : {job::sum, job::abs_sum, job::sqr_sum, job::add, job::reverse})
        add_sizes(what, element::float32, large);
    add_sizes(job::maths, element::float32, {large[0]});
    for (const pattern input : {pattern::random, pattern::sorted, pattern::few_values}) {
        const std::vector<unsigned> sizes = !on_gpu()                  ? std::vector{24U}
                                            : input == pattern::random ? std::vector{10U, 16U, 20U, 24U, 28U}
                                                                       : large;
        for (const job what :
             {job::scan, job::copy_if, job::sort, job::sort_by_key, job::sort_with_comparator}) {
            add_sizes(what, element::uint32, sizes, input);
            if (what == job::scan || what == job::sort)
                add_sizes(what, element::float32, sizes, input);
        }
    }
}

} // namespace bench
