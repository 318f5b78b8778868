#include "store/writer.h"

#include <cerrno>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/error.h"
#include "store/chunk.h"
#include "store/schema.h"
#include "store/slice.h"

namespace sonde::store {
namespace {

// A batch goes on in a new chunk once its message is this long.
constexpr size_t usual_message_size = size_t{512} << 10;
constexpr size_t max_slice_size = max_message_size - 2 * usual_message_size;

// zstd has one entropy table for each block, and columns differ in their statistics. So a block
// ends with each column that is long enough to pay for a table of its own.
std::vector<size_t> block_ends(std::string_view message) {
    constexpr size_t least_block = 400;
    std::vector<size_t> ends;
    size_t start = 0;
    for (protozero::pbf_reader tables(message.data(), message.size()); tables.next();) {
        for (protozero::pbf_reader slice = tables.get_message(); slice.next();) {
            slice.skip();
            const size_t end = slice.data().data() - message.data();
            if (end - start < least_block || end == message.size()) continue;
            ends.push_back(end);
            start = end;
        }
    }
    return ends;
}

}  // namespace

struct Writer::State {
    base::Descriptor file;
    std::string path;
    ChunkPacker packer;
    std::string message;  // Slices that are not yet written.
    std::string slice;
    std::map<TableNumber, uint64_t> positions;
    std::optional<profile::Run> run;  // As a reader has it.
    // Nothing can follow a torn chunk, so the first failure is repeated to every later call.
    std::optional<std::string> failure;

    [[noreturn]] void fail(const std::string& cause) {
        failure = cause;
        throw base::Error(fmt::format("cannot write {}: {}", path, cause),
                          base::status_recording_failed);
    }

    void write(std::string_view bytes) {
        if (failure) fail(*failure);
        if (!base::write_all(file.get(), bytes)) fail(base::describe_errno(errno));
    }

    void write_chunk(ChunkKind kind) {
        write(packer.pack(kind, message, block_ends(message)));
        message.clear();
    }

    void add_slice(TableNumber table) {
        if (message.size() >= usual_message_size) write_chunk(ChunkKind::rows);
        protozero::pbf_writer(message).add_message(static_cast<uint32_t>(table), slice);
    }

    // Adds at least one slice, even of no rows.
    template <class Row>
    void add_rows(TableNumber table, std::span<const Row> rows) {
        uint64_t& position = positions[table];
        size_t most = max_slice_rows;
        for (bool is_done = false; !is_done;) {
            const size_t count = std::min(most, rows.size());
            slice.clear();
            encode_slice(rows.first(count), position, slice);
            if (slice.size() > max_slice_size) {
                if (count == 1) fail("one row is larger than the format allows");
                most = count / 2;
                continue;
            }
            add_slice(table);
            position += count;
            rows = rows.subspan(count);
            is_done = rows.empty();
        }
    }

    template <class Row>
    void add_table(TableNumber table, const std::vector<Row>& rows) {
        if (!rows.empty()) add_rows(table, std::span(rows));
    }

    void add_run(const profile::Run& latest) {
        const Progress progress{latest.duration, latest.paused, latest.profiler_cpu};
        if (run) progress.apply_to(*run);
        if (run == latest) return add_rows(TableNumber::progress, std::span(&progress, 1));
        run = latest;
        add_rows(TableNumber::run, std::span(&latest, 1));
    }

    void end_batch() {
        if (!message.empty()) write_chunk(ChunkKind::last_rows);
    }
};

Writer::Writer(base::Descriptor file, std::string path, bool is_counted)
    : state_(std::make_unique<State>(State{.file = std::move(file), .path = std::move(path)})) {
    state_->write(file_header(is_counted ? counted_major_version : major_version));
}

Writer::~Writer() = default;

void Writer::append(const Batch& batch) {
    State& state = *state_;
    if (batch.run) state.add_run(*batch.run);
    if (batch.warnings) state.add_rows(TableNumber::warnings, std::span(*batch.warnings));
    state.add_table(TableNumber::processes, batch.processes);
    state.add_table(TableNumber::threads, batch.threads);
    state.add_table(TableNumber::error_counts, batch.error_counts);
    for_each_growing_table(
        batch, [&](TableNumber table, const auto& rows) { state.add_table(table, rows); });
    state.end_batch();
}

void Writer::append(const Names& names) {
    State& state = *state_;
    state.add_table(TableNumber::module_updates, names.modules);
    state.add_table(TableNumber::named_frames, names.frames);
    for_each_name_table(names,
                        [&](TableNumber table, const auto& rows) { state.add_table(table, rows); });
    state.end_batch();
}

void Writer::finish() { state_->write_chunk(ChunkKind::end); }

}  // namespace sonde::store
