#include "translator/support/limits.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "wire/system_call.h"

namespace sonde::translator {
namespace {

constexpr uint64_t least_hard_limit = uint64_t{4} << 30;

struct Limit {
    uint32_t resource;
    rlimit program;
    rlimit kernel;
};

std::array<Limit, 2> limits = {{{RLIMIT_AS}, {RLIMIT_DATA}}};
std::atomic<int64_t> own_bytes;

}  // namespace

void inherit_limits() {
    for (Limit& limit : limits) {
        wire::system_call(SYS_getrlimit, limit.resource, &limit.kernel);
        limit.program = limit.kernel;
    }
}

rlimit* program_limit(uint32_t resource) {
    for (Limit& limit : limits) {
        if (limit.resource == resource) return &limit.program;
    }
    return nullptr;
}

void make_room_within_limits(int64_t bytes, bool applies_now) {
    const uint64_t own = own_bytes += bytes;
    for (Limit& limit : limits) {
        const uint64_t hard = limit.kernel.rlim_max;
        const uint64_t soft = std::min(limit.program.rlim_cur, hard);
        const uint64_t wanted = soft + std::min(own, hard - soft);
        if (!applies_now || wanted == limit.kernel.rlim_cur) continue;
        limit.kernel.rlim_cur = wanted;
        wire::system_call(SYS_setrlimit, limit.resource, &limit.kernel);
    }
}

// A child of vfork comes here too, with limits of its own but its parent's memory.
void apply_program_limits(bool are_hard_included) {
    for (Limit& limit : limits) {
        if (limit.program.rlim_cur == RLIM_INFINITY) continue;
        const rlimit wanted{limit.program.rlim_cur,
                            are_hard_included ? limit.program.rlim_max : limit.kernel.rlim_max};
        wire::system_call(SYS_setrlimit, limit.resource, &wanted);
        limit.kernel.rlim_cur = wanted.rlim_cur;
    }
}

bool can_afford_translator() {
    return std::ranges::all_of(
        limits, [](const Limit& limit) { return limit.kernel.rlim_max >= least_hard_limit; });
}

}  // namespace sonde::translator
