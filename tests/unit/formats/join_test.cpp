// Rotating a run and joining its parts must give what one unrotated file gives.
#include "formats/join.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <random>

#include "profile/renumber.h"
#include "store/reader.h"
#include "store/rotation.h"
#include "unit/store/recordings.h"

namespace sonde::formats {
namespace {

using namespace profile;
using store::Batch;

// Makes the batches of a run whose processes start, allocate, free and end.
class RandomRun {
public:
    explicit RandomRun(uint32_t seed) : random_(seed) {}

    uint32_t below(size_t limit) { return static_cast<uint32_t>(random_() % limit); }

    Batch next() {
        Batch batch;
        if (now_ == 0) {
            batch.modules.push_back({.path = "/app"});
            batch.metrics.push_back({"cpu", "ns"});
        }
        now_ += 10;
        batch.frames.push_back({.offset = frames_++});
        // Each stack has a frame of its own, so none is another's twin.
        batch.stacks.push_back({StackId{below(frames_)}, FrameId{frames_ - 1}});
        if (processes_.empty() || below(4) == 0) start_process(batch);
        for (const ProcessId id : processes_.ids()) {
            Process& process = processes_[id];
            if (process.ending != Ending::none) continue;
            work(batch, id);
            if (id == ProcessId{0} || below(8) != 0) continue;
            process.ending = Ending::exit;
            process.end = now_;
            batch.processes.emplace_back(id, process);
            if (below(2) == 0) spend(batch, id);
        }
        batch.run = profile::Run{.id = 7, .duration = now_, .profiler_cpu = now_ / 2};
        return batch;
    }

private:
    // Each process has one thread, with the same id.
    void start_process(Batch& batch) {
        const auto number = static_cast<uint32_t>(processes_.size());
        processes_.push_back({.pid = 100 + number, .start = now_ - 9});
        if (number != 0) processes_.back().parent = ProcessId{0};
        batch.processes.emplace_back(ProcessId{number}, processes_.back());
        batch.threads.emplace_back(ThreadId{number}, Thread{ProcessId{number}, 100 + number});
    }

    void spend(Batch& batch, ProcessId process) {
        batch.spent_processes.push_back(process);
        for (const SiteId id : sites_.ids()) {
            if (sites_[id].first == process) batch.spent_sites.push_back(id);
        }
    }

    void work(Batch& batch, ProcessId process) {
        const auto thread = static_cast<ThreadId>(base::index(process));
        batch.samples.push_back({.time = now_ - below(9),
                                 .thread = thread,
                                 .stack = StackId{below(frames_ + 1)},
                                 .value = 1 + below(1000)});
        if (below(2) == 0) {
            batch.heap_sites.push_back({thread, StackId{frames_}, size_class(16), Pool::heap});
            sites_.push_back({process, 0});
        }
        HeapStep step{.time = now_, .process = process};
        for (const SiteId id : sites_.ids()) {
            auto& [owner, blocks] = sites_[id];
            if (owner != process || below(2) == 0) continue;
            const uint32_t allocations = below(4);
            const uint32_t frees = below(blocks + allocations + 1);
            blocks += allocations - frees;
            batch.heap_rows.push_back(
                {id, allocations, frees, 0, 16UL * allocations, 16UL * frees});
            ++step.row_count;
        }
        batch.heap_steps.push_back(step);
    }

