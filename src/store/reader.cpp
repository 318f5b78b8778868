// Rows are decoded straight into the profile and validated batch by batch. If a batch is bad, that
// profile is thrown away and the batches before it are read again: a sound file pays for no copy
// and no undo log, and a damaged one keeps no trace of its bad batch.
#include "store/reader.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/error.h"
#include "profile/validate.h"
#include "store/chunk.h"
#include "store/count_folder.h"
#include "store/schema.h"
#include "store/slice.h"

namespace sonde::store {
namespace {

using profile::Profile;
using profile::Warning;

Warning unfinished(size_t offset, std::string_view how) {
    return {"incomplete-recording",
            fmt::format("the recording is unfinished: it {} at byte {}.", how, offset),
            "It is still being written, its recorder was stopped, or a copy was cut short."};
}

Warning damaged(size_t offset, std::string_view cause) {
    return {"damaged-recording",
            fmt::format("the recording is damaged at byte {}: {}.", offset, cause),
            "Only what comes before is shown. Copy the file again, or record again."};
}

struct PlacedChunk : Chunk {
    size_t offset = 0;
};

// The chunks of a file's whole batches.
struct Contents {
    std::vector<PlacedChunk> chunks;
    std::optional<Warning> shortfall;  // Why they are not a complete recording.

    void drop_partial_batch() {
        while (!chunks.empty() && chunks.back().kind != ChunkKind::last_rows) chunks.pop_back();
    }
};

std::optional<Warning> list_chunks(std::string_view file, std::vector<PlacedChunk>& chunks) {
    size_t offset = file_header_size;
    try {
        while (offset < file.size()) {
            const std::optional<Chunk> chunk = parse_chunk(file.substr(offset));
            if (!chunk) return unfinished(offset, "ends inside the chunk");
            if (chunk->kind == ChunkKind::rows || chunk->kind == ChunkKind::last_rows) {
                chunks.push_back({*chunk, offset});
            }
            if (chunk->kind == ChunkKind::end && !chunks.empty() &&
                chunks.back().kind == ChunkKind::rows) {
                throw Damage("the last batch has no end");
            }
            offset += chunk->size();
            if (chunk->kind != ChunkKind::end) continue;
            if (offset < file.size()) throw Damage("more bytes follow its end");
            return std::nullopt;
        }
    } catch (const Damage& damage) {
        return damaged(offset, damage.what());
    }
    return unfinished(offset, "stops");
}

// Page faults are the largest cost of reading a big table. This is only advice, and may fail.
void prefer_huge_pages(void* start, size_t size) {
    if (size < size_t{4} << 20) return;
    const size_t before = reinterpret_cast<uintptr_t>(start) % ::getpagesize();
    ::madvise(static_cast<char*>(start) - before, size + before, MADV_HUGEPAGE);
}

template <class Id, class Row>
void apply_updates(Updates<Id, Row>& updates, base::Table<Id, Row>& table, size_t& checked) {
    for (auto& [id, row] : updates) {
        if (base::index(id) > table.size()) throw Damage("an update skips an id");
        if (!table.has(id)) table.emplace_back();
        table[id] = std::move(row);
        checked = std::min<size_t>(checked, base::index(id));
    }
}

bool is_beside_stacks(TableNumber table) {
    using enum TableNumber;
    return table == instructions || table == code_runs || table == executions ||
           table == instruction_events || table == leftover_arcs || table == call_times ||
           table == code_spans || table == span_lines;
}

// Builds a profile. Throws Damage or protozero::exception, after which it is of no use.
class Loader {
public:
    Loader(std::span<const PlacedChunk> chunks, Tables tables) : tables_(tables) {
        for (const Chunk& chunk : chunks) bytes_left_ += chunk.message_size;
        constexpr size_t most_unfolded_bytes = size_t{32} << 20;
        constexpr size_t stretches = 12;
        if (bytes_left_ > most_unfolded_bytes) stretch_bytes_ = bytes_left_ / stretches;
        stretch_start_ = bytes_left_;
    }

