#include "ir/recorder.hpp"

#include "ir/spelling.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <unordered_map>

namespace metakern::detail {
namespace {

/// More arrays than any device takes, and few enough to search.
constexpr std::size_t max_bindings = 16384;

// Trivially destructible, so that they stay usable while a thread or the process ends.
thread_local recorder* running = nullptr;
thread_local std::uint32_t last_stream = 0;

struct stream_table {
    std::mutex mutex;
    std::unordered_map<std::uint32_t, recorder*> by_serial;
};

stream_table& streams() {
    static auto& table = *new stream_table;
    return table;
}

recorder* find_stream(std::uint32_t serial) {
    if (serial == 0)
        return nullptr;
    const std::lock_guard lock(streams().mutex);
    const auto found = streams().by_serial.find(serial);
    return found == streams().by_serial.end() ? nullptr : found->second;
}

recorder* active_or_null() {
    return running != nullptr ? running : find_stream(last_stream);
}

std::uint32_t next_serial() {
    // Threads draw in batches, so that calls share no cache line.
    constexpr std::uint32_t batch = 256;
    static std::atomic<std::uint32_t> drawn{0};
    thread_local std::uint32_t next = 0;
    if (next % batch == 0)
        next = drawn.fetch_add(batch, std::memory_order_relaxed) + 1;
    return next++;
}

const handle* handle_of(const operand& x) {
    return x.from <= operand::source::variable ? static_cast<const handle*>(x.data) : nullptr;
}

recorder& stream_for(const handle* value) {
    if (value != nullptr && value->trace != 0) {
        recorder* owner = find_stream(value->trace);
        if (owner == nullptr)
            raise("a device value made near {} is used after its trace has ended: it lives only while the "
                  "lambda or meta_kernel that made it does",
                  to_string(value->where));
        last_stream = value->trace;
        return *owner;
    }
    recorder* last = find_stream(last_stream);
    if (last == nullptr)
        raise("device code outside a kernel: put it in the lambda of an mk::kernel or of an algorithm, or "
              "after making an mk::meta_kernel");
    return *last;
}

} // namespace

void recorder::restart(trace_kind of) {
    code.truncate(0);
    code.functions.clear();
    bound.slots.clear();
    bound.bytes.clear();
    closed_.clear();
    stale_.clear();
    kind_ = of;
    serial_ = next_serial();
    block_ = 0;
    place_ = {};
    literals = of != trace_kind::call;
    direct = of != trace_kind::call;
    stream.reset();
}

void recorder::copy_from(const recorder& other) {
    code = other.code;
    bound = other.bound;
    closed_ = other.closed_;
    stale_ = other.stale_;
    place_ = other.place_;
    if (other.block_ != 0)
        raise("a kernel cannot run from inside the block at {}", to_string(code.places[other.block_ - 1]));
    finish();
}

node_id recorder::add(const spec& what, std::span<const node_id> operand_list) {
    const node_id id = code.size();
    if (id >= max_trace_nodes)
        raise("the trace near {} has more than {} operations: turn a host loop into mk::for_, or move "
              "repeated code into an mk::function",
              to_string(place_), max_trace_nodes);
    const bool everywhere = is_leaf(what.op) && what.op != opcode::input;
    code.nodes.push_back({what.op, what.flags, what.type, everywhere ? 0 : block_,
                          std::uint32_t(code.operand_ids.size()), std::uint32_t(code.chars.size()),
                          what.data});
    for (const node_id x : operand_list)
        code.operand_ids.push_back(x);
    if (!what.text.empty())
        code.chars += what.text;
    code.places.push_back(place_);
    closed_.push_back(0);
    if (opens_block(what.op))
        block_ = id + 1;
    return id;
}

node_id recorder::close() {
    const node_id opener = block_ - 1;
    closed_[opener] = 1;
    block_ = code[opener].block;
    return add({opcode::end, {}, opener});
}

void recorder::rewind(node_id first) {
    while (block_ > first)
        block_ = code[block_ - 1].block;
    code.truncate(first);
    closed_.resize(code.size());
    while (!bound.slots.empty() && bound.slots.back().node >= first)
        bound.slots.pop_back();
}

bool recorder::inside(bool (*is)(opcode)) const {
    for (node_id b = block_; b != 0; b = code[b - 1].block) {
        if (is(code[b - 1].op))
            return true;
        if (code[b - 1].op == opcode::section)
            break;
    }
    return false;
}

node_id recorder::checked(const handle& value) {
    if (value.trace == 0)
        raise("an mk::val is used before it was given a value, near {}", to_string(place_));
    // Operators know no place of their own, so the error waits for the statement that they feed.
    if (value.trace != serial_ || value.id >= code.size()) {
        if (stale_.empty())
            stale_ = fmt::format(
                "a device value made near {} is used outside its trace, near {{}}: it lives only in the "
                "lambda or meta_kernel that made it; pass it as a parameter",
                to_string(value.where));
        return zero(kind::int32);
    }
    const node& n = code[value.id];
    const node_id scope = n.op == opcode::counted_loop ? value.id + 1 : n.block;
    if (scope != 0 && closed_[scope - 1] != 0 && stale_.empty())
        stale_ = fmt::format(
            "a device value made near {} is used after its block has ended, near {{}}: declare an "
            "mk::var before the block and assign to it",
            to_string(value.where));
    return value.id;
}

void recorder::report_stale() {
    std::string message = std::exchange(stale_, {});
    message.replace(message.rfind("{}"), 2, to_string(place_));
    throw error(message);
}

node_id recorder::reread(node_id target) {
    const node n = code[target];
    if (n.op != opcode::read && n.op != opcode::member && n.op != opcode::swizzle)
        return target;
    const node_id from = code.operand(target, 0);
    return add({n.op, n.type, n.data}, {n.op == opcode::read ? from : reread(from)});
}

node_id recorder::take(const operand& x) {
    using source = operand::source;
    if (x.from == source::value)
        return checked(*handle_of(x));
    if (x.from == source::variable)
        return reread(checked(*handle_of(x)));
    const bool baked = x.from == source::literal || (x.from == source::host && literals);
    return baked ? literal(x.host_type, x.data) : bind_value(x.host_type, x.data, {});
}

node_id recorder::literal(type t, const void* bytes) {
    if (!t.is_struct() && !t.is_vector())
        return literal_bits(t, scalar_bits(t, bytes));
    const auto* first = static_cast<const std::byte*>(bytes);
    std::vector<node_id> parts;
    for (const field& f : t.fields())
        parts.push_back(literal(f.type, first + f.offset));
    for (unsigned lane = 0; t.is_vector() && lane < t.lanes(); ++lane)
        parts.push_back(literal(t.with_lanes(1), first + lane * t.with_lanes(1).size()));
    return add({opcode::compose, t}, parts);
}

node_id recorder::zero(type t) {
    if (t.is_vector())
        return add({opcode::broadcast, t}, {zero(t.with_lanes(1))});
    return literal(t, std::vector<std::byte>(t.size()).data());
}

node_id recorder::bind_value(type t, const void* bytes, std::string_view hint, std::uint8_t flags) {
    const node_id id = add({opcode::argument, t, bound.slots.size(), flags, hint});
    bound.slots.push_back({binding::form::value, id, t, {}, nullptr, bound.bytes.size(), 1});
    const auto* first = static_cast<const std::byte*>(bytes);
    bound.bytes.insert(bound.bytes.end(), first, first + t.size());
    return id;
}

node_id recorder::bind_array(const binding& array, std::uint8_t flags, std::string_view hint) {
    constexpr std::uint8_t identity = flag::is_input | flag::is_output | flag::exact_name;
    if (bound.slots.size() >= max_bindings)
        raise(
            "the call has more than {} arguments, which is past every device's limit on arguments: split it",
            max_bindings);
    for (const binding& other : bound.slots) {
        if (other.is == array.is && array.is != binding::form::local && other.buffer == array.buffer &&
            other.host == array.host && other.offset == array.offset && other.count == array.count &&
            other.element == array.element && (code[other.node].flags & identity) == (flags & identity) &&
            code.text(other.node) == hint) {
            if ((flags & flag::read_only) == 0)
                code.nodes[other.node].flags &= std::uint8_t(~flag::read_only);
            return other.node;
        }
    }
    const opcode op = array.is == binding::form::local ? opcode::local_buffer : opcode::buffer;
    const node_id id = add({op, array.element, bound.slots.size(), flags, hint});
    bound.slots.push_back(array);
    bound.slots.back().node = id;
    return id;
}

std::vector<node_id> recorder::adopt(const tape& source, const bindings& captured) {
    std::vector<node_id> nodes;
    nodes.reserve(captured.slots.size());
    for (const binding& slot : captured.slots) {
        const std::string_view hint = source.text(slot.node);
        const std::uint8_t flags = source[slot.node].flags;
        nodes.push_back(slot.is == binding::form::value
                            ? bind_value(slot.element, &captured.bytes[slot.offset], hint, flags)
                            : bind_array(slot, flags, hint));
    }
    return nodes;
}

std::uint64_t recorder::add_function(const shared<const function_definition>& callee) {
    const auto index = std::size_t(std::find(code.functions.rbegin(), code.functions.rend(), callee).base() -
                                   code.functions.begin());
    if (index != 0)
        return index - 1;
    code.functions.push_back(callee);
    return code.functions.size() - 1;
}

recording::recording(recorder& target) : previous_(std::exchange(running, &target)) {}

recording::~recording() {
    running = previous_;
}

recorder& active(std::initializer_list<const operand*> hints) {
    if (running != nullptr)
        return *running;
    const auto* traced =
        std::find_if(hints.begin(), hints.end(), [](const operand* x) { return handle_of(*x) != nullptr; });
    return stream_for(traced == hints.end() ? nullptr : handle_of(**traced));
}

recorder& active(operands hints) {
    const auto traced = std::find_if(hints.begin(), hints.end(), handle_of);
    return traced == hints.end() ? active() : active({&*traced});
}

void register_stream(recorder& stream) {
    const std::lock_guard lock(streams().mutex);
    streams().by_serial[stream.serial()] = &stream;
}

void unregister_stream(const recorder& stream) noexcept {
    const std::lock_guard lock(streams().mutex);
    streams().by_serial.erase(stream.serial());
}

void focus_stream(const recorder& stream) {
    if (stream.kind() == trace_kind::stream)
        last_stream = stream.serial();
}

std::uint64_t current_block() {
    const recorder* r = active_or_null();
    return r == nullptr ? 0 : std::uint64_t{r->serial()} << 32U | r->block();
}

void check_rebinding(std::uint64_t home, const handle& old_value) {
    const recorder* r = active_or_null();
    if (r == nullptr || home >> 32U != r->serial())
        return;
    for (node_id b = r->block(); b > node_id(home); b = r->code[b - 1].block) {
        if (r->code[b - 1].op != opcode::section)
            raise("an mk::val made near {} is assigned inside the device loop or branch at {}, which would "
                  "rename it once on the host: declare it as an mk::var",
                  to_string(old_value.where), to_string(r->code.places[b - 1]));
    }
}

number_mode::number_mode(bool literals)
    : mode_(&active().literals), previous_(std::exchange(*mode_, literals)) {}

number_mode::~number_mode() {
    *mode_ = previous_;
}

} // namespace metakern::detail
