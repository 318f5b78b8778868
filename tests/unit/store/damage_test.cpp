// Cuts and corrupts the real recordings of tests/fixtures, one of each mode, at seeded places.
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <random>

#include "base/error.h"
#include "recordings.h"
#include "store/reader.h"

namespace sonde::store {
namespace {

using testing::AnyOf;

// A sound file, and what it holds up to the end of each batch.
class Specimen {
public:
    explicit Specimen(const std::filesystem::path& path)
        : name(path.filename()), bytes(base::read_file(path).value()) {
        add_batch_end(file_header_size);
        for (size_t offset = file_header_size; offset < bytes.size();) {
            const Chunk chunk = parse_chunk(std::string_view(bytes).substr(offset)).value();
            chunk_starts.push_back(offset);
            offset += chunk.size();
            if (chunk.kind == ChunkKind::last_rows) add_batch_end(offset);
        }
    }

    // A copy whose first `sound` bytes are right must give their batches, and say that it is short.
    void expect_only_good_batches(const std::string& copy, size_t sound) const {
        if (sound < file_header_size) {
            EXPECT_THAT([&] { read_recording(copy, name); },
                        testing::ThrowsMessage<base::Error>(testing::StartsWith(name)));
            return;
        }
        profile::Profile profile = read_recording(copy, name);
        ASSERT_FALSE(profile.complete);
        const profile::Warning warning = profile.warnings.back();
        EXPECT_THAT(warning.id, AnyOf("incomplete-recording", "damaged-recording"));
        const size_t chunk = *std::prev(std::ranges::upper_bound(chunk_starts, sound));
        EXPECT_THAT(warning.text, testing::ContainsRegex(fmt::format("byte {}[.:]", chunk)));
        profile.warnings.pop_back();
        profile.complete = true;
        EXPECT_TRUE(profile == std::prev(by_batch_end_.upper_bound(sound))->second);
    }

    // Any chunk is as likely as any other, whatever their sizes, and so is the header.
    size_t any_place(std::mt19937& random) const {
        const size_t part = random() % (chunk_starts.size() + 1);
        const size_t start = part == 0 ? 0 : chunk_starts[part - 1];
        const size_t end = part < chunk_starts.size() ? chunk_starts[part] : bytes.size();
        return start + random() % (random() % 4 == 0 ? chunk_header_size : end - start);
    }

    std::string name;
    std::string bytes;
    std::vector<size_t> chunk_starts;

private:
    void add_batch_end(size_t end) {
        const std::string finished =
            bytes.substr(0, end).append(ChunkPacker().pack(ChunkKind::end, ""));
        by_batch_end_[end] = read_recording(finished, name);
        EXPECT_TRUE(by_batch_end_[end].complete) << name;
    }

    std::map<size_t, profile::Profile> by_batch_end_;
};

std::vector<Specimen> specimens() {
    const auto folder = std::filesystem::path(__FILE__).parent_path() / "../../fixtures";
    std::vector<std::filesystem::path> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
        if (entry.path().extension() == ".sonde") paths.push_back(entry.path());
    }
    std::ranges::sort(paths);
    EXPECT_GE(paths.size(), 10U);
    return {paths.begin(), paths.end()};
}

// As disks, networks and editors do it.
std::string corrupted(std::string file, size_t place, std::mt19937& random) {
    const size_t size = std::min<size_t>(1 + random() % (1 << random() % 12), file.size() - place);
    std::string noise(size, '\0');
    std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
    switch (random() % 6) {
        case 0:
            file[place] = static_cast<char>(file[place] ^ 1 << random() % 8);
            return file;
        case 1:
            return file.replace(place, size, noise);
        case 2:
            return file.replace(place, size, size, '\0');
        case 3:
            return file.replace(place, file.npos, file.size() - place, '\0');
        case 4:
            return file.insert(place, noise);
        default:
            return file.erase(place, size);
    }
}

// Fewer for a large file, which is slow to read under the sanitizers.
int rounds_for(const Specimen& specimen) { return specimen.bytes.size() < 20'000 ? 150 : 20; }

TEST(RealRecordings, OpenToTheLastWholeBatchWhereverTheyAreCut) {
    std::mt19937 random(1);
    for (const Specimen& specimen : specimens()) {
        for (int round = 0; round < rounds_for(specimen); ++round) {
            const size_t place = specimen.any_place(random);
            SCOPED_TRACE(fmt::format("{} cut at {}", specimen.name, place));
            specimen.expect_only_good_batches(specimen.bytes.substr(0, place), place);
        }
    }
}

TEST(RealRecordings, OpenToTheLastGoodBatchHoweverTheyAreCorrupted) {
    std::mt19937 random(2);
    for (const Specimen& specimen : specimens()) {
        for (int round = 0; round < rounds_for(specimen); ++round) {
            const std::string copy = corrupted(specimen.bytes, specimen.any_place(random), random);
            const size_t sound = std::ranges::mismatch(copy, specimen.bytes).in1 - copy.begin();
            if (sound == specimen.bytes.size()) continue;
            SCOPED_TRACE(fmt::format("{} differs from {}, round {}", specimen.name, sound, round));
            specimen.expect_only_good_batches(copy, sound);
        }
    }
}

TEST(RealRecordings, AChunkThatComesTwiceIsNotCountedTwice) {
    for (const Specimen& specimen : specimens()) {
        const std::vector<size_t>& starts = specimen.chunk_starts;
        for (size_t i = 1; i < starts.size(); ++i) {
            SCOPED_TRACE(fmt::format("{} chunk {}", specimen.name, i));
            const std::string copy =
                specimen.bytes.substr(0, starts[i]) + specimen.bytes.substr(starts[i - 1]);
            specimen.expect_only_good_batches(copy, starts[i]);
        }
    }
}

}  // namespace
}  // namespace sonde::store
