#pragma once

#include <metakern/metakern.hpp>

namespace mk = metakern;

/// The price of a European call. It runs on host numbers and on device values alike.
inline constexpr auto call_price = [](auto spot, auto strike, auto years, auto rate, auto volatility) {
    const auto normal = [](auto x) { return 0.5F * mk::erfc(-0.70710678F * x); };
    const auto spread = volatility * mk::sqrt(years);
    const auto d1 = (mk::log(spot / strike) + (rate + 0.5F * volatility * volatility) * years) / spread;
    return spot * normal(d1) - strike * mk::exp(-rate * years) * normal(d1 - spread);
};

inline auto black_scholes_kernel() {
    using floats = mk::span<const float>;
    return mk::kernel(
        "black_scholes", {"spot", "strike", "years", "rate", "price"},
        [](floats spot, floats strike, floats years, mk::val<float> rate, mk::span<float> price) {
            const auto i = mk::global_id();
            price[i] = call_price(spot[i], strike[i], years[i], rate, 0.3F);
        });
}
