// What a perf.data file says of its events and its machine. A file has it in sections around the
// data, and a pipe in records among the others. Linux documents the layout in
// tools/perf/Documentation/perf.data-file-format.txt.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <linux/perf_event.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/bytes.h"

namespace sonde::formats::perf {

// The records that perf adds to the kernel's.
enum ToolRecord : uint32_t {
    attributes_record = 64,
    tracing_data_record = 66,
    build_id_record = 67,
    finished_round_record = 68,
    auxtrace_record = 71,
    event_update_record = 78,
    feature_record = 80,
    compressed_record = 81,
    padded_compressed_record = 83,
};

struct Event {
    perf_event_attr attributes{};
    std::string name;  // Empty if the file does not say.
};

struct Header {
    std::vector<Event> events;
    absl::flat_hash_map<uint64_t, uint32_t> event_by_id;
    absl::flat_hash_map<std::string, std::string> build_ids;  // By path.
    std::string host;
    std::string kernel_release;
    std::string architecture;
    std::string cpu_model;
    std::vector<std::string> command;  // perf's own.

    // Takes what a pipe's record says, if it is of a kind that describes the run.
    void add_record(const perf_event_header& head, symbols::Region body);
};

// Where a file that is not a pipe has its records.
struct DataSection {
    uint64_t start = 0;
    uint64_t end = 0;
    bool is_unfinished = false;  // perf never wrote its size, so it runs to the end of the file.
    bool is_cut = false;         // Some of the file is missing.
};

inline constexpr size_t pipe_header_size = 16;

// Throws base::Error, naming the file.
DataSection read_file_header(symbols::Region file, const std::string& name, Header& header);

[[noreturn]] void fail_at(const std::string& name, uint64_t offset, std::string_view cause);

// Text that is padded with zeros.
inline std::string_view padded_text(symbols::Region bytes) {
    const std::string_view text = symbols::as_text(bytes);
    return text.substr(0, text.find('\0'));
}

}  // namespace sonde::formats::perf
