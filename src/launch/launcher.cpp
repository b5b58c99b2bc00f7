#include "launch/launcher.hpp"

#include "ir/spelling.hpp"
#include "launch/kernel_tables.hpp"
#include "runtime/settings.hpp"
#include "runtime/timeline.hpp"
#include "runtime/transfer.hpp"

#include <algorithm>
#include <cstring>

namespace metakern::detail {
namespace {

using part = printed_parameter::part;

unsigned features_for(const device_state& on, const grid& over) {
    if (!on.is_nvidia)
        return on.info.platform == "Oclgrind" ? feature::oclgrind : on.is_pocl_cpu ? feature::pocl : 0;
    return feature::ptx |
           (over.has_group() && items_in(over.group_size()) % skeleton::warp::size == 0 ? feature::whole_warps
                                                                                        : 0);
}

/// The tape and all else that shapes the kernel, as bytes.
std::string_view make_key(call_state& call, const launch_request& request) {
    const tape& code = call.trace.code;
    const std::array<std::uint32_t, 6> header{code.size(),
                                              std::uint32_t(code.operand_ids.size()),
                                              std::uint32_t(code.chars.size()),
                                              std::uint32_t(request.variant.size()),
                                              request.over.dimensions(),
                                              features_for(call.on->state().context->device, request.over)};
    std::string& key = call.key;
    key.clear();
    const auto append = [&](const auto& items) {
        key.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(items[0]));
    };
    append(header);
    append(request.variant);
    append(code.nodes);
    append(code.operand_ids);
    append(code.chars);
    append(request.name);
    for (const auto& f : code.functions)
        append(std::array{f->serial});
    // A failed check must name this call's lines, not those of an equal call elsewhere.
    const bool reports_places = settings::get().check_bounds;
    for (node_id id = 0; id < code.size(); ++id) {
        if (reports_places || code[id].op == opcode::in_bounds)
            append(std::array{reinterpret_cast<std::uintptr_t>(code.places[id].file),
                              std::uintptr_t{code.places[id].line}});
    }
    return key;
}

void check_limits(const printed_kernel& printed, const device& on) {
    std::size_t bytes = 0;
    for (const printed_parameter& p : printed.parameters) {
        const std::size_t size = p.is == part::value ? p.bytes : 8;
        const std::size_t alignment = std::min<std::size_t>(size & (~size + 1), 16);
        bytes = skeleton::divide_up(bytes, alignment) * alignment + size;
    }
    if (bytes > on.info().max_argument_bytes)
        raise("the {} arguments of {} take {} bytes, over the limit on arguments of {}, {} bytes: split the "
              "expression, or put its numbers in a vector",
              printed.parameters.size(), printed.name, bytes, on.name(), on.info().max_argument_bytes);
    for (const std::string& extension : printed.extensions) {
        if (extension == "cl_khr_fp64" && !on.info().has_doubles)
            raise("{} uses double, but {} has neither cl_khr_fp64 nor cl_amd_fp64: use float, as in 2.0f for "
                  "2.0",
                  printed.name, on.name());
        if (extension != "cl_khr_fp64" && !on.has_extension(extension))
            raise("{} needs the extension {}, which {} lacks: use 32-bit atomics", printed.name, extension,
                  on.name());
    }
    if (printed.local_bytes > on.info().local_memory)
        raise("the local arrays of {} take {} bytes, over the limit of {}, {} bytes", printed.name,
              printed.local_bytes, on.name(), on.info().local_memory);
}

/// Sets a kernel's arguments, skipping those that have not changed.
class argument_setter {
public:
    argument_setter(call_state& call, launchable& kernel, submission& command)
        : call_(call), kernel_(kernel), command_(command) {}

