#include "capture/counting/cache_geometry.h"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/quantity.h"

namespace sonde::capture {
namespace {

std::string_view name_of(CacheLevel level) {
    return level == CacheLevel::i1 ? "I1" : level == CacheLevel::d1 ? "D1" : "LL";
}

uint64_t most_lines(CacheLevel level) {
    return level == CacheLevel::ll ? wire::most_last_level_lines : wire::most_first_level_lines;
}

// Why there can be no such cache.
std::optional<std::string> find_flaw(CacheLevel level, uint64_t bytes, uint64_t ways,
                                     uint64_t line_bytes) {
    if (!std::has_single_bit(line_bytes) || line_bytes < 16 || line_bytes > 4096) {
        return "the line must be a power of two from 16 to 4096 bytes";
    }
    if (ways == 0 || ways > wire::most_cache_ways) {
        return fmt::format("the ways must be from 1 to {}", wire::most_cache_ways);
    }
    const uint64_t set_bytes = ways * line_bytes;
    if (bytes < set_bytes) return fmt::format("the size is less than one set, {} bytes", set_bytes);
    if (const uint64_t most = std::min<uint64_t>(most_lines(level) * line_bytes, 1U << 31);
        bytes > most) {
        return fmt::format("the largest size with such lines is {} bytes", most);
    }
    if (bytes % set_bytes != 0 || !std::has_single_bit(bytes / set_bytes)) {
        const uint64_t lower = std::bit_floor(bytes / set_bytes) * set_bytes;
        return fmt::format(
            "the number of sets, SIZE / (WAYS * LINE), must be a power of two. The nearest sizes "
            "are {} and {}",
            lower, 2 * lower);
    }
    return std::nullopt;
}

uint64_t leading_number(std::string_view text) {
    uint64_t number = 0;
    std::from_chars(text.begin(), text.end(), number);
    return number;
}

wire::CacheGeometry usual_geometry(CacheLevel level) {
    return level == CacheLevel::ll ? wire::CacheGeometry{8 << 20, 16, 64}
                                   : wire::CacheGeometry{32 << 10, 8, 64};
}

}  // namespace

wire::CacheGeometry parse_geometry(CacheLevel level, std::string_view text) {
    const std::string option = fmt::format("--{}", name_of(level));
    const size_t first = text.find(',');
    const size_t last = text.rfind(',');
    const std::string_view middle = first < last ? text.substr(first + 1, last - first - 1) : "";
    if (middle.empty() || middle.find_first_not_of("0123456789") != middle.npos) {
        base::fail("{} {}: expected SIZE,WAYS,LINE, such as 32768,8,64", option, text);
    }
    const uint64_t bytes = base::parse_bytes(option, text.substr(0, first));
    const uint64_t ways = leading_number(middle);
    const uint64_t line_bytes = base::parse_bytes(option, text.substr(last + 1));
    if (const auto flaw = find_flaw(level, bytes, ways, line_bytes)) {
        base::fail("{} {}: {}", option, text, *flaw);
    }
    return {static_cast<uint32_t>(bytes), static_cast<uint32_t>(ways),
            static_cast<uint32_t>(line_bytes)};
}

wire::CacheGeometry nearest_geometry(CacheLevel level, uint64_t bytes, uint64_t ways,
                                     uint64_t line_bytes) {
    if (ways == 0 || line_bytes == 0 || bytes / line_bytes < ways) return usual_geometry(level);
    const uint64_t lines = bytes / line_bytes;
    const uint64_t sets = std::bit_floor(lines / ways);
    ways = (lines + sets / 2) / sets;
    bytes = sets * ways * line_bytes;
    if (find_flaw(level, bytes, ways, line_bytes)) return usual_geometry(level);
    return {static_cast<uint32_t>(bytes), static_cast<uint32_t>(ways),
            static_cast<uint32_t>(line_bytes)};
}

// The kernel lists caches from the first level to the last. libc asks the CPU, and is the second
// choice because it can give the sum of caches that no one core has.
wire::CacheGeometry own_geometry(CacheLevel level) {
    std::optional<wire::CacheGeometry> found;
    for (int index = 0;; ++index) {
        const auto field = [&](std::string_view name) {
            const auto path =
                fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/{}", index, name);
            return base::read_file(path).value_or("");
        };
        const std::string type = field("type");
        if (type.empty()) break;
        if (!type.starts_with(level == CacheLevel::i1   ? "Instruction"
                              : level == CacheLevel::d1 ? "Data"
                                                        : "Unified")) {
            continue;
        }
        found = nearest_geometry(level, 1024 * leading_number(field("size")),
                                 leading_number(field("ways_of_associativity")),
                                 leading_number(field("coherency_line_size")));
        if (level != CacheLevel::ll) break;
    }
    if (found) return *found;
    const int size = level == CacheLevel::i1              ? _SC_LEVEL1_ICACHE_SIZE
                     : level == CacheLevel::d1            ? _SC_LEVEL1_DCACHE_SIZE
                     : sysconf(_SC_LEVEL3_CACHE_SIZE) > 0 ? _SC_LEVEL3_CACHE_SIZE
                                                          : _SC_LEVEL2_CACHE_SIZE;
    // Each size's name is followed by those of its ways and its line.
    const auto ask = [](int name) { return static_cast<uint64_t>(std::max(sysconf(name), 0L)); };
    return nearest_geometry(level, ask(size), ask(size + 1), ask(size + 2));
}

std::string describe_caches(const wire::CountSettings& settings) {
    const auto describe = [](CacheLevel level, const wire::CacheGeometry& cache) {
        return fmt::format(
            "{}: {} B, {} B, {}", name_of(level), cache.bytes, cache.line_bytes,
            cache.ways == 1 ? "direct-mapped" : fmt::format("{}-way associative", cache.ways));
    };
    return fmt::format("{}; {}; {}", describe(CacheLevel::i1, settings.i1),
                       describe(CacheLevel::d1, settings.d1),
                       describe(CacheLevel::ll, settings.ll));
}

}  // namespace sonde::capture
