#pragma once

#include "skeletons/leaves.hpp"

#include <metakern/algorithm/sort.hpp>

namespace metakern::skeleton {

/// One pass of a sort, from one side to the same or the other. Its reads and writes have no fixed positions.
class sort_pass {
public:
    /// With `two_ranges`, the pass merges the user's ranges: one on the side `from`, and the source.
    sort_pass(const detail::sort_request& request, unsigned from, unsigned to,
              const detail::combiner* less = nullptr, bool two_ranges = false)
        : element(request.element), load_(record_load(request, from)),
          load_right_(two_ranges ? record_load(request, detail::sort_request::source) : load_),
          store_(c.record({kind::uint64, element}, [&](std::span<const detail::handle> x) {
              return request.store(to, position(x[0]), x[1]), detail::handle{};
          })) {
        if (less != nullptr)
            less_ = c.record({element, element},
                             [&](std::span<const detail::handle> x) { return (*less)(x[0], x[1]); });
        c.prepare({1, request.size}, two_ranges ? overlap::resolve : overlap::benign, false);
        size = argument(request.size, "size");
    }

    [[nodiscard]] leaves load(const position& i) { return c.apply(load_, {leaves{i}}); }
    /// An element of the right one of two runs.
    [[nodiscard]] leaves load_right(const position& i) { return c.apply(load_right_, {leaves{i}}); }
    [[nodiscard]] leaves load_either(const val<bool>& from_left, const position& i) {
        if (load_right_.node == load_.node)
            return load(i);
        variables item("item", zeros_of(element));
        if_(from_left, [&] { item.set(load(i)); }).else_([&] { item.set(load_right(i)); });
        return item.get();
    }
    void store(const position& i, const leaves& x) { c.apply(store_, {leaves{i}, x}); }
    [[nodiscard]] val<bool> less(const leaves& a, const leaves& b) { return c.apply(less_, {a, b})[0]; }

    call c;
    type element;
    position size;

private:
    fragment record_load(const detail::sort_request& request, unsigned side) {
        return c.record({kind::uint64}, [&](std::span<const detail::handle> x) {
            return request.load(side, position(x[0]));
        });
    }

    fragment load_, load_right_, store_, less_;
};

/// Bytes of local memory that a tile may take, beside a kernel's small arrays.
inline std::size_t tile_memory(const schedule& plan, std::size_t reserved) {
    return std::min<std::size_t>(plan.local_bytes, std::size_t{48} << 10U) - reserved;
}

} // namespace metakern::skeleton
