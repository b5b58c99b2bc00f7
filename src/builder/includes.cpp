#include "builder/includes.hpp"

#include "cache/hash.hpp"
#include "ir/raise.hpp"
#include "ir/spelling.hpp"

#include <algorithm>
#include <fstream>

namespace metakern::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_source_bytes = std::size_t{64} << 20U;

std::string normalised(std::string_view text, const fs::path& file) {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") ||
        text.find('\0') != std::string_view::npos)
        raise("{} is not UTF-8 text: save it as UTF-8", file.empty() ? "the OpenCL C source" : file.string());
    if (text.starts_with("\xEF\xBB\xBF"))
        text.remove_prefix(3);
    if (text.ends_with('\x1A')) // DOS's end of file
        text.remove_suffix(1);
    std::string plain;
    plain.reserve(text.size());
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text[i] != '\r' || text.substr(i, 2) != "\r\n")
            plain += text[i] == '\r' ? '\n' : text[i];
    }
    return plain;
}

std::string_view trimmed(std::string_view text) {
    return text.substr(std::min(text.find_first_not_of(" \t"), text.size()));
}

/// Where the text after `#keyword` begins, or npos if the line is no such directive.
std::size_t after_directive(std::string_view line, std::string_view keyword) {
    if (!trimmed(line).starts_with('#') || !trimmed(trimmed(line).substr(1)).starts_with(keyword))
        return std::string_view::npos;
    return line.size() - trimmed(trimmed(trimmed(line).substr(1)).substr(keyword.size())).size();
}

std::string line_marker(std::size_t line, const fs::path& file) {
    std::string name = file.empty() ? "source" : file.filename().string();
    std::replace_if(
        name.begin(), name.end(), [](char c) { return c == '"' || c == '\\' || c == '?' || c < ' '; }, '_');
    return fmt::format("#line {} \"{}\"\n", line, name);
}

class expander {
public:
    expander(std::span<const std::string> folders, bool mark_lines)
        : folders_(folders), mark_lines_(mark_lines) {}

    void expand(std::string_view raw, const fs::path& file) {
        const std::string text = normalised(raw, file);
        const std::string code = without_comments(text);
        std::error_code ignored;
        open_.push_back(fs::weakly_canonical(file, ignored));
        std::string closing;
        mark(1, file);
        for (std::size_t start = 0, number = 1; start < text.size(); ++number) {
            const std::size_t length = std::min(text.find('\n', start), text.size() - 1) + 1 - start;
            const std::string_view line = std::string_view(text).substr(start, length);
            const std::string_view bare = std::string_view(code).substr(start, length);
            start += length;
            if (const std::size_t rest = after_directive(bare, "pragma");
                rest != std::string_view::npos && bare.substr(rest).starts_with("once")) {
                output += fmt::format("#ifndef MK_ONCE_{0}\n#define MK_ONCE_{0}\n", digest(text));
                closing += "\n#endif\n";
                mark(number + 1, file);
            } else if (const std::size_t at = after_directive(bare, "include");
                       at != std::string_view::npos && include(line.substr(at), file, number)) {
                mark(number, file);
                // What follows the name may open a comment.
                output += line.substr(line.find_first_of("\">", at + 1) + 1);
            } else {
                output += line;
            }
        }
        output += closing;
        open_.pop_back();
    }

    std::string output;

private:
    void mark(std::size_t line, const fs::path& file) {
        if (mark_lines_)
            output += line_marker(line, file);
    }

    /// Returns false for a file that is not found: the compiler reports that, unless an #if hides it.
    bool include(std::string_view quoted, const fs::path& from, std::size_t line) {
        const std::size_t end = quoted.find_first_of("\">", 1);
        if (!(quoted.starts_with('"') || quoted.starts_with('<')) || end == std::string_view::npos)
            raise(
                "the #include on line {} of {} must name its file in quotes: the cache cannot follow a macro",
                line, from.empty() ? "the source" : from.string());
        std::vector<fs::path> folders{from.parent_path()};
        folders.insert(folders.end(), folders_.begin(), folders_.end());
        folders.emplace_back();
        for (const fs::path& folder : folders) {
            std::error_code ignored;
            const fs::path file = folder / quoted.substr(1, end - 1);
            if (!fs::is_regular_file(file, ignored))
                continue;
            // A file that includes itself, directly or not, has a guard that makes the second copy empty.
            if (std::find(open_.begin(), open_.end(), fs::weakly_canonical(file, ignored)) == open_.end())
                expand(read_source_file(file), file);
            output += '\n';
            if (output.size() > max_source_bytes)
                raise("the source with its includes is over the limit of {} bytes, at {}", max_source_bytes,
                      file.string());
            return true;
        }
        return false;
    }

    std::span<const std::string> folders_;
    bool mark_lines_;
    std::vector<fs::path> open_;
};

} // namespace

std::string read_source_file(const fs::path& path) {
    std::error_code failure;
    const std::uintmax_t size = fs::file_size(path, failure);
    if (!failure && size > max_source_bytes)
        raise("{} has {} bytes, over the limit of {} for a source file", path.string(), size,
              max_source_bytes);
    std::string text(failure ? 0 : size, '\0');
    if (!failure && !std::ifstream(path, std::ios::binary).read(text.data(), std::streamsize(size)))
        failure.assign(errno, std::generic_category());
    if (failure)
        raise("cannot read {}: {}", path.string(), failure.message());
    return text;
}

std::string with_includes(std::string_view text, const fs::path& file, std::span<const std::string> folders,
                          bool mark_lines) {
    expander pasted(folders, mark_lines);
    pasted.expand(text, file);
    return std::move(pasted.output);
}

} // namespace metakern::detail
