#pragma once

// Races on flat arrays: their inputs, the right answers, and the field.

#include "race.hpp"

namespace bench {

enum class pattern { random, sorted, few_values };

struct flat_case {
    job what;
    element of;
    std::size_t size;
    std::size_t offset = 0;
    pattern input = pattern::random;
};

std::string name_of(const flat_case& c);
/// The inputs stay valid until the next call.
workload make_workload(const flat_case& c);
/// Checks a result against one computed on the host.
bool is_right(const workload& w, const bytes& result);
/// The race, with `ours` first and then every peer that the device has.
race flat_race(const workload& w, std::vector<contestant> ours);

/// The ways in which a user can ask for a job.
enum class interface { ranges, iterators, expression, lambda, view, typed_kernel, streamed_kernel };

bool offers(interface way, job what);
contestant metakern_contestant(const workload& w, interface way);

} // namespace bench
