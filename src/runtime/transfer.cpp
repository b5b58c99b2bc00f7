// Copies and fills that the driver makes.

#include "runtime/transfer.hpp"

#include "runtime/staging.hpp"
#include "runtime/timeline.hpp"

namespace metakern::detail {
namespace {

/// Enqueues under the context's lock.
template <class Enqueue>
void run_command(queue_state& on, std::initializer_list<storage*> used, std::string_view name,
                 const Enqueue& enqueue) {
    cl::Event done;
    {
        submission command(on);
        for (storage* s : used)
            command.claim(*s);
        check(enqueue(timeline::is_on() ? &done : nullptr), name);
    }
    timeline::command("copy", name, on, done);
}

/// Runs commands that block. They hold up only other uses of `used`, and not the whole context.
template <class Enqueue>
void run_blocking(queue_state& on, storage& used, std::string_view name, const Enqueue& enqueue) {
    const auto release = [](storage* s) {
        s->in_transfer = false;
        s->in_transfer.notify_all();
    };
    std::unique_ptr<storage, decltype(release)> held;
    {
        submission command(on);
        command.claim(used);
        used.in_transfer = true;
        held.reset(&used);
    }
    cl::Event done;
    check(enqueue(timeline::is_on() ? &done : nullptr), name);
    timeline::command("copy", name, on, done);
}

queue_state& queue_for(const region& memory) {
    const queue* chosen = queue_choice::current();
    return (chosen != nullptr && chosen->state().context.get() == &memory.buffer->context ? *chosen
                                                                                          : memory.home())
        .state();
}

bool is_packed(pitched layout) {
    return layout.rows == 1 || layout.pitch == layout.width;
}

pitched in_bytes(pitched layout, std::size_t element_size) {
    return {layout.rows, layout.width * element_size, layout.pitch * element_size};
}

using triple = std::array<std::size_t, 3>;

/// Moves rows with `rows(origin, extent, event)` and `line(offset, bytes, host offset, event)`. The last row
/// goes alone, since some drivers demand that a rectangle's padding fits in the buffer.
template <class Rows, class Line>
void move_rows(queue_state& on, storage& memory, std::size_t offset, pitched layout, std::string_view name,
               const Rows& rows, const Line& line) {
    if (layout.rows * layout.width == 0)
        return;
    const std::size_t leading = is_packed(layout) ? 0 : layout.rows - 1;
    if (leading != 0)
        run_blocking(on, memory, name, [&](cl::Event* done) {
            return rows(triple{offset % layout.pitch, offset / layout.pitch, 0},
                        triple{layout.width, leading, 1}, done);
        });
    run_blocking(on, memory, name, [&](cl::Event* done) {
        return line(offset + leading * layout.pitch, (layout.rows - leading) * layout.width,
                    leading * layout.width, done);
    });
}

} // namespace

void write_bytes(queue_state& on, storage& target, std::size_t offset, pitched layout, const void* host) {
    const cl::Buffer& buffer = target.memory.buffer;
    move_rows(
        on, target, offset, layout, "upload",
        [&](const triple& origin, const triple& extent, cl::Event* done) {
            return on.handle.enqueueWriteBufferRect(buffer, CL_TRUE, origin, {}, extent, layout.pitch, 0,
                                                    layout.width, 0, host, nullptr, done);
        },
        [&](std::size_t at, std::size_t bytes, std::size_t skipped, cl::Event* done) {
            const std::byte* from = static_cast<const std::byte*>(host) + skipped;
            return staging_pays(on, from, bytes)
                       ? write_staged(on, buffer, at, bytes, from)
                       : on.handle.enqueueWriteBuffer(buffer, CL_TRUE, at, bytes, from, nullptr, done);
        });
}

void read_bytes(queue_state& on, storage& source, std::size_t offset, pitched layout, void* host) {
    const cl::Buffer& buffer = source.memory.buffer;
    move_rows(
        on, source, offset, layout, "download",
        [&](const triple& origin, const triple& extent, cl::Event* done) {
            return on.handle.enqueueReadBufferRect(buffer, CL_TRUE, origin, {}, extent, layout.pitch, 0,
                                                   layout.width, 0, host, nullptr, done);
        },
        [&](std::size_t at, std::size_t bytes, std::size_t skipped, cl::Event* done) {
            std::byte* to = static_cast<std::byte*>(host) + skipped;
            return staging_pays(on, to, bytes)
                       ? read_staged(on, buffer, at, bytes, to)
                       : on.handle.enqueueReadBuffer(buffer, CL_TRUE, at, bytes, to, nullptr, done);
        });
}

void copy_bytes(queue_state& on, storage& source, std::size_t offset, storage& target, std::size_t bytes) {
    if (bytes != 0)
        run_command(on, {&source, &target}, "copy a buffer", [&](cl::Event* done) {
            return on.handle.enqueueCopyBuffer(source.memory.buffer, target.memory.buffer, offset, 0, bytes,
                                               nullptr, done);
        });
}

void zero_bytes(queue_state& on, storage& target, std::size_t bytes) {
    if (bytes != 0)
        run_command(on, {&target}, "zero a buffer", [&](cl::Event* done) {
            const cl::Buffer& buffer = target.memory.buffer;
            return bytes % sizeof(cl_uint4) == 0
                       ? on.handle.enqueueFillBuffer(buffer, cl_uint4{}, 0, bytes, nullptr, done)
                       : on.handle.enqueueFillBuffer(buffer, cl_uchar{}, 0, bytes, nullptr, done);
        });
}

void zero(const region& fresh, std::size_t element_size) {
    const std::size_t whole_words =
        (fresh.count * element_size + sizeof(cl_uint4) - 1) / sizeof(cl_uint4) * sizeof(cl_uint4);
    zero_bytes(queue_for(fresh), *fresh.buffer, std::min(whole_words, fresh.buffer->memory.capacity));
}

region duplicate(const region& source, std::size_t element_size) {
    if (!source.buffer)
        return {};
    region copy = allocate(source.home(), source.count, element_size);
    copy_bytes(queue_for(source), *source.buffer, source.offset * element_size, *copy.buffer,
               source.count * element_size);
    return copy;
}

void upload(const region& target, pitched layout, std::size_t element_size, const void* host) {
    if (target.buffer)
        write_bytes(queue_for(target), *target.buffer, target.offset * element_size,
                    in_bytes(layout, element_size), host);
}

void download(const region& source, pitched layout, std::size_t element_size, void* host) {
    if (source.buffer)
        read_bytes(queue_for(source), *source.buffer, source.offset * element_size,
                   in_bytes(layout, element_size), host);
}

} // namespace metakern::detail
