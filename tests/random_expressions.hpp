#pragma once

#include <cstdint>
#include <string>

/// Runs `count` random expressions, as one kernel over random types, views, offsets and sizes, and evaluates
/// the same trees with the host's own operators. Returns what differs, or nothing.
std::string check_random_expressions(std::uint64_t seed, unsigned count);
