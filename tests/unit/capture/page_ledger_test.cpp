#include "capture/heap/page_ledger.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "capture/clock.h"

namespace sonde::capture {
namespace {

constexpr uint64_t page_bytes = 4096;
constexpr uint32_t unexplained_site = 5;

// A ledger, and beside it the site of every page.
class TwinPages {
public:
    explicit TwinPages(uint32_t exact_changes) : ledger_(journal_, {}, 0, exact_changes) {
        for (uint32_t site = 0; site <= unexplained_site; ++site)
            ledger_.add_site(profile::SiteId{site});
    }

    void map(uint64_t first, uint64_t last, uint32_t site) {
        ledger_.map(first * page_bytes, last * page_bytes, site, now_ += millisecond);
        for (uint64_t page = first; page < last; ++page) sites_[page] = site;
        peak_ = std::max(peak_, sites_.size() * page_bytes);
    }

    void unmap(uint64_t first, uint64_t last) {
        ledger_.unmap(first * page_bytes, last * page_bytes, 0, now_ += millisecond);
        for (uint64_t page = first; page < last; ++page) sites_.erase(page);
    }

    void reconcile(std::span<const MapEntry> maps) {
        ledger_.reconcile(maps, now_, [](const MapEntry&) { return unexplained_site; });
        std::map<uint64_t, uint32_t> listed;
        for (const MapEntry& entry : maps) {
            for (uint64_t page = entry.start / page_bytes; page < entry.end / page_bytes; ++page)
                listed[page] = sites_.contains(page) ? sites_[page] : unexplained_site;
        }
        sites_ = listed;
        peak_ = std::max(peak_, sites_.size() * page_bytes);
    }

    // Frees count calls, which may outnumber the allocations, so only bytes are summed.
    void expect_agreement() {
        ledger_.steps().close_step();
        std::array<uint64_t, unexplained_site + 1> found{};
        std::array<uint64_t, unexplained_site + 1> wanted{};
        uint64_t live = 0;
        uint64_t peak = 0;
        auto row = journal_.batch().heap_rows.begin();
        for (const profile::HeapStep& step : journal_.batch().heap_steps) {
            for (const auto end = row + step.row_count; row != end; ++row) {
                found.at(base::index(row->site)) += row->allocated - row->freed;
                live += row->allocated - row->freed;
            }
            peak = std::max(peak, live);
        }
        for (const auto& [page, site] : sites_) wanted.at(site) += page_bytes;
        EXPECT_EQ(found, wanted);
        EXPECT_EQ(peak, peak_);
    }

    PageLedger& ledger() { return ledger_; }

private:
    Journal journal_;
    PageLedger ledger_;
    std::map<uint64_t, uint32_t> sites_;
    uint64_t peak_ = 0;
    profile::Time now_ = 0;
};

std::vector<MapEntry> random_maps(std::mt19937_64& random) {
    std::vector<MapEntry> maps;
    for (uint64_t end = page_bytes; end < 200 * page_bytes; end = maps.back().end) {
        const uint64_t start = end + random() % 3 * (random() % 20) * page_bytes;
        maps.push_back({.start = start, .end = start + (1 + random() % 30) * page_bytes});
    }
    return maps;
}

TEST(PageLedger, AgreesWithATableOfPages) {
    for (uint32_t seed = 0; seed < 40; ++seed) {
        SCOPED_TRACE(seed);
        std::mt19937_64 random(seed);
        TwinPages pages(seed % 2 * 50);
        for (int turn = 1; turn <= 300; ++turn) {
            const uint64_t first = 1 + random() % 200;
            const uint64_t last = first + 1 + random() % (turn % 10 == 0 ? 100 : 10);
            if (random() % 2 == 0) {
                pages.map(first, last, random() % unexplained_site);
            } else {
                pages.unmap(first, last);
            }
            if (turn % 70 == 0) {
                pages.unmap(1000, 1001);  // The latest, which may still be under way.
                pages.reconcile(random_maps(random));
            }
            if (turn % 50 == 0) pages.expect_agreement();
        }
    }
}

TEST(PageLedger, DoesNotTakeBackAnUnmapThatIsUnderWay) {
    TwinPages pages(0);
    pages.map(1, 5, 0);
    pages.unmap(1, 5);
    const std::array maps = {MapEntry{.start = page_bytes, .end = 5 * page_bytes}};
    pages.ledger().reconcile(maps, second, [](const MapEntry&) { return unexplained_site; });
    pages.expect_agreement();
}

// As the kernel writes an entry of /proc/PID/smaps.
std::string smaps_text(const MapEntry& entry, bool is_deleted) {
    return fmt::format(
        "{:08x}-{:08x} {}{}{}{} {:08x} fe:00 {:<12} {}{}\n"
        "Size: {:>12} kB\nRss: {:>12} kB\nPss: 1 kB\nAnonymous: {:>8} kB\nAnonHugePages: 2 kB\n"
        "Shared_Hugetlb: 0 kB\nPrivate_Hugetlb: {} kB\nSwap: {} kB\nSwapPss: 3 kB\n"
        "VmFlags: rd mr {}nh \n",
        entry.start, entry.end, entry.is_readable ? 'r' : '-', entry.is_writable ? 'w' : '-',
        entry.is_executable ? 'x' : '-', entry.is_shared ? 's' : 'p', entry.offset, entry.inode,
        entry.path, is_deleted ? " (deleted)" : "", entry.size() / 1024, entry.resident / 1024,
        entry.anonymous / 1024, entry.huge / 1024, entry.swapped / 1024,
        entry.is_unreserved ? "nr " : "");
}

TEST(ParseMaps, ReadsBackWhatTheKernelWouldWrite) {
    constexpr std::array paths = {"", "[heap]", "/usr/lib/libc.so.6", "/a b/Rss: 4 kB", "/memfd:x"};
    std::mt19937_64 random(1);
    const auto bytes = [&] { return (random() >> (12 + random() % 50)) * page_bytes; };
    const auto flag = [&] { return random() % 2 == 0; };
    std::string file;
    std::string wanted;
    for (int i = 0; i < 500; ++i) {
        const MapEntry entry{bytes(),  bytes(), bytes(),
                             random(), flag(),  flag(),
                             flag(),   flag(),  paths.at(i % paths.size()),
                             bytes(),  bytes(), bytes(),
                             bytes(),  flag()};
        file += smaps_text(entry, entry.path.starts_with('/') && flag());
        wanted += smaps_text(entry, false);
    }
    std::string found;
    for (const MapEntry& entry : parse_maps(file)) found += smaps_text(entry, false);
    EXPECT_TRUE(found == wanted);
}

TEST(ParseMaps, SkipsWhatItCannotRead) {
    const auto maps = parse_maps("Rss: 4 kB\n\nnonsense\n1000-2000 rw-p 0 00:00 0\nRss:\n3000-40");
    ASSERT_EQ(maps.size(), 1U);
    EXPECT_EQ(maps[0].size(), page_bytes);
    EXPECT_EQ(maps[0].resident, 0U);
}

}  // namespace
}  // namespace sonde::capture
