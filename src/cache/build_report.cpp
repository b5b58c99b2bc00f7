#include "cache/build_report.hpp"

#include "ir/tape.hpp"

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

/// The index of the line that the compiler calls `where`, given the `#line` directives.
std::size_t find_line(const std::vector<std::string>& lines, const location& where) {
    location current{"", 1};
    for (std::size_t index = 0; index < lines.size(); ++index) {
        const std::string& line = lines[index];
        if (const std::size_t quote = line.find('"');
            line.starts_with("#line ") && quote != std::string::npos) {
            std::from_chars(line.data() + 6, line.data() + quote, current.line);
            current.file = line.substr(quote + 1, line.size() - quote - 2);
        } else if (current.line++ == where.line && !current.file.empty() &&
                   where.file.ends_with(current.file)) {
            return index;
        }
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
    std::size_t shown = 0;
    for (const std::string& message : lines_of(log)) {
        const auto where =
            message.find("error") == std::string::npos ? std::nullopt : parse_location(message);
        const std::size_t index = where ? find_line(lines, *where) : lines.size();
        if (index >= lines.size() || shown++ >= max_errors_shown)
            continue;
        if (index < source.line_places.size() && source.line_places[index].file != nullptr)
            report += fmt::format("\n{}: fix the code that generates this line",
                                  to_string(source.line_places[index]));
        report += fmt::format("\n{:5} | {}", where->line, lines[index]);
    }
    return fmt::format("{}\nthe compiler's log:\n{}", report, log);
}

} // namespace metakern::detail
