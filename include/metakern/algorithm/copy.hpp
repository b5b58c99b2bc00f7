#pragma once

#include <metakern/algorithm/transform.hpp>

namespace metakern {
namespace detail {

/// A range whose rows lie in one buffer, so that the driver can move them.
template <class R>
concept transferable = contiguous_range<R> || requires(const R& r) {
    r.pitched_memory();
};

template <transferable R>
std::pair<region, pitched> rows_in_memory(const R& r, std::size_t count) {
    if constexpr (contiguous_range<R>)
        return {r.memory(), {1, count, count}};
    else
        return {r.pitched_memory(), {r.rows(), shape_of(r).cols, r.pitch()}};
}

/// Host elements in one block, which std::vector<bool> would not give.
template <class T>
class host_buffer {
public:
    explicit host_buffer(std::size_t count) : cells_(count) {}
    T* data() { return reinterpret_cast<T*>(cells_.data()); }
    auto view() { return host_view<T>(data(), cells_.size()); }

private:
    struct cell {
        T value;
    };
    std::vector<cell> cells_;
};

template <class T, class U>
void convert_on_host(const host_view<T>& in, U* out) {
    for (std::size_t i = 0; i < in.size(); ++i)
        out[i] = static_cast<U>(in.data()[i]);
}

template <class In, class Out>
void copy_elements(const In& in, Out&& out) {
    using T = typename In::value_type;
    using U = element_t<Out>;
    if constexpr (is_host_view<In> && transferable<Out>) {
        if constexpr (rank_of<Out> == 2)
            common_shape({1, in.size()}, {1, out.size()});
        check_room(in.size(), out.size());
        const auto [memory, layout] = rows_in_memory(out, in.size());
        if constexpr (std::is_same_v<T, U>) {
            upload(memory, layout, sizeof(U), in.data());
        } else {
            // Converted here, so that the device needs no support for the host's type.
            host_buffer<U> converted(in.size());
            convert_on_host(in, converted.data());
            upload(memory, layout, sizeof(U), converted.data());
        }
    } else if constexpr (transferable<In> && is_host_view<bare<Out>>) {
        check_room(in.size(), out.size());
        if constexpr (std::is_same_v<T, U>) {
            const auto [memory, layout] = rows_in_memory(in, in.size());
            download(memory, layout, sizeof(T), out.data());
        } else {
            host_buffer<T> raw(in.size());
            copy_elements(in, raw.view());
            convert_on_host(raw.view(), out.data());
        }
    } else {
        transform_ranges("copy", as_is, out, in);
    }
}

template <class In, class Out>
void copy_in_any_context(const In& source, Out& target) {
    const auto& in = as_range(source);
    auto&& out = as_output(target);
    if constexpr (!is_host_view<bare<decltype(in)>> && !is_host_view<bare<decltype(out)>>) {
        const auto touch_both = [&](const handle& node) {
            const position i(node);
            load_at(in, i, i);
            load_at(out, i, i);
        };
        if (spans_contexts(touch_both)) {
            if constexpr (rank_of<In> == 2 && rank_of<decltype(out)> == 2)
                common_shape(shape_of(in), shape_of(out));
            const queue_choice each_on_its_own(nullptr);
            host_buffer<element_t<const In>> staged(in.size());
            copy_elements(in, staged.view());
            return copy_elements(staged.view(), out);
        }
    }
    copy_elements(in, out);
}

template <class In, class Out>
void copy_range(const In& source, Out& target) {
    repeatable([&] { copy_in_any_context(source, target); }, target, source);
}

template <class In, class Out>
void assign_range(const In& source, Out& out) {
    if constexpr (rank_of<In> == 1 || (rank_of<In> == 2 && rank_of<Out> != 2))
        common_shape({1, out.size()}, {1, as_range(source).size()});
    copy_range(source, out);
}

} // namespace detail

/// Copies `in` to the start of `out`, converting as C++ would. Either may be on the host, and they may be on
/// different devices.
template <range In, detail::destination Out>
void copy(const In& in, Out&& out) {
    detail::copy_range(in, out);
}
METAKERN_FORMS(copy)

} // namespace metakern
