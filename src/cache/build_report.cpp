#include "cache/build_report.hpp"

#include "ir/raise.hpp"

#include <charconv>
#include <sstream>

namespace metakern::detail {
namespace {

constexpr std::size_t max_errors_shown = 5;

struct location {
    std::string file;
    std::size_t line = 0;
};

std::vector<std::string> lines_of(std::string_view text) {
    std::vector<std::string> lines;
    std::istringstream stream{std::string(text)};
    for (std::string line; std::getline(stream, line);)
        lines.push_back(line);
    return lines;
}

/// The first "file:line:column" in a line of the log, as compilers built on clang write it.
std::optional<location> parse_location(std::string_view message) {
    for (std::size_t colon = message.find(':'); colon != std::string_view::npos;
         colon = message.find(':', colon + 1)) {
        location found;
        const char* end = message.data() + message.size();
        const auto [after, failure] = std::from_chars(message.data() + colon + 1, end, found.line);
        if (failure == std::errc() && after != end && *after == ':') {
            found.file = message.substr(0, colon);
            return found;
        }
    }
    return std::nullopt;
}

/// Where each line came from, given the `#line` directives.
std::vector<location> origins_of(const std::vector<std::string>& lines) {
    std::vector<location> origins;
    location next{"", 1};
    for (const std::string& line : lines) {
        const std::size_t quote = line.starts_with("#line ") ? line.find('"') : std::string::npos;
        origins.push_back(quote == std::string::npos ? next : location{});
        ++next.line;
        if (quote != std::string::npos) {
            std::from_chars(line.data() + 6, line.data() + quote, next.line);
            next.file = line.substr(quote + 1, line.size() - quote - 2);
        }
    }
    return origins;
}

/// The index of the line that the compiler calls `where`. Some compilers ignore `#line`.
std::size_t find_line(const std::vector<location>& origins, const location& where) {
    for (std::size_t index = 0; index < origins.size(); ++index) {
        if (origins[index].line == where.line && !origins[index].file.empty() &&
            where.file.ends_with(origins[index].file))
            return index;
    }
    return where.line - 1;
}

} // namespace

std::string build_report(const program_source& source, std::string_view device, int status,
                         std::string_view log) {
    std::string report =
        fmt::format("failed to build {} for {}: {}", source.name, device, status_name(status));
    if (source.where.file != nullptr)
        report += fmt::format("\nthe program was made at {}", to_string(source.where));
    const std::vector<std::string> lines = lines_of(source.text);
    const std::vector<location> origins = origins_of(lines);
    std::size_t shown = 0;
    for (const std::string& message : lines_of(log)) {
        const auto where =
            message.find("error") == std::string::npos ? std::nullopt : parse_location(message);
        const std::size_t index = where ? find_line(origins, *where) : lines.size();
        if (index >= lines.size() || shown++ >= max_errors_shown)
            continue;
        if (index < source.line_places.size() && source.line_places[index].file != nullptr)
            report += fmt::format("\n{}: fix the code that generates this line",
                                  to_string(source.line_places[index]));
        report +=
            fmt::format("\n  {}:{} | {}", origins[index].file.empty() ? source.name : origins[index].file,
                        origins[index].line, lines[index]);
    }
    return fmt::format("{}\nthe compiler's log:\n{}", report, log);
}

} // namespace metakern::detail