    void set_all(std::size_t group_items) {
        std::size_t local_bytes = kernel_.printed.local_bytes;
        for (const printed_parameter& p : kernel_.printed.parameters) {
            if (p.is == part::group_scratch || p.is == part::local_memory) {
                const std::size_t count =
                    p.is == part::group_scratch ? group_items : std::max<std::size_t>(slot(p).count, 1);
                const device chosen = call_.on->device();
                const device_info& on = chosen.info();
                if (count > on.local_memory || (local_bytes += count * p.bytes) > on.local_memory)
                    raise("{} needs more local memory than the {} bytes of {}, with {} elements of {} bytes: "
                          "use smaller groups or arrays",
                          kernel_.printed.name, on.local_memory, on.name, count, p.bytes);
                set(count, count * p.bytes, nullptr);
            } else {
                set_bound(p);
            }
            ++index_;
        }
    }

private:
    [[nodiscard]] const binding& slot(const printed_parameter& p) const {
        return call_.trace.bound.slots[p.slot];
    }

    void set_bound(const printed_parameter& p) {
        if (p.is == part::fault)
            return set_buffer(call_.workspace()->fault.memory.get());
        const binding& bound = slot(p);
        switch (p.is) {
            case part::offset: return set(bound.offset, 8, &bound.offset);
            case part::size: return set(bound.count, 8, &bound.count);
            case part::pointer: return set_buffer(bound.buffer.get());
            case part::region:
                return bound.offset == 0 || bound.count == 0 ? set_buffer(bound.buffer.get())
                                                             : set_sub_buffer(bound);
            default: break;
        }
        const std::byte* bytes = &call_.trace.bound.bytes[bound.offset];
        std::uint64_t bits = 0;
        std::memcpy(&bits, bytes, std::min(p.bytes, sizeof bits));
        set(p.bytes <= sizeof bits ? std::optional(bits) : std::nullopt, p.bytes, bytes);
    }

    void set_buffer(storage* memory) { kernel_.set_buffer(index_, memory, command_); }

    void set_sub_buffer(const binding& bound) {
        const std::size_t alignment = call_.on->device().base_alignment();
        cl_buffer_region window{bound.offset * bound.element.size(), bound.count * bound.element.size()};
        if (window.origin % alignment != 0)
            raise("argument {} of {} is a slice that starts at byte {}, not at a multiple of the device's "
                  "base alignment of {}: copy it into a vector, or cut slices with mk::split_aligned",
                  index_ + 1, kernel_.printed.name, window.origin, alignment);
        // A sub-buffer that the user made cannot have one of its own.
        cl::Buffer parent = bound.buffer->memory.buffer;
        if (const cl::Memory outer = parent.getInfo<CL_MEM_ASSOCIATED_MEMOBJECT>(); outer() != nullptr) {
            window.origin += parent.getInfo<CL_MEM_OFFSET>();
            parent = cl::Buffer(outer(), true);
        }
        cl_int status = CL_SUCCESS;
        sub_buffers_.push_back(parent.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &window, &status));
        check(status, "make a sub-buffer");
        command_.claim(*bound.buffer);
        set(std::nullopt, sizeof(cl_mem), &sub_buffers_.back()());
    }

    void set(std::optional<std::uint64_t> identity, std::size_t size, const void* value) {
        kernel_.set_argument(index_, identity, size, value);
    }

    call_state& call_;
    launchable& kernel_;
    submission& command_;
    cl_uint index_ = 0;
    std::vector<cl::Buffer> sub_buffers_;
};

/// Returns the launch's event if the cache or the timeline needs it.
cl::Event enqueue(call_state& call, const launch_request& request, const std::shared_ptr<launchable>& kernel,
                  submission& command) {
    queue_state& q = call.on->state();
    const geometry cut = cut_grid(request.over, request.policy, *kernel, q.context->device);
    argument_setter arguments(call, *kernel, command);
    arguments.set_all(items_in(cut.ranges[0].group));
    const bool wants_event = kernel->program->unsaved.load(std::memory_order_relaxed) || timeline::is_on();
    cl::Event done;
    kernel->enqueue(q, command, cut, wants_event ? &done : nullptr);
    keep_launch(*q.context, kernel, cut);
    return done;
}

void throw_if_faulted(call_state& call, const launchable& kernel) {
    fault_record fault{};
    call.workspace().read_fault(&fault, sizeof fault);
    if (fault.site == 0)
        return;
    zero_bytes(call.on->state(), *call.workspace()->fault.memory, workspace::mailbox_bytes);
    raise("an index is out of range in the kernel {}: index {}, size {}, at {}", kernel.printed.name,
          std::int64_t(fault.index), fault.size, to_string(kernel.printed.check_places.at(fault.site - 1)));
}

} // namespace

