#include "store/writer.h"

#include <fcntl.h>
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "base/error.h"
#include "recordings.h"
#include "store/reader.h"

namespace sonde::store {
namespace {

using namespace profile;

// The slow, obvious twin of writing a batch and reading it back.
void add_all(auto& table, const auto& rows) { table.insert(table.end(), rows.begin(), rows.end()); }

void update_all(auto& table, const auto& updates) {
    for (const auto& [id, row] : updates) {
        if (!table.has(id)) table.emplace_back();
        table[id] = row;
    }
}

void add(Profile& profile, const Batch& batch) {
    if (batch.run) profile.run = *batch.run;
    if (batch.warnings) profile.warnings = *batch.warnings;
    add_all(profile.modules, batch.modules);
    add_all(profile.frames, batch.frames);
    add_all(profile.stacks, batch.stacks);
    update_all(profile.processes, batch.processes);
    update_all(profile.threads, batch.threads);
    add_all(profile.usage, batch.usage);
    add_all(profile.marks, batch.marks);
    add_all(profile.metrics, batch.metrics);
    add_all(profile.samples, batch.samples);
    add_all(profile.arcs, batch.arcs);
    add_all(profile.errors, batch.errors);
    for (const auto& [number, count] : batch.error_counts) {
        std::ranges::find(profile.errors, number, &Error::number)->count = count;
    }
    add_all(profile.check_totals, batch.check_totals);
    add_all(profile.unclosed_descriptors, batch.unclosed_descriptors);
    add_all(profile.heap_sites, batch.heap_sites);
    add_all(profile.heap_steps, batch.heap_steps);
    add_all(profile.heap_rows, batch.heap_rows);
    add_all(profile.lifetime_rows, batch.lifetime_rows);
    add_all(profile.memory_splits, batch.memory_splits);
    add_all(profile.roots, batch.roots);
    add_all(profile.leak_scans, batch.leak_scans);
    add_all(profile.leak_rows, batch.leak_rows);
}

void add(Profile& profile, const Names& names) {
    update_all(profile.modules, names.modules);
    add_all(profile.files, names.files);
    add_all(profile.functions, names.functions);
    add_all(profile.code_blocks, names.code_blocks);
    add_all(profile.source_texts, names.source_texts);
    uint32_t next_line = profile.lines.size();
    for (const auto& [frame, line_count] : names.frames) {
        profile.frames[frame].first_line = next_line;
        profile.frames[frame].line_count = line_count;
        next_line += line_count;
    }
    add_all(profile.lines, names.lines);
}

std::string expect_round_trip(const auto&... batches) {
    MemoryRecording recording;
    Profile expected{.complete = true};
    ((recording->append(batches), add(expected, batches)), ...);
    recording->finish();
    std::string bytes = recording.bytes();
    const Profile found = read_recording(bytes, "test.sonde");
    EXPECT_TRUE(found.complete) << found.warnings.back().text;
    EXPECT_TRUE(found == expected);
    return bytes;
}

// To follow `full_batch`.
Batch random_batch(uint32_t rows) {
    std::mt19937_64 random(1);
    const auto below = [&](uint64_t limit) { return static_cast<uint32_t>(random() % limit); };
    const auto any_width = [&] { return random() >> below(64); };
    Batch batch{.heap_steps = {{12, ProcessId{1}, rows, 0}}};
    for (uint32_t i = 0; i < rows; ++i) {
        batch.stacks.push_back({StackId{below(4) != 0 ? i + 3 : below(i + 4)}, FrameId{below(3)}});
        batch.samples.push_back({static_cast<Time>(any_width()), ThreadId{below(2)},
                                 StackId{below(rows)}, MetricId{0}, below(3), -Time{below(999)}});
        batch.heap_rows.push_back({SiteId{below(2)}, below(300), 0, 0, any_width(), any_width()});
    }
    return batch;
}

TEST(Writer, RoundTripsEveryField) { expect_round_trip(full_batch(), full_names()); }

TEST(Writer, ReplacesEarlierRows) { expect_round_trip(full_batch(), full_names(), later_batch()); }

TEST(Writer, WritesNothingForAnEmptyBatch) {
    EXPECT_EQ(expect_round_trip(Batch(), Names()).size(), file_header_size + chunk_header_size);
}

TEST(Writer, LeavesOutDemangledNames) {
    Names names = full_names();
    names.functions[1].name = "f()";
    MemoryRecording recording;
    recording->append(full_batch());
    recording->append(names);
    EXPECT_EQ(read_recording(recording.bytes(), "").functions.at(1).name, "");
}

TEST(Writer, SplitsABigBatchAndAReaderTakesAllOfItOrNone) {
    std::vector<OpenChunk> chunks =
        take_apart(expect_round_trip(full_batch(), random_batch(100'000)));
    ASSERT_GT(chunks.size(), 4U);
    chunks.resize(chunks.size() - 2);
    EXPECT_EQ(read_recording(put_together(chunks), "").stacks.size(), 4U);
    chunks.push_back({ChunkKind::end});
    EXPECT_FALSE(read_recording(put_together(chunks), "").complete);
}

TEST(Writer, SplitsRowsThatTogetherOutgrowAChunk) {
    expect_round_trip(Names{.files = std::vector(3, std::string(max_message_size / 3, 'x'))});
}

TEST(Writer, RefusesOneRowThatOutgrowsAChunk) {
    MemoryRecording recording;
    EXPECT_THROW(recording->append(Names{.files = {std::string(max_message_size, 'x')}}),
                 base::Error);
}

TEST(Writer, StoresRegularRowsInLessThanABitEach) {
    constexpr uint32_t rows = 50'000;
    Batch batch;
    for (uint32_t i = 0; i < rows; ++i) {
        batch.stacks.push_back({StackId{i + 3}, FrameId{1}});
        batch.samples.push_back({.time = Time{i} * 1001001, .stack = StackId{i}, .value = 1001001});
    }
    EXPECT_LT(expect_round_trip(full_batch(), batch).size(), rows / 8);
}

TEST(Writer, NamesTheFileAndTheCauseOfAFailedWrite) {
    try {
        const Writer writer(base::Descriptor(::open("/dev/full", O_WRONLY)), "out.sonde");
        FAIL();
    } catch (const base::Error& error) {
        EXPECT_STREQ(error.what(), "cannot write out.sonde: No space left on device");
        EXPECT_EQ(error.status(), base::status_recording_failed);
    }
}

TEST(Writer, NeverFinishesAFileAfterAFailedWrite) {
    std::array<int, 2> ends{};
    ASSERT_EQ(::pipe2(ends.data(), O_NONBLOCK), 0);
    const base::Descriptor reader(ends[0]);
    Writer writer(base::Descriptor{ends[1]}, "pipe");
    EXPECT_THROW(writer.append(random_batch(100'000)), base::Error);
    base::read_all(reader.get());  // Now there is room again.
    EXPECT_THROW(writer.finish(), base::Error);
}

}  // namespace
}  // namespace sonde::store
