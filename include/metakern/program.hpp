#pragma once

/// @file
/// Hand-written OpenCL C.

#include <metakern/kernel.hpp>

namespace metakern {

/// Macros for a hand-written program.
class defines {
public:
    /// Defines `name` as the OpenCL spelling of T. A struct brings its definition along.
    template <storable T>
    defines& type(std::string_view name) {
        return add(name, type_of<T>(), nullptr);
    }
    /// Defines `name` as an exact literal.
    template <storable T>
    defines& value(std::string_view name, const T& value) {
        return add(name, type_of<T>(), &value);
    }
    /// Adds a folder in which `#include` looks, after that of the including file.
    defines& include_path(std::string_view folder);
    /// Adds one option for the driver's compiler, such as "-cl-fast-relaxed-math". Throws on "-I".
    defines& option(std::string_view flag);

private:
    friend class program;
    defines& add(std::string_view name, metakern::type t, const void* value);

    std::string macros_;
    std::string options_;
    std::vector<metakern::type> types_;
    std::vector<std::string> include_paths_;
};

namespace detail {
struct program_text;
}

/// One kernel of a program. Copies share it, and any thread may launch it.
class program_kernel {
public:
    /// @private
    program_kernel(detail::shared<const detail::program_text> text, std::string_view name)
        : text_(std::move(text)), name_(name) {}

    /// Launches exactly the work-items of `over`, without waiting. A pointer takes a vector or a slice at the
    /// device's base alignment, and a local pointer a local_memory. Throws unless the types are the kernel's.
    template <class... A>
    void operator()(const grid& over, A&&... arguments) const {
        launch(over, [&] { (bind(arguments), ...); });
    }
    /// The same, on a queue of your choice.
    template <class... A>
    void operator()(const queue& on, const grid& over, A&&... arguments) const {
        const detail::queue_choice choice(&on);
        (*this)(over, arguments...);
    }

    /// The kernel's name in the program's text.
    [[nodiscard]] const std::string& name() const { return name_; }

private:
    template <class A>
    static void bind(A& x) {
        if constexpr (contiguous_range<A>)
            bind_memory(x.memory(), type_of<element_t<A>>(), !writable_range<A>);
        else if constexpr (storable<A>)
            argument(x);
        else if constexpr (device_range<A>)
            detail::fail("a hand-written kernel takes vectors and contiguous slices only: copy this view "
                         "into a vector");
        else
            bind_local(x);
    }
    template <class T>
    static void bind_local(const local_memory<T>& room) {
        detail::bind_local(type_of<T>(), room.count);
    }
    static void bind_local(const auto& other) {
        static_assert(
            detail::never<decltype(other)>,
            "metakern: pass an mk::vector, a slice, a number, an adapted struct or mk::local_memory");
    }
    static void bind_memory(const detail::region& memory, type element, bool read_only);
    void launch(const grid& over, detail::function_ref<void()> bind_all) const;

    detail::shared<const detail::program_text> text_;
    std::string name_;
};

/// A hand-written program. It is built when first launched: once for each device, defines and text, through
/// the cache. Its `#include` files are read here, and are part of the text.
class program {
public:
    /// Copies `text`, and reads its `#include` files. It builds nothing yet.
    explicit program(std::string_view text, const defines& macros = {}, place where = place::here());
    /// @{ From a UTF-8 file, which is read here. Throws if it cannot be.
    static program from_file(std::string_view path, const defines& macros = {}, place where = place::here());
    template <class Path>
    requires requires(const Path& path) { path.native(); }
    static program from_file(const Path& path, const defines& macros = {}, place where = place::here()) {
        return from_file(std::string_view(path.string()), macros, where);
    }
    /// @}

    /// The kernel of this name. If there is none, its first launch throws.
    [[nodiscard]] program_kernel kernel(std::string_view name) const { return {text_, name}; }
    /// Builds now, so that errors show here. Returns the compiler's log.
    std::string build(const queue& on = default_queue()) const;
    /// The text that the driver sees.
    [[nodiscard]] const std::string& source() const;

private:
    program(std::string_view text, std::string_view file, const defines& macros, place where);

    detail::shared<const detail::program_text> text_;
};

namespace detail {
void register_kernel(const program_kernel& k, type t);
program_kernel registered_kernel(std::string_view name, type t);
} // namespace detail

/// Makes `k` the process's kernel of its name for the type T, in place of any earlier one.
template <storable T>
void register_kernel(const program_kernel& k) {
    detail::register_kernel(k, type_of<T>());
}

/// The kernel that was registered under this name and type. Throws if there is none.
template <storable T>
program_kernel registered_kernel(std::string_view name) {
    return detail::registered_kernel(name, type_of<T>());
}

} // namespace metakern
