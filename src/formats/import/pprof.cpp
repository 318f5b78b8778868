// pprof's protocol buffer. Its rows refer to each other by id and come in any order, so they are
// listed first and read afterwards.
#include <absl/container/flat_hash_set.h>

#include <array>
#include <protozero/pbf_message.hpp>
#include <vector>

#include "base/error.h"
#include "base/pprof_fields.h"
#include "formats/import/gaps.h"
#include "formats/import/limits.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"
#include "formats/import/tally.h"

namespace sonde::formats {
namespace pprof_file {
namespace {

namespace field = base::pprof;
using Wire = protozero::pbf_wire_type;

// The small fields of one message. Those that it lacks are 0.
class Numbers {
public:
    explicit Numbers(std::string_view message) {
        for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
            const uint32_t tag = reader.tag();
            if (reader.wire_type() == Wire::varint && tag < values_.size()) {
                values_[tag] = reader.get_uint64();
            } else {
                reader.skip();
            }
        }
    }

    template <class Field>
    uint64_t operator[](Field tag) const {
        return values_[static_cast<uint32_t>(tag)];
    }

private:
    std::array<uint64_t, 8> values_{};
};

std::string_view take_bytes(protozero::pbf_reader& reader) {
    const protozero::data_view view = reader.get_view();
    return {view.data(), view.size()};
}

template <class Field, class Visit>
void for_each_message(std::string_view message, Field tag, Visit visit) {
    protozero::pbf_reader reader(message.data(), message.size());
    while (reader.next(static_cast<uint32_t>(tag), Wire::length_delimited))
        visit(take_bytes(reader));
}

// A list can be packed, or be a field for each number.
template <class Field, class Visit>
void for_each_number(std::string_view message, Field tag, Visit visit) {
    protozero::pbf_reader reader(message.data(), message.size());
    while (reader.next(static_cast<uint32_t>(tag))) {
        if (reader.wire_type() == Wire::varint) {
            visit(reader.get_uint64());
        } else if (reader.wire_type() == Wire::length_delimited) {
            for (const uint64_t number : reader.get_packed_uint64()) visit(number);
        } else {
            throw protozero::unknown_pbf_wire_type_exception();
        }
    }
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::find(words, word) != words.end();
}

class Reader {
public:
    explicit Reader(Input& input)
        : name_(input.name()), bytes_(input.read_all()), input_was_cut_(input.was_cut()) {}

    profile::Profile read() && {
        try {
            list_rows();
            add_metrics();
            for (const std::string_view row : rows(field::Profile::mapping))
                add_mapping(visit(row));
            for (const std::string_view row : rows(field::Profile::function)) {
                functions_.emplace(Numbers(visit(row))[field::Function::id], row);
            }
            for (const std::string_view row : rows(field::Profile::location)) {
                locations_.emplace(Numbers(visit(row))[field::Location::id], Location{row});
                find_definitions(row);
            }
            for (const std::string_view row : rows(field::Profile::sample)) add_sample(visit(row));
        } catch (const protozero::exception&) {
            fail("this is not a valid protocol buffer");
        }
        return std::move(builder_).finish();
    }

private:
    struct Column {
        profile::MetricId metric{};
        long double factor = 1;
    };
    struct Mapping {
        profile::ModuleId module{};
        uint64_t bias = 0;  // An address less its offset in the file.
    };
    struct Location {
        std::string_view row;
        std::optional<profile::FrameId> frame;
    };

    [[noreturn]] void fail(std::string_view cause) const {
        base::fail("cannot read {}: offset {}: {}", name_, offset_, cause);
    }
    // In a cut file, what is missing came after the cut.
    void note_missing(std::string_view what, uint64_t id) {
        if (builder_.profile().complete) fail(fmt::format("there is no {} {}", what, id));
    }
    std::string_view visit(std::string_view row) {
        offset_ = row.data() - bytes_.data();
        return row;
    }
    const std::vector<std::string_view>& rows(field::Profile kind) const {
        return rows_[static_cast<uint32_t>(kind)];
    }
    std::string_view text(uint64_t index) {
        const auto& strings = rows(field::Profile::string);
        if (index < strings.size()) return strings[index];
        if (index == 0) return {};
        // Go writes the strings last, so a file that is cut between two of them looks whole.
        if (!strings.empty() && strings.back().end() == std::string_view(bytes_).end()) {
            builder_.mark_cut(name_, fmt::format("offset {}", bytes_.size()));
        }
        note_missing("string", index);
        return {};
    }

