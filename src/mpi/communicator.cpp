#include <metakern/mpi.hpp>

#include <algorithm>
#include <cstring>

namespace metakern::mpi {
namespace {

/// MPI counts bytes in an int.
constexpr std::size_t max_message = std::size_t{1} << 30U;

void check(int status) {
    if (status == MPI_SUCCESS)
        return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(status, text.data(), &length);
    throw error(std::string("an MPI call failed: ") + text.data());
}

std::size_t ask(int (*question)(MPI_Comm, int*), MPI_Comm ranks) {
    int answer = 0;
    check(question(ranks, &answer));
    return std::size_t(answer);
}

const queue& queue_for(std::size_t place_on_node) {
    const device_info& usual = default_device().info();
    std::vector<device> alike = devices(usual.type);
    std::erase_if(alike, [&](const device& d) { return d.info().platform != usual.platform; });
    const auto first = std::size_t(std::find(alike.begin(), alike.end(), default_device()) - alike.begin());
    return shared_queue(alike[(first + place_on_node) % alike.size()]);
}

} // namespace

communicator::communicator(MPI_Comm ranks) {
    int running = 0;
    check(MPI_Initialized(&running));
    if (running == 0)
        throw error("MPI is not running: call MPI_Init before making a communicator");
    MPI_Comm node = MPI_COMM_NULL;
    check(MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node));
    const std::size_t place_on_node = ask(MPI_Comm_rank, node);
    check(MPI_Comm_free(&node));
    rank_ = ask(MPI_Comm_rank, ranks);
    size_ = ask(MPI_Comm_size, ranks);
    check(MPI_Comm_dup(ranks, &ranks_));
    try {
        together([&] { queue_ = &queue_for(place_on_node); });
    } catch (...) {
        MPI_Comm_free(&ranks_);
        throw;
    }
}

communicator::~communicator() {
    int ended = 0;
    if (MPI_Finalized(&ended) == MPI_SUCCESS && ended == 0)
        MPI_Comm_free(&ranks_);
}

void communicator::together(detail::function_ref<void()> work) const {
    std::vector<std::byte> unused(size_);
    exchange(work, unused.data(), 1);
}

// Each rank sends the length of its error message, which is 0 where all went well, and then its record.
void communicator::exchange(detail::function_ref<void()> work, void* records, std::size_t record_size) const {
    std::string failure;
    try {
        work();
    } catch (const std::exception& thrown) {
        failure = "on rank " + std::to_string(rank_) + ": " + thrown.what();
    } catch (...) {
        failure = "on rank " + std::to_string(rank_) + ": an exception that is no std::exception";
    }
    int length = int(std::min(failure.size(), max_message));
    const std::size_t slot = sizeof length + record_size;
    std::vector<std::byte> slots(size_ * slot);
    const auto record = [&](std::size_t rank) {
        return static_cast<std::byte*>(records) + rank * record_size;
    };
    std::memcpy(&slots[rank_ * slot], &length, sizeof length);
    std::memcpy(&slots[rank_ * slot + sizeof length], record(rank_), record_size);
    check(MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, slots.data(), int(slot), MPI_BYTE, ranks_));
    for (std::size_t rank = 0; rank < size_; ++rank) {
        std::memcpy(&length, &slots[rank * slot], sizeof length);
        std::memcpy(record(rank), &slots[rank * slot + sizeof length], record_size);
        if (length != 0) {
            failure.resize(std::size_t(length));
            check(MPI_Bcast(failure.data(), length, MPI_CHAR, int(rank), ranks_));
            throw error(failure);
        }
    }
}

std::vector<std::byte> communicator::reverse_parts(std::vector<std::byte> mine,
                                                   const std::vector<std::size_t>& counts,
                                                   std::size_t element_size) const {
    std::vector<std::byte> received;
    together([&] { received.resize(mine.size()); });
    std::vector<std::size_t> starts{0};
    for (const std::size_t count : counts)
        starts.push_back(starts.back() + count * element_size);
    std::vector<MPI_Request> requests;
    // Calls `move(offset in the sender's part, offset in the receiver's, bytes)` for what one rank owes
    // another.
    const auto each_message = [&](std::size_t sender, std::size_t receiver, const auto& move) {
        const std::size_t lands = starts.back() - starts[sender + 1];
        const std::size_t end = std::min(starts.back() - starts[sender], starts[receiver + 1]);
        for (std::size_t at = std::max(lands, starts[receiver]); at < end; at += max_message)
            check(move(at - lands, at - starts[receiver], int(std::min(end - at, max_message))));
    };
    for (std::size_t other = 0; other < size_; ++other) {
        each_message(other, rank_, [&](std::size_t /*from*/, std::size_t to, int bytes) {
            return MPI_Irecv(&received[to], bytes, MPI_BYTE, int(other), 0, ranks_, &requests.emplace_back());
        });
        each_message(rank_, other, [&](std::size_t from, std::size_t /*to*/, int bytes) {
            return MPI_Isend(&mine[from], bytes, MPI_BYTE, int(other), 0, ranks_, &requests.emplace_back());
        });
    }
    check(MPI_Waitall(int(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    return received;
}

} // namespace metakern::mpi
