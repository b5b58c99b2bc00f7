#pragma once

/// @file
/// The toolkit in which the library's map, reduce, scan and sort are written. A skeleton records its user's
/// fragments and its own arguments on every call; that tape is the key. Only on a miss does it record its
/// kernel, replaying the fragments inside. See docs/architecture.md.

#include <metakern/algorithm/transform.hpp>
#include <metakern/detail/parameters.hpp>
#include <metakern/grid.hpp>

#include <optional>

namespace metakern {
namespace detail {
struct call_state;
}

/// The toolkit for new skeletons, from `<metakern/skeleton.hpp>`.
namespace skeleton {

/// `resolve` reads an input that an output overlaps from a copy; `benign` promises that there is no need.
using detail::overlap;
/// An extent in scalars: `rows` and `cols`. A vector is one row.
using detail::shape;

/// A device value whose type is known at run time.
using any = val<dynamic>;
/// A value taken apart into its scalar fields; in widened code, each is a vector, or a scalar that all lanes
/// share.
using leaves = std::vector<any>;

/// The fields of `value` in order, with those of nested structs in their place.
leaves leaves_of(const any& value);
/// The inverse of leaves_of(). It converts each leaf to its field's type.
any assemble(type whole, std::span<const any> parts);
/// The given lanes of a vector, as a vector or a scalar. A scalar stays as it is.
any pick_lanes(const any& vector, std::span<const unsigned> lanes);
/// Scalars or vectors side by side, as one vector.
any join_lanes(std::span<const any> parts);

/// How kernels are shaped for a device. METAKERN_SCHEDULE overrides the kind.
struct schedule {
    bool gpu;                 ///< coalesced accesses by large groups; else contiguous chunks by groups of one
    std::size_t group_size;   ///< a power of two
    std::size_t units;        ///< compute units
    std::size_t resident;     ///< work-items that keep the device busy
    std::size_t packet_bytes; ///< of one widened access
    std::size_t stream_bytes; ///< traffic beyond which stores should bypass the cache; 0 for never
    std::size_t kept_bytes;   ///< of a long read that can be made to stay in the cache; 0 for none
    std::size_t local_bytes;  ///< of local memory for one group
    std::size_t private_bytes; ///< of arrays that one work-item can afford
    bool doubles;              ///< the device has them
    bool warps;                ///< the functions of `warp` work, and a group that has started makes progress
    bool device_fence;         ///< device_fence() works
    bool chains_groups;        ///< a group may wait for those before it
};

/// Orders this work-item's global accesses for the whole device. It needs schedule::device_fence.
void device_fence();

/// @{ Reads or writes a 32- or 64-bit element whole, past any cache that other groups do not share. It needs
/// schedule::device_fence.
any load_shared(const span<dynamic>& array, const position& i);
void store_shared(const span<dynamic>& array, const position& i, const any& x);
/// @}

/// Starts to bring an element into a CPU's second cache. `i` may be out of range. It needs a schedule with
/// stream_bytes.
void prefetch(const span<dynamic>& array, const position& i);

/// Calls among the 32 work-items of a warp, all of which must take part. They need schedule::warps.
namespace warp {
/// The number of lanes, each a work-item.
inline constexpr unsigned size = 32;
/// `x`, of any type, as the given lane has it.
any shuffle(const any& x, const val<std::uint32_t>& lane);
/// `x` as the lane `delta` below has it.
any shuffle_up(const any& x, const val<std::uint32_t>& delta);
/// `x` as the lane `delta` above has it.
any shuffle_down(const any& x, const val<std::uint32_t>& delta);
/// A bit for each lane in which `vote` holds.
val<std::uint32_t> ballot(const val<bool>& vote);
/// A bit for each lane whose `digit` has the same low 8 bits.
val<std::uint32_t> match(const val<std::uint32_t>& digit);
/// Waits for the warp, and orders its accesses to memory.
void synchronize();
} // namespace warp

/// Recorded code that a kernel replays.
struct fragment {
    std::uint32_t node = 0; ///< where it starts on the tape of its call
    type result;            ///< of what it returns; none if it only stores
};

/// What call::prepare() finds.
struct traits {
    shape extent;             ///< to iterate over
    bool transposed;          ///< rows and columns are exchanged, since that suits memory better
    bool dense;               ///< the rows follow one another in every operand
    bool widenable;           ///< the fragments may be replayed with several lanes
    bool has_gathers;         ///< an access is neither consecutive along a row nor the same along it
    bool has_maths;           ///< a fragment calls a function or a costly built-in
    bool has_loops;           ///< a fragment has a for_ loop
    bool has_divergent_loops; ///< a fragment has a while_ loop or a jump
    bool plain_stores;        ///< stores may be put off until after other positions' loads
    bool updates_in_place;    ///< a buffer is both read and written
    bool first_differs;       ///< the fragments are simpler at every column but the first
    unsigned cost;            ///< roughly, instructions at each position
    std::size_t widest;    ///< bytes of the largest element accessed or, if widenable, of its largest field
    std::size_t narrowest; ///< bytes of the smallest
    std::size_t bytes;     ///< moved at each position
};

/// Where packets begin: the one at (row, col) is aligned if `col + first + row * per_row` is a multiple of
/// its lanes.
struct phase {
    /// @{ In elements, modulo the lanes.
    std::size_t first = 0, per_row = 0;
    /// @}
    /// Equal phases are aligned by the same shift.
    friend bool operator==(const phase&, const phase&) = default;
};

/// A fragment's access to `array[indices[first + col]]`.
struct indirection {
    span<dynamic> array;   ///< what is gathered from, or scattered to
    span<dynamic> indices; ///< integers, which can be read for every column
    position first;        ///< the index of column 0 lies here
};

/// What call::stamped() returns.
struct stamped_words {
    span<std::uint64_t> words; ///< at least as many as were asked for; the queue reuses them
    val<std::uint32_t> stamp;  ///< this call's mark for a word's upper half
};

/// One call of an algorithm. While it lives, this thread's device values record onto it.
class call {
public:
    /// Starts an empty tape. Use and destroy it on this thread.
    call();
    call(const call&) = delete;
    call& operator=(const call&) = delete;
    /// Ends the trace. It does not do the work of finish().
    ~call();