    void list_rows() {
        profile::Run& run = builder_.profile().run;
        protozero::pbf_reader reader(bytes_);
        try {
            while (offset_ = bytes_.size() - reader.length(), reader.next()) {
                const uint32_t tag = reader.tag();
                if (reader.wire_type() == Wire::length_delimited && tag < rows_.size()) {
                    rows_[tag].push_back(take_bytes(reader));
                } else if (reader.wire_type() == Wire::varint) {
                    const int64_t value = std::max<int64_t>(reader.get_int64(), 0);
                    const auto kind = static_cast<field::Profile>(tag);
                    if (kind == field::Profile::time_nanos) run.start_unix_ns = value;
                    if (kind == field::Profile::duration_nanos) run.duration = value;
                    if (kind == field::Profile::default_sample_type) default_type_ = value;
                } else {
                    reader.skip();
                }
            }
        } catch (const protozero::end_of_buffer_exception&) {
            return mark_cut();
        }
        if (rows(field::Profile::string).empty() || input_was_cut_) mark_cut();
        if (std::ranges::count(rows(field::Profile::string), field::incomplete_comment) > 0) {
            builder_.mark_unfinished_source(name_);
        }
    }

    void mark_cut() { builder_.mark_cut(name_, fmt::format("offset {}", offset_)); }

    void add_metrics() {
        const auto& types = rows(field::Profile::sample_type);
        if (types.empty()) fail("the profile does not say what its samples measure");
        std::vector<std::string> names;
        size_t first = types.size() - 1;
        for (size_t i = 0; i < types.size(); ++i) {
            names.emplace_back(text(Numbers(visit(types[i]))[field::ValueType::type]));
            if (!names[i].empty() && names[i] == text(default_type_)) first = i;
            if (names[i] == "samples") count_column_ = i;
        }
        columns_.resize(types.size());
        absl::flat_hash_set<std::string> taken;
        const auto add_metric = [&](size_t i) {
            const Unit unit = find_unit(text(Numbers(visit(types[i]))[field::ValueType::unit]));
            const bool is_sampled = count_column_ && is_among(names[i], {"cpu", "samples"});
            if (names[i].empty()) names[i] = "value";
            if (!taken.insert(names[i]).second) names[i] += fmt::format("-{}", i + 1);
            columns_[i] = {builder_.add_metric(
                               {.name = names[i], .unit = unit.name, .is_sampled = is_sampled}),
                           unit.factor};
        };
        add_metric(first);
        for (size_t i = 0; i < types.size(); ++i) {
            if (i != first) add_metric(i);
        }
    }

    void add_mapping(std::string_view row) {
        const Numbers numbers(row);
        const profile::ModuleId module = builder_.module(text(numbers[field::Mapping::path]));
        const std::string_view build_id = text(numbers[field::Mapping::build_id]);
        if (std::ranges::all_of(build_id, scan::is_hex_digit)) {
            builder_.profile().modules[module].build_id = build_id;
        }
        mappings_[numbers[field::Mapping::id]] = {
            module, numbers[field::Mapping::start] - numbers[field::Mapping::file_offset]};
    }

    const Mapping* mapping_of(const Numbers& location) const {
        const auto found = mappings_.find(location[field::Location::mapping_id]);
        return found != mappings_.end() ? &found->second : nullptr;
    }

    std::string_view function_of(const Numbers& line) const {
        const auto found = functions_.find(line[field::Line::function_id]);
        return found != functions_.end() ? found->second : "";
    }

    std::string_view name_of(const Numbers& function) {
        const std::string_view name = text(function[field::Function::name]);
        return name.empty() ? text(function[field::Function::system_name]) : name;
    }

