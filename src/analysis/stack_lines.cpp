#include "analysis/stack_lines.h"

#include <absl/container/flat_hash_map.h>

#include <tuple>

namespace sonde::analysis {

bool starts_program(const profile::Function& caller, const profile::Function& callee) {
    return (callee.symbol == "main" && caller.module != callee.module) ||
           caller.symbol == "start_thread" || caller.symbol.starts_with("__libc_start_");
}

std::vector<uint32_t> first_equal_lines(const profile::Profile& profile) {
    using Key = std::tuple<profile::FunctionId, profile::FileId, uint32_t>;
    absl::flat_hash_map<Key, uint32_t> known(profile.lines.size());
    std::vector<uint32_t> firsts;
    firsts.reserve(profile.lines.size());
    for (const profile::SourceLine& line : profile.lines) {
        const Key key(line.function, line.file, line.line);
        firsts.push_back(known.try_emplace(key, firsts.size()).first->second);
    }
    return firsts;
}

}  // namespace sonde::analysis
