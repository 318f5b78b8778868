#include "capture/sampling/event_names.h"

#include <linux/perf_event.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/spelling.h"

namespace sonde::capture {
namespace {

// The first name is the one that `perf list` shows.
struct Named {
    uint64_t code = 0;
    std::array<std::string_view, 4> names;
};

constexpr auto hardware_events = std::to_array<Named>({
    {PERF_COUNT_HW_CPU_CYCLES, {"cycles", "cpu-cycles"}},
    {PERF_COUNT_HW_INSTRUCTIONS, {"instructions"}},
    {PERF_COUNT_HW_CACHE_REFERENCES, {"cache-references"}},
    {PERF_COUNT_HW_CACHE_MISSES, {"cache-misses"}},
    {PERF_COUNT_HW_BRANCH_INSTRUCTIONS, {"branches", "branch-instructions"}},
    {PERF_COUNT_HW_BRANCH_MISSES, {"branch-misses"}},
    {PERF_COUNT_HW_BUS_CYCLES, {"bus-cycles"}},
    {PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, {"stalled-cycles-frontend", "idle-cycles-frontend"}},
    {PERF_COUNT_HW_STALLED_CYCLES_BACKEND, {"stalled-cycles-backend", "idle-cycles-backend"}},
    {PERF_COUNT_HW_REF_CPU_CYCLES, {"ref-cycles"}},
});

constexpr auto software_events = std::to_array<Named>({
    {PERF_COUNT_SW_CPU_CLOCK, {"cpu-clock"}},
    {PERF_COUNT_SW_TASK_CLOCK, {"task-clock"}},
    {PERF_COUNT_SW_PAGE_FAULTS, {"page-faults", "faults"}},
    {PERF_COUNT_SW_CONTEXT_SWITCHES, {"context-switches", "cs"}},
    {PERF_COUNT_SW_CPU_MIGRATIONS, {"cpu-migrations", "migrations"}},
    {PERF_COUNT_SW_PAGE_FAULTS_MIN, {"minor-faults"}},
    {PERF_COUNT_SW_PAGE_FAULTS_MAJ, {"major-faults"}},
    {PERF_COUNT_SW_ALIGNMENT_FAULTS, {"alignment-faults"}},
    {PERF_COUNT_SW_EMULATION_FAULTS, {"emulation-faults"}},
    {PERF_COUNT_SW_CGROUP_SWITCHES, {"cgroup-switches"}},
});

constexpr auto caches = std::to_array<Named>({
    {PERF_COUNT_HW_CACHE_L1D, {"L1-dcache", "l1-d", "l1d", "L1-data"}},
    {PERF_COUNT_HW_CACHE_L1I, {"L1-icache", "l1-i", "l1i", "L1-instruction"}},
    {PERF_COUNT_HW_CACHE_LL, {"LLC", "L2"}},
    {PERF_COUNT_HW_CACHE_DTLB, {"dTLB", "d-tlb", "Data-TLB"}},
    {PERF_COUNT_HW_CACHE_ITLB, {"iTLB", "i-tlb", "Instruction-TLB"}},
    {PERF_COUNT_HW_CACHE_BPU, {"branch", "bpu", "btb", "bpc"}},
    {PERF_COUNT_HW_CACHE_NODE, {"node"}},
});

// The singular comes first, then the plural.
constexpr auto cache_operations = std::to_array<Named>({
    {PERF_COUNT_HW_CACHE_OP_READ, {"load", "loads", "read"}},
    {PERF_COUNT_HW_CACHE_OP_WRITE, {"store", "stores", "write"}},
    {PERF_COUNT_HW_CACHE_OP_PREFETCH,
     {"prefetch", "prefetches", "speculative-read", "speculative-load"}},
});

constexpr auto cache_results = std::to_array<Named>({
    {PERF_COUNT_HW_CACHE_RESULT_ACCESS, {"refs", "Reference", "ops", "access"}},
    {PERF_COUNT_HW_CACHE_RESULT_MISS, {"misses", "miss"}},
});

bool same_letters(std::string_view left, std::string_view right) {
    return std::ranges::equal(left, right, [](unsigned char one, unsigned char other) {
        return std::tolower(one) == std::tolower(other);
    });
}

// Takes one of the table's names, and the hyphen after it, off the front of `text`.
std::optional<uint64_t> take(std::string_view& text, std::span<const Named> table) {
    for (const Named& entry : table) {
        for (const std::string_view name : entry.names) {
            if (name.empty() || !same_letters(text.substr(0, name.size()), name)) continue;
            const std::string_view rest = text.substr(name.size());
            if (!rest.empty() && (rest.size() == 1 || rest.front() != '-')) continue;
            text = rest.substr(rest.empty() ? 0 : 1);
            return entry.code;
        }
    }
    return std::nullopt;
}

std::optional<uint64_t> find_whole(std::string_view name, std::span<const Named> table) {
    const std::optional<uint64_t> code = take(name, table);
    return name.empty() ? code : std::nullopt;
}

// Nothing is stored to the caches of code, and only the first level's is prefetched.
bool can_happen(uint64_t cache, uint64_t operation) {
    if (operation == PERF_COUNT_HW_CACHE_OP_READ) return true;
    if (cache == PERF_COUNT_HW_CACHE_L1I) return operation == PERF_COUNT_HW_CACHE_OP_PREFETCH;
    return cache != PERF_COUNT_HW_CACHE_ITLB && cache != PERF_COUNT_HW_CACHE_BPU;
}

// CACHE[-OPERATION][-RESULT]. The defaults are loads and all accesses.
std::optional<uint64_t> find_cache_event(std::string_view name) {
    const std::optional<uint64_t> cache = take(name, caches);
    if (!cache) return std::nullopt;
    const uint64_t operation = take(name, cache_operations).value_or(PERF_COUNT_HW_CACHE_OP_READ);
    const uint64_t result = take(name, cache_results).value_or(PERF_COUNT_HW_CACHE_RESULT_ACCESS);
    if (!name.empty() || !can_happen(*cache, operation)) return std::nullopt;
    return *cache | operation << 8 | result << 16;
}

std::optional<uint64_t> find_raw_code(std::string_view name) {
    if (!name.starts_with('r')) return std::nullopt;
    name.remove_prefix(name.starts_with("r0x") ? 3 : 1);
    uint64_t code = 0;
    const char* const end = name.data() + name.size();
    const auto [stop, error] = std::from_chars(name.data(), end, code, 16);
    if (error != std::errc() || stop != end) return std::nullopt;
    return code;
}

[[noreturn]] void fail_as_unknown(std::string_view name) {
    const std::vector<std::string> names = event_names();
    const std::string nearest =
        base::suggest(name, std::vector<std::string_view>(names.begin(), names.end()));
    base::fail("there is no event named '{}'.{}", name,
               !nearest.empty() ? nearest
                                : " Events have perf's names, such as cycles, cache-misses, "
                                  "page-faults or L1-dcache-load-misses, or a raw code, as r01c2.");
}

EventKind find_event(std::string_view name) {
    const auto kind = [](uint32_t type, uint64_t config, const char* unit = "count") {
        return EventKind{.unit = unit, .type = type, .config = config};
    };
    if (const auto code = find_whole(name, hardware_events)) return kind(PERF_TYPE_HARDWARE, *code);
    if (const auto code = find_whole(name, software_events)) {
        const bool is_clock = *code == PERF_COUNT_SW_CPU_CLOCK || *code == PERF_COUNT_SW_TASK_CLOCK;
        return kind(PERF_TYPE_SOFTWARE, *code, is_clock ? "ns" : "count");
    }
    if (const auto code = find_cache_event(name)) return kind(PERF_TYPE_HW_CACHE, *code);
    if (const auto code = find_raw_code(name)) return kind(PERF_TYPE_RAW, *code);
    fail_as_unknown(name);
}

EventKind parse_event(std::string_view text) {
    const size_t colon = text.find(':');
    EventKind event = find_event(text.substr(0, colon));
    event.name = text;
    if (colon == std::string_view::npos) return event;
    const std::string_view modifiers = text.substr(colon + 1);
    if (modifiers.empty() || modifiers.find_first_not_of("uk") != std::string_view::npos)
        base::fail("'{}' has an unknown modifier. Use :u for user code or :k for the kernel.",
                   text);
    event.excludes_user = modifiers.find('u') == std::string_view::npos;
    event.excludes_kernel = modifiers.find('k') == std::string_view::npos;
    return event;
}

}  // namespace

std::vector<std::string> event_names() {
    std::vector<std::string> names;
    names.reserve(hardware_events.size() + software_events.size());
    for (const Named& event : hardware_events) names.emplace_back(event.names[0]);
    for (const Named& event : software_events) names.emplace_back(event.names[0]);
    for (const Named& cache : caches) {
        for (const Named& operation : cache_operations) {
            if (!can_happen(cache.code, operation.code)) continue;
            names.push_back(fmt::format("{}-{}", cache.names[0], operation.names[1]));
            names.push_back(fmt::format("{}-{}-misses", cache.names[0], operation.names[0]));
        }
    }
    return names;
}

std::vector<EventKind> parse_events(std::string_view list) {
    std::vector<EventKind> events;
    for (size_t start = 0; start <= list.size();) {
        const size_t end = std::min(list.find(',', start), list.size());
        if (end == start) base::fail("the list of events '{}' has an empty name.", list);
        events.push_back(parse_event(list.substr(start, end - start)));
        start = end + 1;
    }
    return events;
}

}  // namespace sonde::capture
