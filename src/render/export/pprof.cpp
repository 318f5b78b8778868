#include "render/export/pprof.h"

#include <absl/container/flat_hash_map.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <new>
#include <protozero/pbf_builder.hpp>

#include "analysis/arithmetic.h"
#include "base/pprof_fields.h"
#include "render/export/sample_rows.h"

namespace sonde::render {
namespace pprof_export {
namespace {

namespace field = base::pprof;
template <class Fields>
using Message = protozero::pbf_builder<Fields>;

class Gzip {
public:
    explicit Gzip(const Sink& sink) : sink_(sink) {
        constexpr int with_gzip_wrapper = MAX_WBITS + 16;
        constexpr int level = 3;
        if (deflateInit2(&stream_, level, Z_DEFLATED, with_gzip_wrapper, MAX_MEM_LEVEL,
                         Z_DEFAULT_STRATEGY) != Z_OK) {
            throw std::bad_alloc();
        }
    }
    Gzip(const Gzip&) = delete;
    Gzip& operator=(const Gzip&) = delete;
    ~Gzip() { deflateEnd(&stream_); }

    void write(std::string_view bytes, bool is_last) {
        stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
        stream_.avail_in = bytes.size();
        do {
            stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
            stream_.avail_out = buffer_.size();
            deflate(&stream_, is_last ? Z_FINISH : Z_NO_FLUSH);
            sink_(std::string_view(buffer_).substr(0, buffer_.size() - stream_.avail_out));
        } while (stream_.avail_out == 0);
    }

    size_t bytes_taken() const { return stream_.total_in; }

private:
    const Sink& sink_;
    z_stream stream_{};
    std::string buffer_ = std::string(size_t{1} << 16, '\0');
};

// One row for each thread and stack, with a value for each metric.
struct Rows {
    std::vector<std::pair<profile::ThreadId, profile::StackId>> keys;
    std::vector<int64_t> values;
};

Rows sum_rows(const analysis::Selection& selection) {
    const size_t width = selection.measures().size();
    Rows rows;
    absl::flat_hash_map<std::pair<profile::ThreadId, profile::StackId>, size_t> starts;
    for (size_t column = 0; column < width; ++column) {
        analysis::Costs costs = selection.costs(selection.measures()[column].name);
        int64_t rest = costs.measure.total;
        for (const auto& charge : costs.charges) rest = analysis::difference(rest, charge.value);
        if (rest != 0) costs.charges.push_back({.value = rest});
        for (const analysis::Charge& charge : costs.charges) {
            const auto [entry, is_new] =
                starts.try_emplace({charge.thread, charge.stack}, rows.values.size());
            if (is_new) {
                rows.keys.push_back(entry->first);
                rows.values.resize(rows.values.size() + width);
            }
            analysis::add(rows.values[entry->second + column], charge.value);
        }
    }
    return rows;
}

// A message is its fields end to end, in any order. So each row is written when it is first needed,
// before the row that needs it, and any start of the file makes sense.
class Writer {
public:
    Writer(const profile::Profile& profile, const Sink& sink)
        : profile_(profile), gzip_(sink), locations_(profile.frames.size()) {
        string_id("");
    }

    void add_heading(const analysis::Selection& selection, const std::string& metric) {
        for (const analysis::Measure& measure : selection.measures()) {
            const std::string unit = measure.unit == "ns" ? "nanoseconds" : measure.unit;
            add_type(field::Profile::sample_type,
                     {measure.name, whole_unit(unit, measure.decimals)});
        }
        top_.add_uint64(field::Profile::default_sample_type, string_id(metric));
        const profile::Run& run = profile_.run;
        if (profile_.import.clock == profile::Clock::nanoseconds) {
            const analysis::Window& window = selection.window();
            const profile::Time from = std::max(run.begin, window.from);
            const profile::Time to = std::min(run.duration, window.to);
            int64_t start = run.start_unix_ns;
            analysis::add(start, from);
            if (run.start_unix_ns > 0) top_.add_int64(field::Profile::time_nanos, start);
            if (to > from && from >= 0) top_.add_int64(field::Profile::duration_nanos, to - from);
        }
        if (!run.command.empty()) add_comment(format_command(run.command));
        if (!profile_.complete) add_comment(std::string(field::incomplete_comment));
        if (profile_.import.callers == profile::Callers::estimated) {
            add_comment("The stacks are estimated: the source has only callers and callees.");
        }
    }

