#include <metakern/detail/shared.hpp>

namespace metakern::detail {

void counted::release() const noexcept {
    if (__atomic_sub_fetch(&owners_, 1, __ATOMIC_ACQ_REL) == 0)
        delete this;
}

bool counted::retain_if_owned() const noexcept {
    long seen = __atomic_load_n(&owners_, __ATOMIC_RELAXED);
    while (seen != 0 && !__atomic_compare_exchange_n(&owners_, &seen, seen + 1, true, __ATOMIC_ACQUIRE,
                                                     __ATOMIC_RELAXED)) {
    }
    return seen != 0;
}

} // namespace metakern::detail
