// libFuzzer's entry. The first byte chooses among the project's parsers.

#include "builder/includes.hpp"
#include "cache/build_report.hpp"
#include "cache/entry.hpp"
#include "cache/ptx_repair.hpp"
#include "ir/interior.hpp"
#include "ir/lift.hpp"
#include "ir/spelling.hpp"
#include "runtime/json.hpp"

#include <metakern/metakern.hpp>

namespace {

using namespace metakern::detail;

void read_entry(std::string_view bytes) {
    decode(bytes);
    // With a right checksum, the fields are parsed too.
    std::string sealed = "metakern cache entry 2\n" + std::string(bytes);
    sealed += digest(sealed);
    if (const auto entry = decode(sealed); entry && encode(*entry) != sealed)
        std::abort();
}

void read_source(std::string_view text) {
    if (without_comments(text).size() != text.size())
        std::abort();
    with_includes(text, "main.cl", {}, true);
}

/// The text follows a hole that it may assign to.
void stream(std::string_view text) {
    struct halves : metakern::view_base<halves, int> {
        [[nodiscard]] static std::size_t size() { return 1; }
        [[nodiscard]] static metakern::val<int> load(const metakern::position& i) { return i * 2; }
        static void store(const metakern::position& /*i*/, const metakern::val<int>& x) {
            [[maybe_unused]] const metakern::var<int> kept = x;
        }
    };
    metakern::meta_kernel k("fuzzed");
    const auto i = k.var<int>("i");
    k << halves()[i] << text.substr(0, text.size() / 2) << halves()[i] << text.substr(text.size() / 2);
    json_string(k.annotated_source());
}

/// Reads the text as a kernel of two arrays and a number, and looks for its interior.
void lift(std::string_view text) {
    recorder r(trace_kind::stream);
    const int size = 5000;
    r.bind_value(metakern::kind::int32, &size, "n", flag::exact_name);
    for (const char* name : {"a", "b"})
        r.bind_array({binding::form::memory, 0, metakern::kind::int16, {}, nullptr, 0, size},
                     flag::exact_name, name);
    r.add({opcode::raw_text, {}, 0, 0, "int i = get_global_id(0);" + std::string(text)});
    const node_id section = r.add({opcode::section});
    bool typed = false;
    r.fill(section, [&] { typed = lift_stream(r, section); });
    if (typed && interior(r.code, r.bound, section, {0, 0, {1, size}}).found().extent.cols > size)
        std::abort();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
    if (size == 0)
        return 0;
    const std::string_view bytes(reinterpret_cast<const char*>(data) + 1, size - 1);
    // No #include may reach outside the empty folder in which the fuzzer runs.
    const bool stays_inside =
        bytes.find("\"/") == bytes.npos && bytes.find("</") == bytes.npos && bytes.find("..") == bytes.npos;
    repair_ptx(bytes);
    if (data[0] >= 128)
        lift(bytes);
    else if (data[0] % 4 == 0)
        read_entry(bytes);
    else if (data[0] % 4 == 1)
        build_report({"fuzzed", bytes.substr(bytes.size() / 2), {}, {}, {}}, "device", -11,
                     bytes.substr(0, bytes.size() / 2));
    else if (stays_inside)
        data[0] % 4 == 2 ? read_source(bytes) : stream(bytes);
    return 0;
} catch (const metakern::error&) {
    return 0;
}