    void add_heading(const PprofTable& table) {
        for (const PprofTable::Type& type : table.types)
            add_type(field::Profile::sample_type, type);
        add_type(field::Profile::period_type, table.period_type);
        top_.add_int64(field::Profile::period, table.period);
        top_.add_int64(field::Profile::time_nanos, table.start_unix_ns);
        top_.add_int64(field::Profile::duration_nanos, table.duration);
    }

    // pprof takes the first mapping for the program's.
    void add_mappings() {
        for (const bool is_program : {true, false}) {
            for (const profile::ModuleId id : profile_.modules.ids()) {
                const profile::Module& module = profile_.modules[id];
                const bool looks_like_program =
                    module.path.starts_with('/') && module.path.find(".so") == std::string::npos;
                if (looks_like_program == is_program) add_mapping(id);
            }
        }
    }

    void add_sample(std::optional<profile::ThreadId> thread, profile::StackId stack,
                    std::span<const int64_t> values) {
        path_.clear();
        for (; stack != profile::StackId::empty; stack = profile_.stacks[stack].caller) {
            path_.push_back(location_id(profile_.stacks[stack].frame));
        }
        const std::vector<Label> labels = thread ? labels_of(*thread) : std::vector<Label>();
        {
            Message<field::Sample> row(top_, field::Profile::sample);
            row.add_packed_uint64(field::Sample::location_id, path_.begin(), path_.end());
            row.add_packed_int64(field::Sample::value, values.begin(), values.end());
            for (const Label& label : labels) {
                Message<field::Label> message(row, field::Sample::label);
                message.add_uint64(field::Label::key, label.key);
                message.add_uint64(field::Label::text, label.text);
            }
        }
        flush_if_full(bytes_, [&](std::string_view piece) { gzip_.write(piece, false); });
    }

    // So far, before compression.
    size_t size() const { return gzip_.bytes_taken() + bytes_.size(); }

    void finish() { gzip_.write(bytes_, true); }

private:
    struct Label {
        uint64_t key = 0;
        uint64_t text = 0;
    };

    // Real addresses differ between processes, so each module gets a range of its own.
    static constexpr uint64_t mapping_size = uint64_t{1} << 40;
    static uint64_t mapping_id(profile::ModuleId id) { return uint64_t{base::index(id)} + 1; }

    uint64_t string_id(const std::string& text) {
        const auto [entry, is_new] = strings_.try_emplace(text, strings_.size());
        if (is_new) top_.add_string(field::Profile::string, printable(text));
        return entry->second;
    }

    void add_type(field::Profile place, const PprofTable::Type& type) {
        const uint64_t name = string_id(type.name);
        const uint64_t unit = string_id(type.unit);
        Message<field::ValueType> row(top_, place);
        row.add_uint64(field::ValueType::type, name);
        row.add_uint64(field::ValueType::unit, unit);
    }

    void add_comment(const std::string& text) {
        top_.add_uint64(field::Profile::comment, string_id(text));
    }

    // Ids are text, since pprof shows numbers as sizes.
    std::vector<Label> labels_of(profile::ThreadId id) {
        std::vector<Label> labels;
        if (!profile_.threads.has(id)) return labels;
        const auto add = [&](const std::string& key, const std::string& text) {
            if (!text.empty() && text != "0") labels.push_back({string_id(key), string_id(text)});
        };
        const profile::Thread& thread = profile_.threads[id];
        add("process", profile_.processes[thread.process].name);
        add("pid", std::to_string(profile_.processes[thread.process].pid));
        add("thread", thread.name);
        add("tid", std::to_string(thread.tid));
        return labels;
    }

    void add_mapping(profile::ModuleId id) {
        const uint64_t path = string_id(profile_.modules[id].path);
        const uint64_t build_id = string_id(profile_.modules[id].build_id);
        Message<field::Mapping> row(top_, field::Profile::mapping);
        row.add_uint64(field::Mapping::id, mapping_id(id));
        row.add_uint64(field::Mapping::start, mapping_id(id) * mapping_size);
        row.add_uint64(field::Mapping::limit, (mapping_id(id) + 1) * mapping_size);
        row.add_uint64(field::Mapping::path, path);
        row.add_uint64(field::Mapping::build_id, build_id);
        // Or else pprof looks for the binary, to name the frames again.
        for (const auto has : {field::Mapping::has_functions, field::Mapping::has_files,
                               field::Mapping::has_lines, field::Mapping::has_inlined_frames}) {
            row.add_bool(has, true);
        }
    }

