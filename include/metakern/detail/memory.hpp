#pragma once

#include <metakern/detail/record.hpp>
#include <metakern/queue.hpp>

namespace metakern::detail {

struct storage;

/// Consecutive elements of a device buffer, which it keeps alive.
struct region {
    shared<storage> buffer;
    std::size_t offset = 0;
    std::size_t count = 0;

    /// Elements [first, first + n). Throws if they are not all inside.
    [[nodiscard]] region part(std::size_t first, std::size_t n) const;
    /// The queue that it was made on; the default one if it has no buffer.
    [[nodiscard]] const queue& home() const;
};

/// Rows of `width` elements that start `pitch` elements apart.
struct pitched {
    std::size_t rows, width, pitch;
};

/// Room for `count` elements, with undefined contents.
region allocate(const queue& on, std::size_t count, std::size_t element_size);
/// Zeroes what allocate() has just returned.
void zero(const region& fresh, std::size_t element_size);
region duplicate(const region& source, std::size_t element_size);
/// These two return once the host memory, which holds packed rows, is free or filled.
void upload(const region& target, pitched layout, std::size_t element_size, const void* host);
void download(const region& source, pitched layout, std::size_t element_size, void* host);

/// Why an array is bound. An algorithm's inputs and outputs stay apart, so that overlap can be resolved.
enum class role : std::uint8_t { input, output, direct };

/// Makes memory an argument of the running trace, and returns the array.
handle bind(const region& memory, type element, role use, bool read_only);
handle bind_host(const void* data, std::size_t count, type element, role use);

/// The queue on which a call would run that touches what `touch` records.
queue queue_for(function_ref<void(const handle& index)> touch);
/// Whether what `touch` records lies in more than one context.
bool spans_contexts(function_ref<void(const handle& index)> touch);

/// Whether both record the same operations on the same memory and numbers.
bool reads_alike(function_ref<void(const handle& index)> a, function_ref<void(const handle& index)> b);

/// Page-locked host memory, for pinned_allocator.
void* allocate_pinned(const queue& on, std::size_t count, std::size_t element_size);
void free_pinned(void* memory) noexcept;

} // namespace metakern::detail
