#pragma once

// Records operations with C++'s conversions made explicit. This is the one place that knows those rules.

#include "ir/recorder.hpp"

#include <compare>

namespace metakern::detail {

node_id convert(recorder& r, type to, node_id value);
node_id binary(recorder& r, operation op, node_id left, node_id right);
node_id unary(recorder& r, operation op, node_id value);
node_id select(recorder& r, node_id condition, node_id if_true, node_id if_false);
/// Of an integer, in its unsigned type.
node_id magnitude(recorder& r, node_id x);
node_id member(recorder& r, node_id aggregate, unsigned index);
node_id swizzle(recorder& r, node_id vector, std::span<const unsigned> lanes);

/// Whether a comparison holds of two values in this order.
bool satisfies(operation comparison, std::partial_ordering order);

/// The type of `a op b` before any comparison: the usual arithmetic conversions.
type arithmetic_type(type a, type b);
/// As std::common_type: equal types stay as they are.
type common_type(type a, type b);

} // namespace metakern::detail
