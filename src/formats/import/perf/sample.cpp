#include "formats/import/perf/sample.h"

#include <bit>

namespace sonde::formats::perf {
namespace {

// These are newer than some systems' headers.
constexpr uint64_t format_lost = 1U << 4;
constexpr uint64_t branches_have_index = 1U << 17;
constexpr uint64_t branches_have_counters = 1U << 19;

constexpr uint64_t format_times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;

// Of the fields that `present` and `wanted` both have, which take a word each.
uint64_t size_of_fields(uint64_t present, uint64_t wanted) {
    return sizeof(uint64_t) * std::popcount(present & wanted);
}

symbols::Region take_rows(symbols::ByteReader& reader, uint64_t count, uint64_t row_size) {
    return reader.take(count <= UINT16_MAX ? count * row_size : UINT64_MAX);
}

// A sample starts with its id, time and so on, and any other record ends with them.
std::optional<uint64_t> find_event_id(uint64_t fields, const Record& record) {
    const bool is_sample = record.head.type == PERF_RECORD_SAMPLE;
    const uint64_t last = record.body.size - sizeof(uint64_t);
    if ((fields & PERF_SAMPLE_IDENTIFIER) != 0) {
        return symbols::read_at<uint64_t>(record.body, is_sample ? 0 : last);
    }
    if ((fields & PERF_SAMPLE_ID) == 0) return std::nullopt;
    constexpr uint64_t before =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    constexpr uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    return symbols::read_at<uint64_t>(record.body, is_sample
                                                       ? size_of_fields(fields, before)
                                                       : last - size_of_fields(fields, after));
}

symbols::Region take_counters(uint64_t format, symbols::ByteReader& reader) {
    const uint64_t size = sizeof(uint64_t) + size_of_fields(format, PERF_FORMAT_ID | format_lost);
    if ((format & PERF_FORMAT_GROUP) == 0) {
        return reader.take(size + size_of_fields(format, format_times));
    }
    const auto count = reader.read<uint64_t>();
    reader.take(size_of_fields(format, format_times));
    return take_rows(reader, count, size);
}

symbols::Region take_calls(uint64_t kind, symbols::ByteReader& reader) {
    const auto count = reader.read<uint64_t>();
    reader.take(size_of_fields(kind, branches_have_index));
    const symbols::Region rows = take_rows(reader, count, sizeof(perf_branch_entry));
    take_rows(reader, count, size_of_fields(kind, branches_have_counters));
    return (kind & PERF_SAMPLE_BRANCH_CALL_STACK) != 0 ? rows : symbols::Region();
}

}  // namespace

bool identify(const Header& header, Record& record) {
    const bool is_sample = record.head.type == PERF_RECORD_SAMPLE;
    if (header.events.empty()) return !is_sample;
    const perf_event_attr& first = header.events.front().attributes;
    if (!is_sample && first.sample_id_all == 0) return true;
    if (header.events.size() > 1) {
        const uint64_t id = find_event_id(first.sample_type, record).value_or(0);
        const auto found = header.event_by_id.find(id);
        if (found == header.event_by_id.end() && id != 0) return !is_sample;
        if (id != 0) record.event = found->second;
    }
    const uint64_t fields = header.events[record.event].attributes.sample_type;
    if ((fields & PERF_SAMPLE_TIME) == 0) return true;
    constexpr uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    constexpr uint64_t from_it = PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    const uint64_t position = is_sample ? size_of_fields(fields, before)
                                        : record.body.size - size_of_fields(fields, from_it);
    record.time = symbols::read_at<uint64_t>(record.body, position).value_or(0);
    if (record.time > INT64_MAX) record.time = 0;
    return true;
}

std::optional<Sample> parse_sample(const perf_event_attr& attributes, const Record& record) {
    const uint64_t fields = attributes.sample_type;
    const auto has = [&](uint64_t field) { return (fields & field) != 0; };
    symbols::ByteReader reader(record.body);
    Sample sample;
    sample.mode = record.head.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    reader.take(size_of_fields(fields, PERF_SAMPLE_IDENTIFIER));
    if (has(PERF_SAMPLE_IP)) sample.ip = reader.read<uint64_t>();
    if (has(PERF_SAMPLE_TID)) {
        sample.pid = reader.read<uint32_t>();
        sample.tid = reader.read<uint32_t>();
    }
    reader.take(size_of_fields(fields, PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_ID |
                                           PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU));
    if (has(PERF_SAMPLE_PERIOD)) sample.period = reader.read<uint64_t>();
    if (has(PERF_SAMPLE_READ)) sample.counters = take_counters(attributes.read_format, reader);
    if (has(PERF_SAMPLE_CALLCHAIN)) {
        const auto count = reader.read<uint64_t>();
        sample.chain = take_rows(reader, count, sizeof(uint64_t));
    }
    if (has(PERF_SAMPLE_RAW)) reader.take(reader.read<uint32_t>());
    if (has(PERF_SAMPLE_BRANCH_STACK)) {
        sample.calls = take_calls(attributes.branch_sample_type, reader);
    }
    if (const uint64_t abi = has(PERF_SAMPLE_REGS_USER) ? reader.read<uint64_t>() : 0; abi != 0) {
        const auto registers = reader.take(size_of_fields(attributes.sample_regs_user, UINT64_MAX));
        if (abi == PERF_SAMPLE_REGS_ABI_64) sample.registers = registers;
    }
    if (const uint64_t room = has(PERF_SAMPLE_STACK_USER) ? reader.read<uint64_t>() : 0;
        room != 0) {
        sample.stack = reader.take(room);
        sample.stack = symbols::slice(sample.stack, 0, reader.read<uint64_t>());
    }
    return reader.failed() ? std::nullopt : std::optional(sample);
}

Counter take_counter(const perf_event_attr& attributes, symbols::ByteReader& counters) {
    const uint64_t format = attributes.read_format;
    Counter counter{.total = counters.read<uint64_t>()};
    if ((format & PERF_FORMAT_GROUP) == 0) counters.take(size_of_fields(format, format_times));
    if ((format & PERF_FORMAT_ID) != 0) counter.id = counters.read<uint64_t>();
    counters.take(size_of_fields(format, format_lost));
    return counter;
}

}  // namespace sonde::formats::perf
