#pragma once

#include "ir/tape.hpp"

namespace metakern::detail {

/// One parameter of a printed kernel or function, and where its value comes from.
struct printed_parameter {
    enum class part : std::uint8_t {
        value,
        pointer,
        offset,
        size,
        local_memory,
        group_scratch,
        fault,
        region, ///< of a hand-written kernel: a pointer that includes its offset
    };
    part is;
    std::size_t slot;  ///< its binding
    std::size_t bytes; ///< of the value, or of one element of local memory
};

struct print_options {
    std::string_view name;
    unsigned features = 0;
    bool check_bounds = false;
    unsigned dimensions = 1;
    std::size_t fixed_group = 0;      ///< the only group size that it will be launched with, if any
    std::span<const node_id> leading; ///< parameters that come first, used or not
};

struct printed_kernel {
    std::string name;
    std::string source;
    std::vector<printed_parameter> parameters;
    std::vector<std::string> extensions;
    std::vector<place> line_places;  ///< by line of the source
    std::vector<place> check_places; ///< by the site number that a failed bounds check reports
    std::size_t local_bytes = 0;     ///< of its local arrays

    /// The source with each statement's C++ place in a comment.
    [[nodiscard]] std::string annotated() const;
};

/// What a failed bounds check leaves in the fault buffer.
struct fault_record {
    std::uint32_t site; ///< plus 1; 0 while there is no fault
    std::uint32_t unused;
    std::uint64_t index;
    std::uint64_t size;
};
/// Where, in the fault buffer, accesses out of range are sent.
inline constexpr std::size_t fault_sink_offset = 128;

/// The tape as OpenCL C that reads as a person would write it. Names are given here, and depend on the tape's
/// meaning alone.
printed_kernel print_kernel(const tape& code, const print_options& options);

} // namespace metakern::detail
