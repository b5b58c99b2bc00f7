#pragma once

#include <metakern/function.hpp>
#include <metakern/grid.hpp>
#include <metakern/slice.hpp>

namespace metakern {
namespace detail {

class recorder;

/// A declaration for a stream; see meta_kernel::decl().
struct declaration {
    type declared;
    std::string name;
};

template <class T>
inline constexpr bool is_view_ref = false;
template <class View>
inline constexpr bool is_view_ref<view_ref<View>> = true;

} // namespace detail

/// Takes OpenCL C text and typed holes. A number is a literal; a device value prints in place, as one
/// expression; a `type` or a `function` prints its name and brings its definition along.
class source_stream {
public:
    /// One streamed thing, with its place.
    class piece {
    public:
        /// Borrows `x` until the end of the statement.
        template <class X>
        piece(const X& x, place where = place::here())
            : object_(&x), where_(where), write_([](source_stream& out, const void* object, place at) {
                  out.write(*static_cast<const X*>(object), at);
              }) {}

    private:
        friend source_stream;
        const void* object_;
        place where_;
        void (*write_)(source_stream&, const void*, place);
    };

    source_stream(const source_stream&) = delete;
    source_stream& operator=(const source_stream&) = delete;

    /// Appends `next`. Text is not checked until the kernel is built.
    source_stream& operator<<(const piece& next) {
        focus();
        next.write_(*this, next.object_, next.where_);
        return *this;
    }

protected:
    /// @private
    explicit source_stream(detail::recorder* target) : target_(target) {}
    ~source_stream() = default;
    /// Makes this stream's kernel the one that typed statements on this thread go to.
    void focus() const;

    /// @private
    detail::recorder* target_;

private:
    template <class X>
    void write(const X& x, place where) {
        if constexpr (std::is_convertible_v<const X&, std::string_view>) {
            text(x, where);
        } else if constexpr (std::is_same_v<X, char>) {
            text({&x, 1}, where);
        } else if constexpr (std::is_same_v<X, type>) {
            type_name(x, where);
        } else if constexpr (std::is_same_v<X, detail::declaration>) {
            type_name(x.declared, where);
            text(" " + x.name, where);
        } else if constexpr (std::is_base_of_v<detail::any_function, X>) {
            function_name(x.definition, where);
        } else if constexpr (detail::span_type<X>) {
            hole(x.node(), where);
        } else if constexpr (detail::is_view_ref<X>) {
            assignable_hole(x.metakern_node, x.metakern_index, x.metakern_storer(), where);
        } else if constexpr (detail::traceable<X>) {
            write(x.metakern_trace(), where);
        } else if constexpr (contiguous_range<X>) {
            hole(detail::bind(x.memory(), type_of<element_t<X>>(), detail::role::direct, !writable_range<X>),
                 where);
        } else if constexpr (storable<X>) {
            hole(detail::lowered(literal(x)), where);
        } else if constexpr (expression<X>) {
            hole(detail::lowered(x), where);
        } else {
            static_assert(detail::never<X>,
                          "metakern: stream text, a number, a device value such as first[i], a type "
                          "or a function");
        }
    }

    void text(std::string_view code, place where);
    void type_name(type t, place where);
    void function_name(const detail::function_handle& callee, place where);
    void hole(const detail::operand& value, place where);
    void assignable_hole(const detail::handle& value, const position& index, detail::storer store,
                         place where);
};

/// Streams OpenCL C into the running trace: `mk::raw() << "printf(\"%f\", " << x << ");";`
class raw : public source_stream {
public:
    /// Throws outside a trace.
    raw();
};

/// A kernel whose body is streamed. Types, iterators and arguments declare and bind themselves. Typed
/// statements, such as mk::if_, go to the meta_kernel that their operands belong to, or else to the one that
/// this thread used last.
class meta_kernel : public source_stream {
public:
    /// Starts an empty body, which this thread's typed statements now go to. `name` must be an identifier.
    explicit meta_kernel(std::string_view name, place where = place::here());
    /// @{ Takes over the body and arguments. Use `other` again only after assigning to it.
    meta_kernel(meta_kernel&& other) noexcept : source_stream(std::exchange(other.target_, nullptr)) {}
    meta_kernel& operator=(meta_kernel&& other) noexcept {
        std::swap(target_, other.target_);
        return *this;
    }
    /// @}
    /// Launches that are in flight go on.
    virtual ~meta_kernel();

    /// The variable `name` of the streamed text, as a typed value.
    template <storable T>
    metakern::var<T> var(std::string_view name) {
        return metakern::var<T>(symbol(type_of<T>(), name));
    }
    /// Streams as the declaration of a T called `name`.
    template <storable T>
    [[nodiscard]] detail::declaration decl(std::string_view name) const {
        return {type_of<T>(), std::string(name)};
    }
    /// Declares an argument under exactly this name, or gives it a new value.
    template <storable T>
    val<T> arg(std::string_view name, const T& value) {
        return val<T>(value_argument(name, type_of<T>(), &value));
    }
    /// The same for a vector or slice, which the text sees as a global pointer.
    template <contiguous_range R>
    span<detail::viewed_t<R>> arg(std::string_view name, R&& r) {
        return span<detail::viewed_t<R>>(
            array_argument(name, type_of<element_t<R>>(), r.memory(), !writable_range<R>));
    }

    /// Launches exactly the work-items of `over`, without waiting.
    void run(const grid& over) const;
    /// The same, on a queue of your choice.
    void run(const queue& on, const grid& over) const;

    /// The OpenCL C of the kernel so far.
    [[nodiscard]] std::string source() const;
    /// source(), with the C++ place of each statement in a comment.
    [[nodiscard]] std::string annotated_source() const;

private:
    detail::handle symbol(type t, std::string_view name);
    detail::handle value_argument(std::string_view name, type t, const void* bytes);
    detail::handle array_argument(std::string_view name, type t, const detail::region& memory,
                                  bool read_only);
};

} // namespace metakern
