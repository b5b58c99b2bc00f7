#pragma once

/// @file
/// The whole library, but for METAKERN_STRUCT (`<metakern/struct.hpp>`), the toolkit for new skeletons
/// (`<metakern/skeleton.hpp>`), `<metakern/mpi.hpp>` and `<metakern/interop/...>`.

/// @namespace metakern
/// The library. Each algorithm also takes a queue as an extra first argument, and an iterator pair in place
/// of its first range. Whatever fails throws an `error`.

#include <metakern/algorithm/add.hpp>
#include <metakern/algorithm/copy.hpp>
#include <metakern/algorithm/fill.hpp>
#include <metakern/algorithm/gather.hpp>
#include <metakern/algorithm/histogram.hpp>
#include <metakern/algorithm/reduce.hpp>
#include <metakern/algorithm/reverse.hpp>
#include <metakern/algorithm/scan.hpp>
#include <metakern/algorithm/search.hpp>
#include <metakern/algorithm/select.hpp>
#include <metakern/algorithm/sort.hpp>
#include <metakern/algorithm/statistics.hpp>
#include <metakern/algorithm/sums.hpp>
#include <metakern/algorithm/transform.hpp>
#include <metakern/atomic.hpp>
#include <metakern/error.hpp>
#include <metakern/function.hpp>
#include <metakern/geometry.hpp>
#include <metakern/inspect.hpp>
#include <metakern/kernel.hpp>
#include <metakern/math.hpp>
#include <metakern/matrix.hpp>
#include <metakern/meta_kernel.hpp>
#include <metakern/pinned.hpp>
#include <metakern/program.hpp>
#include <metakern/scalar.hpp>
#include <metakern/vector.hpp>
#include <metakern/views.hpp>
#include <metakern/work_item.hpp>
