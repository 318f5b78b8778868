#include "analysis/stack_lines.h"

#include <absl/container/flat_hash_map.h>

namespace sonde::analysis {

bool starts_program(const profile::Function& caller, const profile::Function& callee) {
    return (callee.symbol == "main" && caller.module != callee.module) ||
           caller.symbol == "start_thread" || caller.symbol.starts_with("__libc_start_");
}

std::vector<uint32_t> first_equal_lines(const profile::Profile& profile) {
    absl::flat_hash_map<profile::SourceLine, uint32_t> known(profile.lines.size());
    std::vector<uint32_t> firsts;
    firsts.reserve(profile.lines.size());
    for (const profile::SourceLine& line : profile.lines) {
        firsts.push_back(known.try_emplace(line, firsts.size()).first->second);
    }
    return firsts;
}

}  // namespace sonde::analysis
