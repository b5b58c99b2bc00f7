#pragma once

#include <type_traits>

namespace metakern::detail {

template <class Signature>
class function_ref;

/// A borrowed callable. It carries a lambda into the compiled core without an allocation.
template <class Result, class... Args>
class function_ref<Result(Args...)> {
public:
    template <class F>
    requires std::is_invocable_r_v<Result, const F&, Args...> function_ref(const F& callable)
        : callable_(&callable), invoke_([](const void* f, Args... args) {
              return static_cast<Result>((*static_cast<const F*>(f))(static_cast<Args>(args)...));
          }) {}

    Result operator()(Args... args) const { return invoke_(callable_, static_cast<Args>(args)...); }

private:
    const void* callable_;
    Result (*invoke_)(const void*, Args...);
};

} // namespace metakern::detail
