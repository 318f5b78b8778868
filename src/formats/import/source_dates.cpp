#include "formats/import/source_dates.h"

#include <absl/container/flat_hash_set.h>
#include <sys/stat.h>

#include <algorithm>

#include "symbols/mapped_file.h"

namespace sonde::formats {

int64_t written_unix_ns(const std::string& path) {
    struct stat status {};
    const bool is_regular = ::stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
    return is_regular ? symbols::unix_ns(status.st_mtim) : 0;
}

void date_sources(profile::Profile& profile, const std::string& path) {
    const int64_t written = written_unix_ns(path);
    if (written == 0) return;
    base::Table<profile::ModuleId, int64_t> built;
    for (const profile::Module& module : profile.modules) {
        const int64_t linked = written_unix_ns(module.path);
        built.add(linked != 0 ? std::min(written, linked) : written);
    }
    absl::flat_hash_set<std::pair<profile::ModuleId, profile::FileId>> seen;
    for (const profile::SourceLine& line : profile.lines) {
        const profile::ModuleId module = profile.functions[line.function].module;
        if (line.line == 0 || !seen.emplace(module, line.file).second) continue;
        profile.source_texts.push_back(
            {.module = module, .file = line.file, .built_unix_ns = built[module]});
    }
}

}  // namespace sonde::formats
