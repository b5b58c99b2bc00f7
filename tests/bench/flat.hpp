#pragma once

// Races on flat arrays: their inputs, the right answers, and the field.

#include "race.hpp"
#include "workload.hpp"

namespace bench {

enum class pattern { random, sorted, few_values };

struct flat_case {
    job what;
    element of;
    std::size_t size;
    std::size_t offset = 0;
    pattern input = pattern::random;
    interface way = interface::ranges;
};

std::string name_of(const flat_case& c);
/// The inputs stay valid until the next call.
workload make_workload(const flat_case& c);
/// Checks a result against one computed on the host.
bool is_right(const workload& w, const bytes& result);
contestant metakern_contestant(const workload& w, interface way);

enum class field { alone, with_peers };

void add_flat_race(const std::string& name, const flat_case& c, field entrants = field::with_peers);

} // namespace bench