    std::mt19937 random_;
    Time now_ = 0;
    uint32_t frames_ = 0;
    base::Table<ProcessId, Process> processes_;
    base::Table<SiteId, std::pair<ProcessId, uint32_t>> sites_;
};

Profile finish(store::MemoryRecording& recording) {
    recording->finish();
    Profile profile = store::read_recording(recording.bytes(), "test.sonde");
    EXPECT_TRUE(profile.complete) << profile.warnings.back().text;
    return profile;
}

// A process id and a stack's offsets, which mean the same in every file.
using Place = std::vector<uint64_t>;

Place place_of(const Profile& profile, ThreadId thread, StackId stack) {
    Place place{profile.processes[profile.threads[thread].process].pid};
    for (; stack != StackId::empty; stack = profile.stacks[stack].caller)
        place.push_back(profile.frames[profile.stacks[stack].frame].offset);
    return place;
}

auto samples_of(const Profile& profile) {
    std::vector<std::tuple<Time, Place, int64_t>> samples;
    for (const Sample& row : profile.samples)
        samples.emplace_back(row.time, place_of(profile, row.thread, row.stack), row.value);
    return samples;
}

auto heap_rows_of(const Profile& profile) {
    std::vector<std::tuple<Time, Place, uint64_t, uint64_t>> rows;
    for (const HeapStep& step : profile.heap_steps) {
        for (const HeapRow& row :
             std::span(profile.heap_rows).subspan(rows.size(), step.row_count)) {
            const HeapSite& site = profile.heap_sites[row.site];
            rows.emplace_back(step.time, place_of(profile, site.thread, site.stack), row.allocated,
                              row.freed);
        }
    }
    return rows;
}

// The bytes that running processes hold at the end.
std::map<Place, uint64_t> live_heap_of(const Profile& profile) {
    std::map<Place, uint64_t> live;
    for (const HeapRow& row : profile.heap_rows) {
        const HeapSite& site = profile.heap_sites[row.site];
        if (profile.processes[profile.threads[site.thread].process].ending == Ending::none)
            live[place_of(profile, site.thread, site.stack)] += row.allocated - row.freed;
    }
    std::erase_if(live, [](const auto& entry) { return entry.second == 0; });
    return live;
}

Profile join(const std::vector<Profile>& parts, bool sums_over_time = false) {
    JoinedRun run(sums_over_time);
    for (const Profile& part : parts) run.add(part);
    return std::move(run).take();
}

TEST(Join, RotatedPartsGiveTheUnrotatedRun) {
    for (uint32_t seed = 1; seed <= 30; ++seed) {
        SCOPED_TRACE(seed);
        RandomRun run(seed);
        store::Rotation rotation;
        store::MemoryRecording unrotated;
        std::vector<Profile> parts;
        while (parts.size() < 6) {
            store::MemoryRecording part;
            if (!parts.empty()) part->append(rotation.open_next_part());
            for (uint32_t count = 1 + run.below(6); count > 0; --count) {
                Batch batch = run.next();
                unrotated->append(batch);
                batch.run->part = 1;
                part->append(rotation.translate(std::move(batch)));
            }
            parts.push_back(finish(part));
        }
        const Profile whole = finish(unrotated);
        EXPECT_EQ(live_heap_of(parts.back()), live_heap_of(whole));
        EXPECT_EQ(live_heap_of(join({parts[1], parts[5]})), live_heap_of(whole));
        EXPECT_EQ(live_heap_of(join({parts[0], parts[2], parts[5]}, true)), live_heap_of(whole));

        const Profile joined = join(parts);
        EXPECT_EQ(samples_of(joined), samples_of(whole));
        EXPECT_EQ(heap_rows_of(joined), heap_rows_of(whole));
        EXPECT_TRUE(joined.processes == whole.processes);
        EXPECT_EQ(joined.run.duration, whole.run.duration);
        EXPECT_EQ(joined.run.profiler_cpu, whole.run.profiler_cpu);
    }
}

// Each part names the frames that it adds. `cuts` are where the second one's batches end.
struct NamedParts {
    explicit NamedParts(uint32_t seed) {
        RandomRun run(seed);
        store::Rotation rotation;
        for (uint32_t frame = 0; files.size() < 3;) {
            store::MemoryRecording part;
            const auto append = [&](const auto& rows) {
                part->append(rows);
                if (files.size() == 1) cuts.push_back(part.bytes().size());
            };
            if (!files.empty()) {
                append(rotation.open_next_part());
                append(rotation.names());
            }
            for (int count = 0; count < 5; ++count, ++frame) {
                append(rotation.translate(run.next()));
                const store::Names names{.functions = {{.symbol = std::to_string(frame)}},
                                         .frames = {{FrameId{frame}, 1}},
                                         .lines = {{FunctionId{frame}}}};
                rotation.remember(names);
                append(names);
            }
            part->finish();
            files.emplace_back(part.bytes());
        }
    }

    Profile read(size_t part, size_t size = SIZE_MAX) const {
        return store::read_recording(std::string_view(files[part]).substr(0, size), "test.sonde");
    }

    std::vector<std::string> files;
    std::vector<size_t> cuts;
};

TEST(Join, ACutPartLeavesTheLaterHeapRight) {
    for (uint32_t seed = 1; seed <= 10; ++seed) {
        const NamedParts parts(seed);
        for (const size_t cut : parts.cuts) {
            const Profile joined = join({parts.read(0), parts.read(1, cut), parts.read(2)});
            EXPECT_EQ(live_heap_of(joined), live_heap_of(parts.read(2))) << seed << ' ' << cut;
            EXPECT_FALSE(joined.complete);
        }
    }
}

TEST(Join, ALastPartThatWasCutBeforeItsNamesTakesNoneAway) {
    const NamedParts parts(1);
    const Profile joined = join({parts.read(0), parts.read(1, parts.cuts.front())});
    ASSERT_EQ(joined.frames.size(), 5U);
    for (const FrameId id : joined.frames.ids()) {
        ASSERT_EQ(joined.lines_of(id).size(), 1U);
        EXPECT_EQ(joined.functions[joined.lines_of(id)[0].function].symbol,
                  std::to_string(base::index(id)));
    }
}

}  // namespace
}  // namespace sonde::formats
