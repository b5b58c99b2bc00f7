// Mistakes that must not compile. check.sh builds each case alone: the first error must hold the text after
// its name, and the whole message must stay under 30 lines.

#include <metakern/metakern.hpp>
#include <metakern/struct.hpp>

namespace mk = metakern;

struct point {
    float x, y;
};
METAKERN_STRUCT(point, x, y)

struct unadapted {
    int a, b;
};

void in_kernel(mk::span<float> out, mk::span<const float> in, mk::span<point> points, mk::val<float> x) {
#ifdef host_if // mk::if_
    if (x > 0)
        out[0] = 1;
#endif
#ifdef assign_to_read // assign to a[i]
    auto read = out[0];
    read = 1;
#endif
#ifdef write_to_const // mk::span<T> without const
    in[0] = 1;
#endif
#ifdef float_index // mk::cast<int>
    out[x] = 1;
#endif
#ifdef float_remainder // mk::fmod
    out[0] = x % 2;
#endif
#ifdef struct_arithmetic // pick a struct's field
    out[0] = points[0] + 1;
#endif
#ifdef struct_to_float // Pick a field
    out[0] = points[0];
#endif
#ifdef while_value // [&] { return
    mk::while_(x > 0, [] {});
#endif
#ifdef atomic_on_value // element of a writable array
    mk::atomic_add(x, 1);
#endif
}

void on_host(mk::vector<float>& v, const mk::vector<float>& fixed, mk::vector<int>& ints,
             mk::matrix<float>& m) {
    const mk::kernel k("k", [](mk::span<float>) {});
#ifdef wrong_element // mk::cast<T>(range)
    k(mk::grid(1), ints);
#endif
#ifdef const_argument // mk::span<const T>
    k(mk::grid(1), fixed);
#endif
#ifdef argument_count // one argument for each
    k(mk::grid(1), v, v);
#endif
#ifdef no_grid // mk::grid(n)
    k(4, v);
#endif
#ifdef dangling_view // would dangle
    mk::reversed(std::vector<int>(1));
#endif
#ifdef auto_kernel // declare each parameter
    mk::kernel generic("generic", [](auto) {});
#endif
#ifdef host_lambda // 'auto' or mk::val<T>
    mk::transform(v, v, [](float x) { return x; });
#endif
#ifdef const_output // output is read-only
    mk::add(v, v, fixed);
#endif
#ifdef host_container // copy host containers
    v + std::vector<float>(1);
#endif
#ifdef vector_and_matrix // mk::per_row(v)
    m + v;
#endif
#ifdef unadapted_element // METAKERN_STRUCT
    mk::vector<unadapted> records;
#endif
#ifdef lone_host_iterator // pass the container
    std::vector<float> host(1);
    mk::copy_if(v.begin(), v.end(), host.begin(), [](auto x) { return x > 0; });
#endif
#ifdef sum_of_structs // mk::map the elements
    mk::sum(mk::vector<point>(1));
#endif
}

#ifdef missing_field // list every field
METAKERN_STRUCT(unadapted, a)
#endif