print_options options_for(const call_state& call, std::string_view name, const grid& over) {
    return {name,
            features_for(call.on->state().context->device, over),
            settings::get().check_bounds,
            over.dimensions(),
            0,
            {}};
}

std::shared_ptr<built_program> get_program(context_state& context, const program_source& source) {
    std::unique_lock lock(context.submit);
    program_table& programs = tables_of(context).programs;
    lock.unlock();
    return programs.get(context, source);
}

std::shared_ptr<launchable> make_launchable(const context_state& context,
                                            std::shared_ptr<built_program> program, printed_kernel printed) {
    auto kernel = std::make_shared<launchable>();
    cl_int status = CL_SUCCESS;
    kernel->handle = cl::Kernel(program->handle, printed.name.c_str(), &status);
    check(status, "create the kernel " + printed.name);
    kernel->max_group =
        kernel->handle.getWorkGroupInfo<CL_KERNEL_WORK_GROUP_SIZE>(context.device.handle, &status);
    check(status, "query the kernel " + printed.name);
    const std::vector<std::string_view> words = identifiers_in(printed.source);
    kernel->uses_groups = std::any_of(words.begin(), words.end(), [](std::string_view word) {
        return word.find("local") != std::string_view::npos || word.find("group") != std::string_view::npos ||
               word == "barrier" || (word.starts_with("get_") && word != "get_global_id");
    });
    kernel->can_fault = std::any_of(printed.parameters.begin(), printed.parameters.end(),
                                    [](const printed_parameter& p) { return p.is == part::fault; });
    kernel->last_arguments.resize(printed.parameters.size());
    kernel->program = std::move(program);
    kernel->printed = std::move(printed);
    return kernel;
}

std::shared_ptr<launchable> generate_kernel(call_state& call, const print_options& options,
                                            function_ref<void()> generate) {
    recorder& r = call.trace;
    const node_id first = r.code.size();
    const std::size_t slots = r.bound.slots.size();
    const std::size_t functions = r.code.functions.size();
    {
        const number_mode baked(true);
        generate();
    }
    r.finish();
    if (r.bound.slots.size() != slots)
        raise("the body of {} binds an argument, which a cached launch would lack: bind it before the launch",
              options.name);
    printed_kernel printed = print_kernel(r.code, options);
    r.rewind(first);
    r.code.functions.resize(functions);
    check_limits(printed, call.on->device());
    context_state& context = *call.on->state().context;
    auto program = get_program(context, {printed.name, printed.source, {}, printed.line_places, {}, false});
    return make_launchable(context, std::move(program), std::move(printed));
}

void launch(call_state& call, const launch_request& request) {
    const std::string_view key = make_key(call, request);
    queue_state& q = call.on->state();
    std::shared_ptr<launchable> kernel;
    std::vector<std::shared_ptr<launchable>> evicted;
    cl::Event done;
    // A warm launch takes the lock once. What needs more, it prepares outside the lock before trying again.
    for (;;) {
        {
            submission command(q);
            auto& by_tape = tables_of(*q.context).by_tape;
            std::shared_ptr<launchable>* known = by_tape.find(key);
            if (known == nullptr && kernel) {
                evicted = by_tape.insert(key, kernel);
                known = &kernel;
            }
            if (known != nullptr && (!(*known)->can_fault || call.lease)) {
                done = enqueue(call, request, *known, command);
                if (done() == nullptr && !(*known)->can_fault && !launches_are_watched())
                    return;
                kernel = *known;
                break;
            }
            kernel = known != nullptr ? *known : nullptr;
        }
        if (!kernel)
            kernel = request.make();
        if (kernel->can_fault)
            call.workspace();
    }
    if (done() != nullptr && kernel->program->unsaved.exchange(false)) {
        q.handle.flush();
        save_after(kernel->program, done);
    }
    timeline::command("launch", kernel->printed.name, q, done);
    report_launch(kernel);
    if (kernel->can_fault)
        throw_if_faulted(call, *kernel);
}

} // namespace metakern::detail
