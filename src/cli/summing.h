// Reads any number of files on all cores, and sums them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "formats/import/readers.h"
#include "profile/profile.h"

namespace sonde::cli {

// A sum of more files than this is pooled (formats/pool.h), unless they are parts of one run.
inline constexpr size_t most_unpooled_files = 64;

enum class Pooling : uint8_t { if_many, always, never };

struct Summing {
    formats::Binaries binaries;
    Pooling pooling = Pooling::if_many;
    bool keeps_builds_apart = false;  // Even in a pooled sum.
    bool skips_bad_files = false;
    bool needs_only_stacks = false;
};

// Of at least one file. The result is the same for any number of cores. Throws base::Error.
profile::Profile read_and_sum(const std::vector<std::string>& files, const Summing& summing);

// The run that a recording's first batch describes. Nothing for any other file, nor for a pipe,
// which could not be read again. Loading names any fault of the file.
std::optional<profile::Run> peek_at_run(const std::string& path);

}  // namespace sonde::cli
