#pragma once

// What the two schedules of the map skeleton share.

#include "skeletons/tuning.hpp"

namespace metakern::skeleton {

/// How far a row's packets are shifted, so that its stores are aligned.
class row_shift {
public:
    row_shift(phase shift, bool flat)
        : first_(argument(shift.first, "phase")),
          per_row_(flat ? position(literal(0U)) : argument(shift.per_row, "row_phase")), flat_(flat) {}
    [[nodiscard]] position of(const position& row, unsigned lanes) const {
        return lanes == 1 ? position(0U) : flat_ ? first_ : (first_ + row * per_row_) % lanes;
    }

private:
    position first_, per_row_;
    bool flat_;
};

/// Evaluates `steps` packets, `stride` columns apart. None may hold the first column, if that differs.
inline void evaluate_steps(call& c, const fragment& body, const position& row, const position& first,
                           const index32& stride, unsigned steps, unsigned lanes) {
    const auto all_steps = [&] {
        for (unsigned step = 0; step < steps; ++step)
            c.evaluate(body, row, first + step * stride, lanes);
    };
    c.past_first_column([&] { steps == 1 ? all_steps() : c.with_stores_last(all_steps); });
}

void map_on_cpu(call& c, std::string_view name, const fragment& body, const traits& found);
void map_on_gpu(call& c, std::string_view name, const fragment& body, const traits& found);

} // namespace metakern::skeleton