    /// Records code that runs at each position. It may return a handle of no trace.
    fragment record(detail::function_ref<detail::handle(const position& row, const position& col)> body);
    /// The same, with up to two more inputs after the row and the column.
    fragment record_at(std::initializer_list<type> inputs, detail::traced_body body);
    /// Records a function of up to four values.
    fragment record(std::initializer_list<type> inputs, detail::traced_body body);

    /// Whether a function of two values is seen to give the same result in either order.
    [[nodiscard]] bool commutes(const fragment& op) const;

    /// Call once, after the last fragment. Picks the queue, brings host operands to the device and resolves
    /// overlap.
    const traits& prepare(shape extent, overlap handling, bool may_transpose);
    /// Makes the extent one long row, if it is dense.
    void join_rows();
    /// The queue that prepare() picked.
    [[nodiscard]] const queue& on() const;
    /// The schedule of that queue's device, once prepare() has run.
    [[nodiscard]] const schedule& plan() const;

    /// Shifts packets to suit the first store, and marks the accesses that are then aligned.
    phase align_to_store(unsigned lanes, bool streaming);
    /// Whether every consecutive access is aligned at columns that are multiples of `lanes`. If so, marks
    /// them.
    bool align_to_rows(unsigned lanes);
    /// An early column of a vector at which every consecutive load is aligned, if there is one. It marks
    /// them.
    std::optional<std::size_t> align_loads(unsigned lanes);

    /// Makes the stores bypass the cache that are aligned at columns that are multiples of `lanes`.
    void stream_aligned_stores(unsigned lanes);
    /// Makes a warp write its consecutive structs together. It does nothing without schedule::warps.
    void coalesce_struct_stores();
    /// Makes a CPU fetch ahead of each packet that is read.
    void prefetch_inputs();
    /// A vector's indirections into arrays that are too large for the cache; none where prefetch() is
    /// lacking. It binds their arguments and marks them in the key, so call it before launch().
    std::vector<indirection> mark_far_indirections();
    /// Where the aligned inputs would flush the cache, lets a fixed share of them stay for the next call.
    void keep_inputs_in_cache();

    /// Device memory as an argument.
    span<dynamic> bind(std::string_view name, const detail::region& memory, type element);
    /// Memory for this call's kernels, with undefined contents.
    span<dynamic> scratch(std::string_view name, type element, std::size_t count);
    /// A counter that is 0, and that the kernel must leave at 0.
    span<std::uint32_t> counter();

    /// Words that need no zeroing: no upper half holds this call's stamp, or the stamp plus 1.
    stamped_words stamped(std::size_t count);
    /// A few elements that read_mailbox() brings to the host with the least delay. Write each once. Throws
    /// beyond 4096 bytes.
    span<dynamic> mailbox(type element, std::size_t count);
    /// Waits for the mailbox, and copies the first `bytes` of it to `host`.
    void read_mailbox(void* host, std::size_t bytes);

    /// Launches `groups` groups of `group_size`. `body` records the kernel, with host numbers as literals,
    /// unless it is cached; `variant` must hold every value that it bakes in and the device does not fix.
    void launch(std::string_view name, std::initializer_list<std::uint64_t> variant, std::size_t groups,
                std::size_t group_size, detail::function_ref<void()> body);
    /// Brings results back to host operands. Call it after the last launch.
    void finish();

    // Inside `body`:

    /// The fragment at columns [col, col + lanes) of a row.
    leaves evaluate(const fragment& f, const position& row, const position& col, unsigned lanes = 1,
                    std::initializer_list<std::span<const any>> inputs = {});
    /// The fragment of these inputs, each of `lanes` lanes.
    leaves apply(const fragment& f, std::initializer_list<std::span<const any>> inputs, unsigned lanes = 1);
    /// Records `body` with the fragments' stores last. It needs traits::plain_stores to have any effect.
    void with_stores_last(detail::function_ref<void()> body);
    /// Records `body`, which evaluates no fragment at column 0. See traits::first_differs.
    void past_first_column(detail::function_ref<void()> body);

private:
    detail::call_state* state_;
};

/// Memory of zeros, which several calls can bind.
detail::region zeroed_memory(const queue& on, std::size_t count, type element);

/// The schedule that algorithms follow on the device of `on`.
schedule schedule_of(const queue& on);

/// `n / d`, rounded up. `n + d` must not overflow.
constexpr std::size_t divide_up(std::size_t n, std::size_t d) {
    return (n + d - 1) / d;
}

} // namespace skeleton
} // namespace metakern
