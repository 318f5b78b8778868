#include <cmath>
#include <random>

#include "capture/clock.h"
#include "capture/heap/heap_ledger.h"
#include "unit/capture/heap_totals.h"

namespace sonde::capture {
namespace {

constexpr uint64_t sample_mean = 4096;
constexpr std::array<uint64_t, 5> sampled_sizes = {0, 40, 3000, 6000, 1 << 20};

// Plays a program to a sampled ledger, choosing each block as the agent should.
class SampledProgram {
public:
    SampledProgram() : ledger_(std::in_place, journal_, profile::ProcessId{}, 0, 0, sampling()) {
        for (uint32_t site = 0; site < sampled_sizes.size(); ++site)
            ledger_->add_site(profile::SiteId{site});
    }

    // Makes enough allocations for 4,000 samples, and returns their number. With `reuses`, each is
    // freed at once and has the same address. Otherwise every other one is kept.
    double run(uint32_t site, bool reuses) {
        const uint64_t size = sampled_sizes.at(site);
        const double chance = 1 - std::exp(-std::max<double>(size, 1) / sample_mean);
        std::geometric_distribution<int64_t> skipped(std::min(chance, 1 - 1e-9));
        int64_t count = 0;
        for (int sample = 0; sample < 4000; ++sample) {
            count += 1 + skipped(random_);
            const uint64_t address = reuses ? 16 : next_address_ += 16 + size;
            filter_->count_at(address).fetch_add(1);
            ledger_->apply(std::array{HeapEvent{address, size, site}}, now_ += 100);
            if (!reuses && sample % 2 == 0) continue;
            const HeapEvent free{.address = address, .kind = HeapEvent::Kind::free};
            ledger_->apply(std::array{free}, now_ += reuses ? 100 : millisecond);
        }
        return static_cast<double>(count);
    }

    SiteTotals totals(uint32_t site) {
        ledger_->close_step();
        return sum_steps(journal_.batch()).sites[site];
    }

    void end() { ledger_.reset(); }
    int blocks_in_filter() {
        int count = 0;
        for (uint64_t line = 0; line < 1 << 16; ++line) count += filter_->count_at(line << 6);
        return count;
    }

private:
    HeapSampling sampling() { return {sample_mean, filter_.get()}; }

    std::mt19937_64 random_{1};
    std::unique_ptr<wire::SampleFilter> filter_ = std::make_unique<wire::SampleFilter>();
    Journal journal_;
    std::optional<HeapLedger> ledger_;
    uint64_t next_address_ = 4096;
    profile::Time now_ = 0;
};

TEST(SampledHeap, EstimatesWhatWasAllocatedAndKept) {
    SampledProgram program;
    for (uint32_t site = 0; site < sampled_sizes.size(); ++site) {
        SCOPED_TRACE(site);
        const double count = program.run(site, false);
        const double bytes = count * static_cast<double>(sampled_sizes.at(site));
        const SiteTotals totals = program.totals(site);
        EXPECT_NEAR(totals.allocations, count, 0.06 * count);
        EXPECT_NEAR(totals.frees, count / 2, 0.03 * count);
        EXPECT_NEAR(totals.allocated, bytes, 0.06 * bytes);
        EXPECT_NEAR(totals.live, bytes / 2, 0.03 * bytes);
        EXPECT_EQ(totals.temporaries, 0U);
    }
    EXPECT_EQ(program.blocks_in_filter(), 2000 * sampled_sizes.size());
    program.end();
    EXPECT_EQ(program.blocks_in_filter(), 0);
}

TEST(SampledHeap, EstimatesALoopThatReusesOneAddress) {
    SampledProgram program;
    for (uint32_t site = 0; site < sampled_sizes.size(); ++site) {
        SCOPED_TRACE(site);
        const double count = program.run(site, true);
        const SiteTotals totals = program.totals(site);
        EXPECT_NEAR(totals.allocations, count, 0.06 * count);
        EXPECT_EQ(totals.frees, totals.allocations);
        EXPECT_EQ(totals.live, 0U);
        EXPECT_EQ(totals.live_extra, 0U);
    }
}

}  // namespace
}  // namespace sonde::capture
