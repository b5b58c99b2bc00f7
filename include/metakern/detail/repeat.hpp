#pragma once

// A call whose code is fixed by its types, unlike a user's lambda, need not be traced again: with the same
// sizes, offsets and numbers it repeats its last launch.

#include <metakern/detail/function_ref.hpp>
#include <metakern/detail/memory.hpp>

#include <span>

namespace metakern::detail {

/// All that such a call depends on.
class call_signature {
public:
    static constexpr std::size_t max_operands = 12;

    /// `code` stands for the call's types.
    explicit call_signature(std::uint64_t code) { words_[0] = code; }

    void add(const region& array);
    template <number T>
    void add(T value) {
        __builtin_memcpy(&(words_[word_count_++] = 0), &value, sizeof value);
    }

    /// Says which arrays share memory, but not which memory that is.
    [[nodiscard]] std::span<const std::uint64_t> key() const { return {words_, word_count_}; }
    /// The output comes first. An array with no storage is null.
    [[nodiscard]] std::span<storage* const> buffers() const { return {buffers_, buffer_count_}; }

private:
    std::uint64_t words_[1 + 3 * max_operands];
    storage* buffers_[max_operands];
    std::size_t word_count_ = 1, buffer_count_ = 0;
};

/// The arrays and numbers that an operand consists of; past any limit if more than those decides its code.
template <class X>
inline constexpr std::size_t signature_size = number<X> ? 1 : call_signature::max_operands + 1;

template <class X>
void add_to(call_signature& signature, const X& x) {
    if constexpr (number<X>)
        signature.add(x);
    else if constexpr (requires { x.memory(); })
        signature.add(x.memory());
    else
        x.metakern_add_to(signature);
}

std::uint64_t new_call_code();
void repeat_or_run(const call_signature& signature, function_ref<void()> work);

/// Runs `work`, a lambda of the library's that does nothing but launch one map over these operands.
template <class Work, class... Operands>
void repeatable(const Work& work, const Operands&... given) {
    if constexpr ((signature_size<Operands> + ...) <= call_signature::max_operands) {
        static const std::uint64_t code = new_call_code(); // an address could return with another plug-in
        call_signature signature(code);
        (add_to(signature, given), ...);
        repeat_or_run(signature, work);
    } else {
        work();
    }
}

} // namespace metakern::detail
