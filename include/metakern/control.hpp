#pragma once

/// @file
/// Device control flow. Each body runs once, on the host, to be recorded.

#include <metakern/detail/apply.hpp>

namespace metakern {
namespace detail {

using block_body = function_ref<void()>;

handle branch(const operand& condition, block_body body, place where);
void otherwise(const handle& ended_branch, block_body body, place where);
handle choose(type result, const operand& condition, function_ref<handle()> if_true,
              function_ref<handle()> if_false);
void counted_loop(const operand& begin, const operand& end, const operand& step,
                  function_ref<void(const handle&)> body, place where);
void tested_loop(function_ref<handle()> condition, block_body body, place where);

enum class jump : std::uint8_t { break_loop, continue_loop, leave_kernel };
void record_jump(jump to, place where);

template <class A, class B>
constexpr auto common_of() {
    if constexpr (any_dynamic<A, B>)
        return std::type_identity<dynamic>{};
    else if constexpr (std::is_same_v<A, B>)
        return std::type_identity<A>{};
    else if constexpr (number<lane_t<A>> && number<lane_t<B>>)
        return std::type_identity<with_lanes_t<std::common_type_t<lane_t<A>, lane_t<B>>, widest<A, B>>>{};
    else if constexpr (tuple_like<A> && tuple_like<B>)
        return std::type_identity<std::conditional_t<std::is_convertible_v<B, A>, A, B>>{};
    else {
        static_assert(never<A>,
                      "metakern: these two values need one type: convert one with mk::cast or mk::make");
        return std::type_identity<dynamic>{};
    }
}
template <class A, class B>
using common_t = typename decltype(common_of<plain_t<A>, plain_t<B>>())::type;

struct select_lanes {
    template <class A, class B>
    static constexpr std::common_type_t<A, B> host(bool condition, A a, B b) {
        using result = std::common_type_t<A, B>;
        return condition ? result(a) : result(b);
    }
    static handle record(const operand& c, const operand& a, const operand& b) { return select(c, a, b); }
};

template <class Arm>
decltype(auto) evaluate(const Arm& arm) {
    if constexpr (std::is_invocable_v<Arm>)
        return arm();
    else
        return (arm);
}

} // namespace detail

/// What if_() returns.
class open_if {
public:
    /// @private
    explicit open_if(const detail::handle& end) : end_(end) {}
    /// Runs `body` where the condition was false. It must directly follow its if_().
    template <std::invocable Body>
    void else_(Body&& body, place where = place::here()) && {
        detail::otherwise(
            end_, [&] { body(); }, where);
    }

private:
    detail::handle end_;
};

/// Runs `body` on the device where `condition` holds.
template <expression Condition, std::invocable Body>
open_if if_(const Condition& condition, Body&& body, place where = place::here()) {
    static_assert(detail::converts<detail::plain_t<Condition>, bool>(),
                  "metakern: a condition is one number or bool: fold a vec with mk::any or mk::all");
    return open_if(detail::branch(
        detail::lowered(condition), [&] { body(); }, where));
}

/// Runs `body(i)` for i = begin, begin + step, ... while i < end. The bounds are read once. A negative
/// step counts down, while i > end.
template <expression Begin, expression End, expression Step, class Body>
requires(!std::is_same_v<Body, place>) void for_(const Begin& begin, const End& end, const Step& step,
                                                 Body&& body, place where = place::here()) {
    using counter = detail::common_t<Begin, End>;
    const auto run = [&](const detail::handle& i) { body(val<counter>(i)); };
    // The direction shapes the loop, so a negative host step is baked in.
    if constexpr (std::is_signed_v<Step>) {
        if (step < 0)
            return detail::counted_loop(detail::lowered(begin), detail::lowered(end),
                                        detail::lowered(literal(step)), run, where);
    }
    detail::counted_loop(detail::lowered(begin), detail::lowered(end), detail::lowered(step), run, where);
}

/// Runs `body(i)` for each i in [begin, end).
template <expression Begin, expression End, class Body>
void for_(const Begin& begin, const End& end, Body&& body, place where = place::here()) {
    for_(begin, end, literal(1), body, where);
}

/// Runs `body` for as long as `condition()` holds.
template <class Condition, std::invocable Body>
void while_(Condition&& condition, Body&& body, place where = place::here()) {
    static_assert(std::is_invocable_v<Condition>,
                  "metakern: the condition is tested anew each time, so pass it as [&] { return ...; }");
    if constexpr (std::is_invocable_v<Condition>)
        detail::tested_loop([&] { return detail::convert_to<bool>(condition()); }, [&] { body(); }, where);
}

/// Leaves the innermost device loop.
inline void break_(place where = place::here()) {
    detail::record_jump(detail::jump::break_loop, where);
}

/// Starts the next turn of the innermost device loop.
inline void continue_(place where = place::here()) {
    detail::record_jump(detail::jump::continue_loop, where);
}

/// Ends this work-item. Only a kernel's own body may.
inline void return_(place where = place::here()) {
    detail::record_jump(detail::jump::leave_kernel, where);
}

/// `condition ? a : b`, for host values, device values and ranges. On the device, only the chosen arm loads
/// and divides. An arm may be a lambda, which guards on the host too.
template <operand Condition, class A, class B>
auto select(const Condition& condition, const A& a, const B& b) {
    using arm_a = decltype(detail::evaluate(a));
    using arm_b = decltype(detail::evaluate(b));
    constexpr bool deferred = std::is_invocable_v<A> || std::is_invocable_v<B>;
    if constexpr ((device_range<Condition> || device_range<A> ||
                   device_range<B>)&&!detail::on_device<Condition, A, B>) {
        return detail::lazy([](const auto& c, const auto& x, const auto& y) { return select(c, x, y); },
                            condition, a, b);
    } else if constexpr (detail::lane_count<detail::plain_t<Condition>> > 1) {
        return detail::apply<detail::select_lanes>(condition, detail::evaluate(a), detail::evaluate(b));
    } else {
        using result = detail::common_t<arm_a, arm_b>;
        if constexpr (!detail::on_device<Condition, arm_a, arm_b>) {
            return condition ? result(detail::evaluate(a)) : result(detail::evaluate(b));
        } else if constexpr (deferred) {
            return val<result>(detail::choose(
                type_of<result>(), detail::lowered(condition),
                [&] { return detail::convert_to<result>(detail::evaluate(a)); },
                [&] { return detail::convert_to<result>(detail::evaluate(b)); }));
        } else if constexpr (detail::tuple_like<result>) {
            return val<result>(detail::select(detail::lowered(condition), detail::convert_to<result>(a),
                                              detail::convert_to<result>(b)));
        } else {
            return val<result>(
                detail::select(detail::lowered(condition), detail::lowered(a), detail::lowered(b)));
        }
    }
}

} // namespace metakern