    void add(const Chunk& chunk) {
        const std::string_view message = unpacker_.unpack(chunk);
        for (protozero::pbf_reader tables(message.data(), message.size()); tables.next();) {
            const auto table = static_cast<TableNumber>(tables.tag());
            if (tables.has_wire_type(protozero::pbf_wire_type::length_delimited)) {
                add_slice(table, tables.get_view());
            } else {
                tables.skip();
            }
        }
        bytes_left_ -= chunk.message_size;
        if (chunk.kind == ChunkKind::last_rows) end_batch();
    }

    Profile take() { return std::move(profile_); }

private:
    // The rows of the current batch that change earlier ones.
    struct Changes {
        std::vector<profile::Run> runs;
        std::vector<Progress> progress;
        std::optional<std::vector<Warning>> warnings;
        Updates<profile::ProcessId, profile::Process> processes;
        Updates<profile::ThreadId, profile::Thread> threads;
        Updates<profile::ModuleId, profile::Module> modules;
        std::vector<Names::NamedFrame> named_frames;
        std::vector<ErrorCount> error_counts;
    };

    void add_slice(TableNumber number, protozero::data_view slice) {
        if (tables_ == Tables::only_stacks && is_beside_stacks(number)) return;
        const auto add_if_ours = [&]<class Row>(TableNumber table, std::vector<Row>& rows) {
            if (table != number) return;
            make_room(rows);
            decode_slice(slice, rows, positions_[number]);
        };
        for_each_growing_table(profile_, add_if_ours);
        for_each_name_table(profile_, add_if_ours);
        add_if_ours(TableNumber::run, changes_.runs);
        add_if_ours(TableNumber::progress, changes_.progress);
        add_if_ours(TableNumber::processes, changes_.processes);
        add_if_ours(TableNumber::threads, changes_.threads);
        add_if_ours(TableNumber::module_updates, changes_.modules);
        add_if_ours(TableNumber::named_frames, changes_.named_frames);
        add_if_ours(TableNumber::error_counts, changes_.error_counts);
        if (number == TableNumber::warnings) {
            if (!changes_.warnings) changes_.warnings.emplace();
            decode_slice(slice, *changes_.warnings, positions_[number]);
        }
    }

    // Moving a big table costs as much as decoding it, so guess its final size from how much of the
    // file is left. Pages that stay unused cost nothing.
    template <class Row>
    void make_room(std::vector<Row>& rows) const {
        if (rows.size() < max_slice_rows || rows.size() + max_slice_rows <= rows.capacity()) return;
        constexpr size_t most_spare_bytes = size_t{256} << 20;
        const size_t guess = std::min(bytes_left_ / 2, most_spare_bytes / sizeof(Row));
        std::vector<Row> larger;
        larger.reserve(rows.size() + std::max(guess, rows.size()));
        prefer_huge_pages(larger.data(), larger.capacity() * sizeof(Row));
        larger.assign(std::make_move_iterator(rows.begin()), std::make_move_iterator(rows.end()));
        rows.swap(larger);
    }

    void end_batch() {
        Changes changes = std::exchange(changes_, {});
        if (!changes.runs.empty()) profile_.run = std::move(changes.runs.back());
        if (!changes.progress.empty()) changes.progress.back().apply_to(profile_.run);
        if (changes.warnings) profile_.warnings = std::move(*changes.warnings);
        apply_updates(changes.processes, profile_.processes, checked_.processes);
        apply_updates(changes.threads, profile_.threads, checked_.threads);
        apply_updates(changes.modules, profile_.modules, checked_.modules);
        name_frames(changes.named_frames);
        count_errors(changes.error_counts);
        if (const auto fault = profile::find_fault(profile_, checked_)) throw Damage(*fault);
        if (profile_.run.is_counted && stretch_bytes_ != 0) fold_counts();
    }

