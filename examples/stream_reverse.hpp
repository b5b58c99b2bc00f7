#pragma once

#include <metakern/metakern.hpp>

namespace mk = metakern;

/// Reverses the range between any two of the library's iterators.
template <class Iterator>
class reverse_kernel : public mk::meta_kernel {
public:
    reverse_kernel(const Iterator& first, const Iterator& last)
        : meta_kernel("flip"), count_(std::uint64_t(last - first)) {
        using T = typename Iterator::value_type;
        auto i = var<std::uint64_t>("i");
        auto j = var<std::uint64_t>("j");
        *this << decl<std::uint64_t>("i") << " = get_global_id(0);\n"
              << decl<std::uint64_t>("j") << " = " << arg("size", count_) << " - 1 - i;\n"
              << decl<T>("tmp") << " = " << first[i] << ";\n"
              << first[i] << " = " << first[j] << ";\n"
              << first[j] << " = tmp;\n";
    }

    void operator()() const { run(mk::grid(count_ / 2)); }

private:
    std::uint64_t count_;
};
