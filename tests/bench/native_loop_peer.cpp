// sum, add and fill as plain loops, on persistent threads that each keep one part of the arrays.

#include "workload.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

namespace bench {
namespace {

/// The caller takes the first part. Between runs the other threads sleep, so they take nothing from another
/// contestant.
class team {
public:
    using task = std::function<void(std::size_t part, std::size_t first, std::size_t last)>;

    explicit team(std::size_t count) : count_(count), parts_(parts_for(count)) {
        for (std::size_t k = 1; k < parts_; ++k)
            threads_.emplace_back([this, k] { serve(k); });
    }
    ~team() { post(nullptr); }

    void run(const task& work) {
        post(&work);
        work(0, 0, count_ / parts_);
        std::unique_lock lock(mutex_);
        finished_.wait(lock, [&] { return busy_ == 0; });
    }

private:
    /// Null ends the threads.
    void post(const task* work) {
        const std::lock_guard lock(mutex_);
        task_ = work;
        busy_ = parts_ - 1;
        ++posts_;
        posted_.notify_all();
    }

    void serve(std::size_t part) {
        std::unique_lock lock(mutex_);
        for (std::size_t seen = 0;; ++seen) {
            posted_.wait(lock, [&] { return posts_ > seen; });
            if (task_ == nullptr)
                return;
            lock.unlock();
            (*task_)(part, count_ * part / parts_, count_ * (part + 1) / parts_);
            lock.lock();
            if (--busy_ == 0)
                finished_.notify_one();
        }
    }

    std::size_t count_, parts_, posts_ = 0, busy_ = 0;
    const task* task_ = nullptr;
    std::mutex mutex_;
    std::condition_variable posted_, finished_;
    std::vector<std::jthread> threads_;
};

/// Short blocks keep floats accurate, and let narrow integers add in 32 bits.
template <class T>
double sum_of(const T* first, const T* last) {
    double total = 0;
    while (first != last) {
        const std::ptrdiff_t count = std::min<std::ptrdiff_t>(last - first, 4096);
        std::conditional_t<(sizeof(T) < 4), std::int32_t, wide_t<T>> block = 0;
        for (std::ptrdiff_t i = 0; i < count; ++i)
            block += first[i];
        total += double(block);
        first += count;
    }
    return total;
}

template <class T>
class runner {
public:
    explicit runner(const workload& w)
        : w_(w), team_(w.size), a_(w.size), b_(w.what == job::add ? w.size : 0), out_(w.out_size()),
          totals_(parts_for(w.size)) {
        team_.run([&](std::size_t /*part*/, std::size_t first, std::size_t last) {
            std::copy(w.start<T>(w.a) + first, w.start<T>(w.a) + last, a_.data() + first);
            if (w.what == job::add)
                std::copy(w.start<T>(w.b) + first, w.start<T>(w.b) + last, b_.data() + first);
        });
    }

    void reset() {}

    void run() {
        team_.run([this](std::size_t part, std::size_t first, std::size_t last) {
            const T* a = a_.data();
            if (w_.what == job::add)
                std::transform(a + first, a + last, b_.data() + first, out_.data() + first, std::plus<T>{});
            else if (w_.what == job::fill)
                std::fill(out_.data() + first, out_.data() + last, threshold<T>());
            else if constexpr (!is_record<T>)
                totals_[part] = sum_of(a + first, a + last);
        });
        sum_ = std::reduce(totals_.begin(), totals_.end());
    }

    [[nodiscard]] bytes result() const { return pack_result(w_, {sum_}, out_.data()); }

private:
    workload w_;
    team team_;
    unwritten<T> a_, b_, out_;
    std::vector<double> totals_;
    double sum_ = 0;
};

} // namespace

std::optional<contestant> native_loop_peer(const workload& w) {
    if (w.what != job::sum && w.what != job::add && w.what != job::fill)
        return std::nullopt;
    return contestant_for<runner>("native loop", w);
}

} // namespace bench
