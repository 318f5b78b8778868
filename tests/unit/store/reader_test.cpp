#include "store/reader.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>
#include <random>

#include "base/error.h"
#include "profile/validate.h"
#include "recordings.h"
#include "store/schema.h"

namespace sonde::store {
namespace {

using namespace profile;

Profile read(std::string_view bytes) { return read_recording(bytes, "test.sonde"); }

std::string refusal(std::string_view bytes) {
    try {
        read(bytes);
    } catch (const base::Error& error) {
        return error.what();
    }
    return "it was read";
}

// The profile without the reader's own warning.
Profile rows_of(Profile profile) {
    if (!profile.complete) profile.warnings.pop_back();
    profile.complete = false;
    return profile;
}

size_t start_of_chunk_at(std::string_view file, size_t offset) {
    for (size_t start = file_header_size;;) {
        const size_t end = start + parse_chunk(file.substr(start)).value().size();
        if (end > offset) return start;
        start = end;
    }
}

void repair_checksum(std::string& file, size_t start, size_t size) {
    const auto* chunk = reinterpret_cast<const Bytef*>(file.data() + start);
    const uint32_t sum = crc32(crc32(0, chunk, 12), chunk + 16, size - 16);
    std::memcpy(file.data() + start + 12, &sum, sizeof sum);
}

// The cause given for a bad batch after a good one, of which alone there must be any trace.
std::string cause_of_dropping(const auto& batch) {
    MemoryRecording recording;
    recording->append(full_batch());
    const std::string before = recording.bytes();
    recording->append(batch);
    recording->append(full_names());
    recording->finish();
    const Profile profile = read(recording.bytes());
    if (profile.complete) return "it was read";
    EXPECT_TRUE(rows_of(profile) == rows_of(read(before)));
    const std::string start = fmt::format("the recording is damaged at byte {}: ", before.size());
    EXPECT_EQ(profile.warnings.back().text.substr(0, start.size()), start);
    return profile.warnings.back().text.substr(start.size());
}

TEST(Reader, KnowsARecordingByItsFirstBytes) {
    EXPECT_TRUE(is_recording(full_recording()));
    EXPECT_FALSE(is_recording(""));
    EXPECT_FALSE(is_recording("main;work 12\n"));
}

TEST(Reader, SaysWhyAHeaderIsOfNoUse) {
    std::string header = file_header();
    EXPECT_EQ(refusal(""), "test.sonde is empty");
    EXPECT_EQ(refusal("text"), "test.sonde is not a Sonde recording");
    EXPECT_EQ(refusal(header.substr(0, 3)), "test.sonde is cut short inside its header");
    EXPECT_EQ(refusal(header.substr(0, 15)), "test.sonde is cut short inside its header");
    header[9] = 1;
    EXPECT_EQ(refusal(header), "test.sonde has a damaged header");
    EXPECT_EQ(
        refusal(file_header(3, 3)),
        "test.sonde has format version 3.3, and this Sonde reads up to 2.x: use a newer Sonde");
}

TEST(Reader, OpensEveryPrefixAsIncomplete) {
    const std::string file = full_recording();
    for (size_t size = file_header_size; size < file.size(); ++size) {
        const size_t whole = start_of_chunk_at(file, size);
        const Profile profile = read(file.substr(0, size));
        ASSERT_FALSE(profile.complete) << size;
        EXPECT_EQ(profile.warnings.back().id, "incomplete-recording");
        EXPECT_TRUE(profile.warnings.back().text.ends_with(fmt::format("byte {}.", whole)));
        EXPECT_TRUE(rows_of(profile) == rows_of(read(file.substr(0, whole)))) << size;
    }
    EXPECT_TRUE(rows_of(read(file.substr(0, file.size() - 1))) == rows_of(read(file)));
}

TEST(Reader, StopsBeforeAnyFlippedBit) {
    const std::string file = full_recording();
    for (size_t offset = file_header_size; offset < file.size(); ++offset) {
        std::string flipped = file;
        flipped[offset] = static_cast<char>(flipped[offset] ^ (1 << offset % 8));
        const Profile profile = read(flipped);
        ASSERT_FALSE(profile.complete) << offset;
        EXPECT_TRUE(rows_of(profile) == rows_of(read(file.substr(0, offset)))) << offset;
    }
}

TEST(Reader, ReportsBytesAfterTheEnd) {
    const Profile profile = read(full_recording() + full_recording());
    EXPECT_FALSE(profile.complete);
    EXPECT_TRUE(rows_of(profile) == rows_of(read(full_recording())));
}

TEST(Reader, GivesAValidProfileForDamagedMessagesWithGoodChecksums) {
    const std::vector<OpenChunk> sound = take_apart(full_recording());
    std::mt19937 random(1);
    int refused = 0;
    for (int round = 0; round < 4000; ++round) {
        std::vector<OpenChunk> chunks = sound;
        std::string& message = chunks[random() % (chunks.size() - 1)].message;
        for (int changes = 1 + round % 3; changes > 0; --changes) {
            message[random() % message.size()] = static_cast<char>(random() >> (24 + random() % 8));
        }
        const Profile profile = read(put_together(chunks));
        ASSERT_EQ(find_fault(profile), std::nullopt) << round;
        refused += profile.complete ? 0 : 1;
    }
    EXPECT_GT(refused, 500);
}

TEST(Reader, GivesAValidProfileForDamagedChunksWithRepairedChecksums) {
    const std::string sound = full_recording();
    std::mt19937 random(2);
    for (int round = 0; round < 4000; ++round) {
        const size_t offset = file_header_size + random() % (sound.size() - file_header_size);
        const size_t start = start_of_chunk_at(sound, offset);
        std::string file = sound;
        file[offset] = static_cast<char>(random());
        repair_checksum(file, start, parse_chunk(sound.substr(start)).value().size());
        ASSERT_EQ(find_fault(read(file)), std::nullopt) << round;
    }
}

TEST(Reader, DropsABadBatchWholeAndSaysWhy) {
    Batch batch = later_batch();
    batch.samples[0].stack = StackId{5};
    EXPECT_EQ(cause_of_dropping(batch), "sample 2 has an invalid stack.");
    EXPECT_EQ(cause_of_dropping(Batch{.stacks = {{StackId{4}}}}), "stack 4 has an invalid caller.");
    EXPECT_EQ(cause_of_dropping(Batch{.threads = {{ThreadId{3}, {}}}}), "an update skips an id.");
    EXPECT_EQ(cause_of_dropping(Batch{.threads = {{ThreadId{0}, {ProcessId{2}}}}}),
              "thread 0 has an invalid process.");
    EXPECT_EQ(cause_of_dropping(Batch{.heap_rows = {{}}}), "the heap's steps take 2 rows of 3.");
    EXPECT_EQ(cause_of_dropping(Names{.frames = {{FrameId{3}}}}), "a name belongs to no frame.");
    EXPECT_EQ(cause_of_dropping(Names{.frames = {{FrameId{0}, 1}}}),
              "named frames and their source lines differ in number.");
}

TEST(Reader, BoundsWhatASmallChunkCanAskFor) {
    std::string slice;
    protozero::pbf_writer(slice).add_uint64(row_count_field, 1000);
    std::string message;
    protozero::pbf_writer(message).add_message(static_cast<uint32_t>(TableNumber::errors), slice);
    std::string file = put_together({{ChunkKind::last_rows, message}});
    EXPECT_TRUE(read(file).warnings.at(0).text.ends_with("a table has too many rows."));

    file[file_header_size + 11] = 0x7f;  // The highest byte of the message's size.
    repair_checksum(file, file_header_size, file.size() - file_header_size);
    EXPECT_TRUE(read(file).warnings.at(0).text.ends_with("larger than the format allows."));
}

TEST(Reader, SkipsWhatANewerMinorVersionAdds) {
    const auto add_unknown_fields = [](std::string& message) {
        protozero::pbf_writer fields(message);
        fields.add_uint64(900, 1);
        fields.add_fixed32(901, 2);
        fields.add_fixed64(902, 3);
        fields.add_bytes(903, "\xff\xff unknown");
    };
    std::vector<OpenChunk> chunks;
    for (const OpenChunk& chunk : take_apart(full_recording())) {
        std::string message;
        add_unknown_fields(message);
        for (protozero::pbf_reader tables(chunk.message); tables.next();) {
            const uint32_t number = tables.tag();
            std::string slice = tables.get_string();
            add_unknown_fields(slice);
            protozero::pbf_writer(message).add_message(number, slice);
        }
        chunks.push_back({ChunkKind{77}, "\xff anything"});
        chunks.push_back({chunk.kind, message});
    }
    std::string file = put_together(chunks);
    file.replace(0, file_header_size, file_header(major_version, minor_version + 1));
    EXPECT_TRUE(read(file) == read(full_recording()));
}

}  // namespace
}  // namespace sonde::store
