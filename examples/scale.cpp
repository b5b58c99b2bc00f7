// One .cl file, instantiated for float and double. The argument, if any, is another path for scale.cl.

#include "example.hpp"

namespace {

template <class T>
void check_scale(const std::string& path) {
    mk::register_kernel<T>(mk::program::from_file(path, mk::defines().type<T>("T")).kernel("scale"));

    std::vector<T> host = random_numbers<T>(1001, -1, 1);
    mk::vector<T> v(host);
    mk::registered_kernel<T>("scale")(mk::grid(v.size()), v, T(0.1));
    for (T& x : host)
        x *= T(0.1);
    expect_close(sizeof(T) == 4 ? "float" : "double", v.to_host(), host);
}

} // namespace

void example(const std::vector<std::string>& arguments) {
    const std::string path = arguments.empty() ? EXAMPLES_DIR "/scale.cl" : arguments[0];
    check_scale<float>(path);
    if (mk::default_device().info().has_doubles)
        check_scale<double>(path);
}