    // A line has no file but its function's, so a function with lines in several files has a row
    // for each. It is defined where one has a first line, or else where the earliest says.
    void find_definitions(std::string_view location) {
        const Mapping* mapping = mapping_of(Numbers(location));
        const auto rank = [](std::string_view row) {
            return std::pair(Numbers(row)[field::Function::start_line] == 0, row.data());
        };
        for_each_message(location, field::Location::line, [&](std::string_view line) {
            const std::string_view row = function_of(Numbers(line));
            if (row.empty()) return;
            std::string_view& best =
                definitions_.try_emplace({name_of(Numbers(row)), mapping}, row).first->second;
            if (rank(row) < rank(best)) best = row;
        });
    }

    profile::SourceLine make_line(const Numbers& line, const Mapping* mapping,
                                  profile::ModuleId module) {
        const uint64_t id = line[field::Line::function_id];
        if (!functions_.contains(id) && id != 0) note_missing("function", id);
        const Numbers function(function_of(line));
        const std::string_view name = name_of(function);
        const auto line_number = [](uint64_t number) -> uint32_t {
            return number <= UINT32_MAX ? number : 0;
        };
        const auto file_of = [&](const Numbers& row) {
            return builder_.file(text(row[field::Function::file]));
        };
        const Numbers definition = function[field::Function::start_line] != 0
                                       ? function
                                       : Numbers(definitions_[{name, mapping}]);
        return {name.empty()
                    ? unnamed_function(builder_, module)
                    : builder_.function(name, module, file_of(definition),
                                        line_number(definition[field::Function::start_line])),
                file_of(function), line_number(line[field::Line::line])};
    }

    profile::FrameId make_frame(std::string_view row) {
        const Numbers numbers(row);
        const Mapping* mapping = mapping_of(numbers);
        const profile::ModuleId module = mapping != nullptr ? mapping->module : builder_.module("");
        const uint64_t address = numbers[field::Location::address];
        const uint64_t offset =
            mapping != nullptr && address != 0 ? address - mapping->bias : address;
        std::vector<profile::SourceLine> lines;
        for_each_message(row, field::Location::line, [&](std::string_view line) {
            lines.push_back(make_line(Numbers(line), mapping, module));
        });
        if (!lines.empty()) return builder_.frame(lines, offset);
        profile::Module& source = builder_.profile().modules[module];
        if (source.path.empty())
            return builder_.frame({unnamed_function(builder_, module)}, offset);
        // It is named later: from the binary if that is given, and otherwise by its offset.
        source.symbols = profile::SymbolLevel::pending;
        return builder_.profile().frames.add({module, offset});
    }

    profile::FrameId find_frame(uint64_t id) {
        const auto [entry, is_new] = locations_.try_emplace(id);
        if (is_new) note_missing("location", id);
        Location& location = entry->second;
        if (!location.frame) location.frame = make_frame(location.row);
        return *location.frame;
    }

    // There is no standard for these labels. Thread names without ids get numbers of their own.
    profile::ThreadId find_thread(std::string_view row) {
        uint32_t pid = 0;
        uint32_t tid = 0;
        std::string_view name;
        std::string_view process;
        for_each_message(row, field::Sample::label, [&](std::string_view message) {
            const Numbers label(message);
            const std::string_view key = text(label[field::Label::key]);
            const std::string_view value = text(label[field::Label::text]);
            const uint32_t id =
                scan::to_integer<uint32_t>(value).value_or(label[field::Label::number]);
            if (is_among(key, {"pid", "process_id"})) pid = id;
            if (is_among(key, {"tid", "thread_id", "thread id", "threadId"})) tid = id;
            if (is_among(key, {"process", "process_name"})) process = value;
            if (is_among(key,
                         {"thread", "thread_name", "thread name", "threadName", "thread_comm"})) {
                name = value;
                if (value.empty()) tid = id;
            }
        });
        if (tid == 0 && !name.empty()) tid = numbers_.get(name, [&] { return ++named_threads_; });
        const profile::ThreadId thread = builder_.thread(pid, tid, name);
        profile::Profile& profile = builder_.profile();
        if (!process.empty()) profile.processes[profile.threads[thread].process].name = process;
        return thread;
    }

