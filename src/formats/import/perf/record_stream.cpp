#include "formats/import/perf/record_stream.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/import/limits.h"

namespace sonde::formats::perf {

RecordStream::RecordStream(std::string name, uint64_t offset, Header& header, Visit visit)
    : name_(std::move(name)), header_(header), visit_(std::move(visit)), file_{.offset = offset} {}

void RecordStream::add(std::string_view bytes) { split(file_, bytes); }

// That of a header, until there is a whole one.
size_t RecordStream::size_of_record(std::string_view start) const {
    const auto head = symbols::read_at<perf_event_header>(symbols::as_region(start), 0);
    if (!head) return sizeof(perf_event_header);
    constexpr uint32_t highest_type = 255;  // Those in use are below 100.
    if (head->size < sizeof *head || head->type == 0 || head->type > highest_type) {
        fail_at(
            name_, file_.offset,
            fmt::format("there is no valid record (type {}, {} bytes)", head->type, head->size));
    }
    return head->size;
}

void RecordStream::split(Splitter& stream, std::string_view bytes) {
    while (!bytes.empty()) {
        size_t count = 0;
        if (stream.to_skip != 0) {
            count = std::min<uint64_t>(stream.to_skip, bytes.size());
            stream.to_skip -= count;
            stream.offset += count;
        } else if (stream.partial.empty() && (count = size_of_record(bytes)) <= bytes.size()) {
            take(stream, bytes.substr(0, count));
        } else {
            count = std::min(size_of_record(stream.partial) - stream.partial.size(), bytes.size());
            stream.partial.append(bytes.substr(0, count));
            if (stream.partial.size() == size_of_record(stream.partial)) {
                take(stream, stream.partial);
                stream.partial.clear();
            }
        }
        bytes.remove_prefix(count);
    }
}

void RecordStream::take(Splitter& stream, std::string_view bytes) {
    symbols::ByteReader reader(symbols::as_region(bytes));
    Record record{.head = reader.read<perf_event_header>(), .offset = file_.offset};
    record.body = reader.rest();
    const uint32_t type = record.head.type;
    if (type < attributes_record) {
        if (identify(header_, record)) {
            hold(record);
        } else {
            ++unknown_samples_;
        }
    } else if (type == finished_round_record) {
        finish_round();
    } else if (type == tracing_data_record) {
        stream.to_skip = reader.read<uint32_t>();
    } else if (type == auxtrace_record) {
        stream.to_skip = reader.read<uint64_t>();
    } else if (type == compressed_record || type == padded_compressed_record) {
        if (&stream != &file_) fail_at(name_, file_.offset, "a compressed record holds another");
        decompress(symbols::as_text(
            type == compressed_record ? record.body : reader.take(reader.read<uint64_t>())));
    } else {
        header_.add_record(record.head, record.body);
    }
    stream.offset += bytes.size();
}

// `perf record -z` writes one zstd stream, cut into records.
void RecordStream::decompress(std::string_view bytes) {
    constexpr size_t piece_size = size_t{256} << 10;
    // Copies of an idle stack shrink far more than text does.
    constexpr uint64_t highest_ratio = 20 * highest_expansion_ratio;
    decoded_.resize(piece_size);
    for (bool is_full = false; !bytes.empty() || is_full;) {
        if (!decoder_) decoder_ = make_decoder(bytes);
        std::span room(decoded_.data(), decoded_.size());
        const auto status = decoder_ ? decoder_->decode(bytes, room) : Decoder::Status::damaged;
        if (status == Decoder::Status::damaged) {
            fail_at(name_, file_.offset, "a compressed record is damaged");
        }
        if (status == Decoder::Status::ended) decoder_.reset();
        is_full = room.empty() && decoder_;
        decoded_size_ += piece_size - room.size();
        if (decoded_size_ > std::max(free_expansion, highest_ratio * file_.offset)) {
            fail_at(name_, file_.offset,
                    fmt::format("its records expand more than {} times", highest_ratio));
        }
        split(compressed_, std::string_view(decoded_).substr(0, piece_size - room.size()));
    }
}

void RecordStream::hold(const Record& record) {
    // Some tools write no rounds. Their records are in order, or nearly.
    constexpr size_t largest_round = size_t{256} << 20;
    if (record.time == 0) return visit_(record);
    latest_ = std::max(latest_, record.time);
    std::string& bytes = rounds_[round_];
    waiting_.push_back({record, bytes.size(), round_});
    bytes.append(symbols::as_text(record.body));
    if (bytes.size() + waiting_.size() * sizeof(Waiting) > largest_round) finish_round();
}

void RecordStream::finish_round() {
    const auto time_of = [](const Waiting& each) { return each.record.time; };
    if (!std::ranges::is_sorted(waiting_, {}, time_of)) {
        std::ranges::stable_sort(waiting_, {}, time_of);
    }
    auto next = waiting_.begin();
    for (; next != waiting_.end() && next->record.time <= settled_; ++next) {
        next->record.body.data = symbols::as_region(rounds_[next->round]).data + next->position;
        visit_(next->record);
    }
    waiting_.erase(waiting_.begin(), next);
    settled_ = latest_;
    round_ = 1 - round_;
    rounds_[round_].clear();
}

bool RecordStream::finish() {
    settled_ = latest_;
    finish_round();
    return file_.partial.empty() && file_.to_skip == 0 && compressed_.partial.empty();
}

}  // namespace sonde::formats::perf
