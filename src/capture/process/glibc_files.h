// Tells glibc's files by the paths that the kernel gives for them. Before 2.34, libc.so.6 was a
// link to a name such as libc-2.28.so, and threads and dlopen had libraries of their own.
#pragma once

#include <string_view>

#include "base/text.h"

namespace sonde::capture {

// `library` is "libc", "libpthread" or "libdl".
inline bool is_glibcs(std::string_view library, std::string_view path) {
    const std::string_view name = base::file_name(path);
    if (!name.starts_with(library)) return false;
    const std::string_view rest = name.substr(library.size());
    return rest.starts_with(".so") || rest.starts_with("-2.");
}

inline bool is_glibcs_loader(std::string_view path) {
    const std::string_view name = base::file_name(path);
    return name.starts_with("ld-linux") || name.starts_with("ld-2.");
}

}  // namespace sonde::capture
