#pragma once

// Reads hand-written text. Included files are pasted in, so that they are part of every cache's key, the
// driver's too.

#include <filesystem>
#include <span>
#include <string>

namespace metakern::detail {

/// The file's bytes. Throws, naming the file and the cause, if it cannot be read.
std::string read_source_file(const std::filesystem::path& path);

/// `text` with plain line ends, without a byte-order mark, and with each `#include` of a file that exists
/// replaced by the file. Files are sought beside `file`, in `folders`, then in the working folder.
/// `mark_lines` adds `#line` directives.
std::string with_includes(std::string_view text, const std::filesystem::path& file,
                          std::span<const std::string> folders, bool mark_lines);

} // namespace metakern::detail
