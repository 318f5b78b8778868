// From a perf.data file's bytes to the kernel's records, in order of time.
//
// perf empties each CPU's ring in turn, and then writes that a round is finished. No later record
// is older than those of the round before, so only two rounds are ever held.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "formats/import/decoder.h"
#include "formats/import/perf/sample.h"

namespace sonde::formats::perf {

class RecordStream {
public:
    using Visit = std::function<void(const Record&)>;

    // `offset` is where the records start in the file. Those that describe the run go to `header`.
    RecordStream(std::string name, uint64_t offset, Header& header, Visit visit);

    // Takes the file's next bytes. Throws base::Error if they are damaged.
    void add(std::string_view bytes);
    // Visits what is left. False if the last record is unfinished.
    bool finish();

    uint64_t offset() const { return file_.offset; }  // Of the first record that is not whole.
    uint64_t unknown_samples() const { return unknown_samples_; }

private:
    // Records can straddle the pieces that a stream comes in.
    struct Splitter {
        std::string partial;
        uint64_t offset = 0;
        uint64_t to_skip = 0;  // Data that follows a record without being part of it.
    };
    struct Waiting {
        Record record;
        size_t position = 0;  // Of its body, in its round's bytes.
        size_t round = 0;
    };

    void split(Splitter& stream, std::string_view bytes);
    size_t size_of_record(std::string_view start) const;
    void take(Splitter& stream, std::string_view bytes);
    void decompress(std::string_view bytes);
    void hold(const Record& record);
    void finish_round();

    std::string name_;
    Header& header_;
    Visit visit_;
    Splitter file_;
    Splitter compressed_;
    std::unique_ptr<Decoder> decoder_;
    std::string decoded_;
    uint64_t decoded_size_ = 0;

    std::vector<Waiting> waiting_;
    std::array<std::string, 2> rounds_;
    size_t round_ = 0;
    uint64_t latest_ = 0;
    uint64_t settled_ = 0;  // The latest time in the rounds before this.
    uint64_t unknown_samples_ = 0;
};

}  // namespace sonde::formats::perf