    void fold_counts() {
        const bool ends_stretch = stretch_start_ - bytes_left_ >= stretch_bytes_;
        if (!ends_stretch && !folder_.is_due(profile_)) return;
        folder_.fold(profile_);
        checked_.samples = profile_.samples.size();
        checked_.executions = profile_.executions.size();
        checked_.instruction_events = profile_.instruction_events.size();
        checked_.leftover_arcs = profile_.leftover_arcs.size();
        checked_.call_times = profile_.call_times.size();
        if (!ends_stretch) return;
        folder_.end_stretch(profile_);
        stretch_start_ = bytes_left_;
    }

    void name_frames(std::span<const Names::NamedFrame> named_frames) {
        size_t next_line = checked_.lines;
        for (const auto& [id, line_count] : named_frames) {
            if (!profile_.frames.has(id)) throw Damage("a name belongs to no frame");
            profile_.frames[id].first_line = static_cast<uint32_t>(next_line);
            profile_.frames[id].line_count = line_count;
            next_line += line_count;
        }
        if (next_line != profile_.lines.size()) {
            throw Damage("named frames and their source lines differ in number");
        }
    }

    void count_errors(std::span<const ErrorCount> counts) {
        for (size_t at = checked_.errors; at < profile_.errors.size(); ++at) {
            if (const uint32_t number = profile_.errors[at].number) error_rows_[number] = at;
        }
        for (const auto& [number, count] : counts) {
            const auto row = error_rows_.find(number);
            if (row == error_rows_.end()) throw Damage("a count belongs to no error");
            profile_.errors[row->second].count = count;
        }
    }

    Tables tables_;
    Profile profile_;
    profile::CheckedRows checked_;
    Changes changes_;
    std::unordered_map<TableNumber, uint64_t> positions_;
    std::unordered_map<uint32_t, size_t> error_rows_;  // By number.
    ChunkUnpacker unpacker_;
    size_t bytes_left_ = 0;  // Of messages, the current one included.
    // A large counted recording is summed in stretches of so many bytes. A small one has 0.
    size_t stretch_bytes_ = 0;
    size_t stretch_start_ = 0;  // As `bytes_left_` was.
    CountFolder folder_;
};

// Returns nothing if a batch is bad, and then cuts `contents` short before it.
std::optional<Profile> load(Contents& contents, Tables tables) {
    contents.drop_partial_batch();
    Loader loader(contents.chunks, tables);
    size_t index = 0;
    try {
        for (; index < contents.chunks.size(); ++index) loader.add(contents.chunks[index]);
        return loader.take();
    } catch (const Damage& damage) {
        contents.shortfall = damaged(contents.chunks[index].offset, damage.what());
    } catch (const protozero::exception&) {
        contents.shortfall = damaged(contents.chunks[index].offset, "a message is malformed");
    }
    contents.chunks.resize(index);
    return std::nullopt;
}

}  // namespace

bool is_recording(std::string_view bytes) { return bytes.starts_with(magic); }

Profile read_recording(std::string_view bytes, const std::string& path, Tables tables) {
    check_file_header(bytes, path);
    Contents contents;
    contents.shortfall = list_chunks(bytes, contents.chunks);
    std::optional<Profile> profile = load(contents, tables);
    while (!profile) profile = load(contents, tables);
    profile->complete = !contents.shortfall;
    if (contents.shortfall) profile->warnings.push_back(std::move(*contents.shortfall));
    return std::move(*profile);
}

std::optional<profile::Run> read_first_run(std::string_view bytes) {
    const std::string name = "the file";
    check_file_header(bytes, name);
    try {
        for (size_t end = file_header_size; const auto chunk = parse_chunk(bytes.substr(end));) {
            end += chunk->size();
            if (chunk->kind == ChunkKind::last_rows)
                return read_recording(bytes.substr(0, end), name).run;
        }
    } catch (const Damage& damage) {
        throw base::Error(damage.what());
    }
    return std::nullopt;
}

}  // namespace sonde::store