    void add_sample(std::string_view row) {
        frames_.clear();
        for_each_number(row, field::Sample::location_id, [&](uint64_t id) {
            if (frames_.size() == deepest_stack) fail(too_deep());
            frames_.push_back(find_frame(id));
        });
        values_.clear();
        for_each_number(row, field::Sample::value,
                        [&](uint64_t value) { values_.push_back(static_cast<int64_t>(value)); });
        if (values_.size() != columns_.size()) {
            fail(fmt::format("a sample has {} values for {} types", values_.size(),
                             columns_.size()));
        }
        profile::Sample sample{.thread = find_thread(row)};
        for (size_t i = frames_.size(); i-- > 0;)
            sample.stack = builder_.stack(sample.stack, frames_[i]);
        if (count_column_)
            sample.count = std::clamp<int64_t>(values_[*count_column_], 0, UINT32_MAX);
        for (size_t i = 0; i < columns_.size(); ++i) {
            if (values_[i] == 0) continue;
            sample.metric = columns_[i].metric;
            if (!tally_.add(sample, values_[i] * columns_[i].factor)) fail(Tally::overflow);
            if (values_[i] < 0) warn_of_negative_values(builder_);
        }
    }

    std::string name_;
    std::string bytes_;
    bool input_was_cut_;
    size_t offset_ = 0;  // Of the row being read.
    Builder builder_{"pprof", profile::Clock::none};
    Tally tally_{builder_};
    std::array<std::vector<std::string_view>, 7> rows_;  // By field, up to the strings.
    uint64_t default_type_ = 0;
    std::vector<Column> columns_;
    std::optional<size_t> count_column_;
    absl::flat_hash_map<uint64_t, Mapping> mappings_;
    absl::flat_hash_map<uint64_t, std::string_view> functions_;
    absl::flat_hash_map<std::pair<std::string_view, const Mapping*>, std::string_view> definitions_;
    absl::flat_hash_map<uint64_t, Location> locations_;
    scan::TextMap<uint32_t> numbers_;
    uint32_t named_threads_ = 0;
    std::vector<profile::FrameId> frames_;
    std::vector<int64_t> values_;
};

// The format has no signature: see whether its first fields have the types that they should.
bool starts_profile(std::string_view head) {
    constexpr uint32_t last_field = 20;  // Five more than there are.
    size_t messages = 0;
    for (protozero::pbf_reader reader(head.data(), head.size());;) {
        std::string_view bytes;
        try {
            if (!reader.next()) break;
            const auto kind = static_cast<field::Profile>(reader.tag());
            const bool has_bytes = reader.wire_type() == Wire::length_delimited;
            if (reader.tag() > last_field || (kind <= field::Profile::string && !has_bytes)) {
                return false;
            }
            if (kind > field::Profile::string) {
                reader.skip();
                continue;
            }
            bytes = take_bytes(reader);
            if (kind == field::Profile::string) continue;
        } catch (const protozero::end_of_buffer_exception&) {
            break;
        }
        [[maybe_unused]] const Numbers checked(bytes);
        // Every row starts with one of its first four fields.
        if (!bytes.empty() && static_cast<uint8_t>(bytes.front()) >= '#') return false;
        if (++messages >= 4) return true;
    }
    // The strings may come first, and fill the head. The first of them is always empty.
    using namespace std::string_view_literals;
    return messages > 0 || head.starts_with("\x32\x00\x32"sv);
}

}  // namespace
}  // namespace pprof_file

bool is_pprof(std::string_view head) {
    // Text can pass for a few fields, but has none of these bytes.
    if (std::ranges::none_of(head, [](char c) { return c > 0 && c < '\t'; })) return false;
    try {
        return pprof_file::starts_profile(head);
    } catch (const protozero::exception&) {
        return false;
    }
}

profile::Profile read_pprof(Input& input) { return pprof_file::Reader(input).read(); }

}  // namespace sonde::formats
