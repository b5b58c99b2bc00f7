#pragma once

#include "skeletons/leaves.hpp"

#include <metakern/algorithm/sort.hpp>

namespace metakern::skeleton {

/// One pass of a sort, from one side to the same or the other. Its reads and writes have no fixed positions.
class sort_pass {
public:
    sort_pass(const detail::sort_request& request, unsigned from, unsigned to,
              const detail::combiner* less = nullptr, overlap handling = overlap::benign)
        : element(request.element), load_(c.record({kind::uint64},
                                                   [&](std::span<const detail::handle> x) {
                                                       return request.load(from, position(x[0]));
                                                   })),
          store_(c.record({kind::uint64, element}, [&](std::span<const detail::handle> x) {
              return request.store(to, position(x[0]), x[1]), detail::handle{};
          })) {
        if (less != nullptr)
            less_ = c.record({element, element},
                             [&](std::span<const detail::handle> x) { return (*less)(x[0], x[1]); });
        c.prepare({1, request.size}, handling, false);
        size = argument(request.size, "size");
    }

    [[nodiscard]] leaves load(const position& i) { return c.apply(load_, {leaves{i}}); }
    void store(const position& i, const leaves& x) { c.apply(store_, {leaves{i}, x}); }
    [[nodiscard]] val<bool> less(const leaves& a, const leaves& b) { return c.apply(less_, {a, b})[0]; }

    call c;
    type element;
    position size;

private:
    fragment load_, store_, less_;
};

/// Bytes of local memory that a tile may take, beside a kernel's small arrays.
inline std::size_t tile_memory(const schedule& plan, std::size_t reserved) {
    return std::min<std::size_t>(plan.local_bytes, std::size_t{48} << 10U) - reserved;
}

} // namespace metakern::skeleton
