#include "capture/process/page_map.h"

#include <sys/ioctl.h>

#include <algorithm>
#include <array>

#include "base/descriptor.h"

namespace sonde::capture {

uint64_t scan_page_map(int page_map, uint64_t start, uint64_t end, uint64_t kinds,
                       const std::function<void(uint64_t, uint64_t)>& visit) {
    struct Run {
        uint64_t start, end, categories;
    };
    struct Question {
        uint64_t size, flags, start, end, walk_end, runs, run_count, most_pages;
        uint64_t inverted, all_of, any_of, returned;
    };
    std::array<Run, 256> runs{};
    while (start < end) {
        Question question{.size = sizeof(Question),
                          .start = start,
                          .end = end,
                          .runs = reinterpret_cast<uint64_t>(runs.data()),
                          .run_count = runs.size(),
                          .any_of = kinds};
        const int count = ioctl(page_map, _IOWR('f', 16, Question), &question);
        if (count < 0) break;
        for (const Run& run : std::span(runs).first(count)) visit(run.start, run.end);
        start = std::max(question.walk_end, count > 0 ? runs[count - 1].end : 0);
    }
    return start;
}

GuardRegions find_guard_regions(pid_t pid, std::span<const MapEntry> maps) {
    constexpr uint64_t page_is_guard = 1 << 8;
    const base::Descriptor page_map = base::open_for_reading(proc_path(pid, "pagemap"));
    GuardRegions guards;
    for (const MapEntry& entry : maps) {
        if (entry.inode != 0 || !entry.is_writable || entry.path == "[heap]") continue;
        const uint64_t reached =
            scan_page_map(page_map.get(), entry.start, entry.end, page_is_guard,
                          [&](uint64_t start, uint64_t end) { guards[end] = start; });
        if (reached == entry.start) break;
    }
    return guards;
}

}  // namespace sonde::capture