    // A line has no file but its function's, so a function has a row for each of its files.
    uint64_t function_id(const profile::SourceLine& line) {
        const profile::Function& function = profile_.functions[line.function];
        const profile::FileId file =
            line.file == profile::FileId::unknown ? function.file : line.file;
        if (file != function.file) function_id({line.function});  // Its own file comes first.
        const auto [entry, is_new] =
            functions_.try_emplace({line.function, file}, functions_.size() + 1);
        if (!is_new) return entry->second;
        const std::array names = {string_id(function.name), string_id(function.symbol),
                                  string_id(profile_.files[file])};
        Message<field::Function> row(top_, field::Profile::function);
        row.add_uint64(field::Function::id, entry->second);
        row.add_uint64(field::Function::name, names[0]);
        row.add_uint64(field::Function::system_name, names[1]);
        row.add_uint64(field::Function::file, names[2]);
        if (file == function.file) row.add_uint64(field::Function::start_line, function.line);
        return entry->second;
    }

    uint64_t location_id(profile::FrameId id) {
        if (locations_[id] != 0) return locations_[id];
        const profile::Frame& frame = profile_.frames[id];
        std::vector<uint64_t> functions;
        for (const auto& line : profile_.lines_of(id)) functions.push_back(function_id(line));
        Message<field::Location> row(top_, field::Profile::location);
        row.add_uint64(field::Location::id, locations_[id] = ++location_count_);
        row.add_uint64(field::Location::mapping_id, mapping_id(frame.module));
        if (frame.offset != 0 && frame.offset < mapping_size) {
            row.add_uint64(field::Location::address,
                           mapping_id(frame.module) * mapping_size + frame.offset);
        }
        for (size_t i = 0; i < functions.size(); ++i) {
            Message<field::Line> line(row, field::Location::line);
            line.add_uint64(field::Line::function_id, functions[i]);
            line.add_uint64(field::Line::line, profile_.lines_of(id)[i].line);
        }
        return locations_[id];
    }

    const profile::Profile& profile_;
    Gzip gzip_;
    std::string bytes_;
    Message<field::Profile> top_{bytes_};
    absl::flat_hash_map<std::string, uint64_t> strings_;
    absl::flat_hash_map<std::pair<profile::FunctionId, profile::FileId>, uint64_t> functions_;
    base::Table<profile::FrameId, uint32_t> locations_;
    uint32_t location_count_ = 0;
    std::vector<uint64_t> path_;
};

}  // namespace
}  // namespace pprof_export

void write_pprof(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink) {
    const pprof_export::Rows rows = pprof_export::sum_rows(selection);
    const size_t width = selection.measures().size();
    pprof_export::Writer writer(selection.profile(), sink);
    writer.add_heading(selection, selection.measure(options.metric).name);
    writer.add_mappings();
    for (size_t i = 0; i < rows.keys.size(); ++i) {
        writer.add_sample(rows.keys[i].first, rows.keys[i].second,
                          std::span(rows.values).subspan(i * width, width));
    }
    writer.finish();
}

void PprofTable::add(profile::StackId stack, size_t type, int64_t value) {
    const size_t start = base::index(stack) * types.size();
    if (start >= values.size()) values.resize(start + types.size());
    analysis::add(values[start + type], value);
}

std::vector<std::string> pprof_pieces(const profile::Profile& profile, const PprofTable& table,
                                      PprofLimits limits) {
    const size_t width = table.types.size();
    const auto values_of = [&](profile::StackId stack) {
        return std::span(table.values).subspan(base::index(stack) * width, width);
    };
    std::vector<profile::StackId> stacks;
    for (uint32_t i = 0; i * width < table.values.size(); ++i) {
        const profile::StackId stack{i};
        if (std::ranges::any_of(values_of(stack), std::identity())) stacks.push_back(stack);
    }
    std::vector<std::string> pieces;
    const Sink sink = [&](std::string_view bytes) { pieces.back() += bytes; };
    for (size_t next = 0; next < stacks.size();) {
        pieces.emplace_back();
        pprof_export::Writer writer(profile, sink);
        writer.add_heading(table);
        writer.add_mappings();
        const size_t end = std::min(stacks.size(), next + limits.stacks);
        do {
            writer.add_sample(std::nullopt, stacks[next], values_of(stacks[next]));
        } while (++next < end && writer.size() < limits.bytes);
        writer.finish();
    }
    return pieces;
}

}  // namespace sonde::render
