// The headline races: metakern's algorithms on flat arrays, beside each peer's.

#include "flat.hpp"

#include <metakern/interop/opencl.hpp>
#include <metakern/metakern.hpp>

#include <fmt/core.h>

#include <bit>

namespace bench {
namespace {

namespace mk = metakern;

void add_peers(const workload& w, std::vector<contestant>& all) {
    const auto enter = [&](std::optional<contestant> peer) {
        if (peer)
            all.push_back(std::move(*peer));
    };
#ifdef HAVE_BOOST_COMPUTE
    enter(boost_compute_peer(w, mk::native_queue(mk::default_queue())));
#endif
#ifdef HAVE_PARALLEL_STL
    enter(on_gpu() ? std::nullopt : parallel_stl_peer(w));
#endif
#ifdef HAVE_CUDA
    enter(on_gpu() ? cuda_peer(w) : std::nullopt);
#endif
    enter(on_gpu() ? std::nullopt : native_loop_peer(w));
}

} // namespace

std::string name_of(const flat_case& c) {
    constexpr std::array types{"uint8", "int16", "int32", "uint32", "int64", "float", "double", "struct"};
    constexpr std::array patterns{"", "/sorted", "/few_values"};
    const std::string size =
        std::has_single_bit(c.size) ? fmt::format("2^{}", std::countr_zero(c.size)) : std::to_string(c.size);
    return fmt::format("{}/{}/{}{}{}", traits(c.what).name, types[std::size_t(c.of)], size,
                       c.offset == 0 ? "" : fmt::format("+{}", c.offset), patterns[std::size_t(c.input)]);
}

void add_flat_race(const std::string& name, const flat_case& c, field entrants) {
    add_race(name, [c, entrants] {
        const workload w = make_workload(c);
        const job_traits& t = traits(c.what);
        race r{{metakern_contestant(w, c.way)},
               [w](const bytes& result) { return is_right(w, result); },
               double(c.size) * (t.passes * size_of(c.of) + t.index_bytes),
               // A reversal takes the same time whatever it is given.
               t.has(job_traits::in_place) && c.what != job::reverse};
        if (entrants == field::with_peers)
            add_peers(w, r.contestants);
        return r;
    });
}

void add_flat_races() {
    const std::vector<unsigned> large = on_gpu() ? std::vector{28U} : std::vector{24U, 26U};
    const auto add_sizes = [](job what, element of, const std::vector<unsigned>& powers,
                              pattern input = pattern::random) {
        for (const unsigned power : powers) {
            const flat_case c{what, of, std::size_t{1} << power, 0, input};
            add_flat_race(name_of(c), c);
        }
    };
    add_sizes(job::sum, element::float32, on_gpu() ? std::vector{10U, 16U, 20U, 24U} : std::vector{10U, 20U});
    add_sizes(job::add, element::float32, {10, 20});
    for (const job what : {job::sum, job::abs_sum, job::sqr_sum, job::add, job::reverse, job::fill})
        add_sizes(what, element::float32, large);
    add_sizes(job::maths, element::float32, {large[0]});
    for (const pattern input : {pattern::random, pattern::sorted, pattern::few_values}) {
        const std::vector<unsigned> sizes = on_gpu() ? std::vector{10U, 16U, 20U, 24U, 28U} : large;
        for (const job what :
             {job::scan, job::copy_if, job::sort, job::sort_by_key, job::sort_with_comparator}) {
            add_sizes(what, element::uint32, sizes, input);
            if (what == job::scan || what == job::sort)
                add_sizes(what, element::float32, sizes, input);
        }
    }
}

} // namespace bench
