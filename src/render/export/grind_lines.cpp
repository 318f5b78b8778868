#include "render/export/grind_lines.h"

#include <fmt/core.h>

#include <iterator>

namespace sonde::render {
namespace {

constexpr auto no_grind_module = static_cast<profile::ModuleId>(UINT32_MAX);

}  // namespace

void write_cost_line(uint32_t line, std::span<const int64_t> costs, std::string& text,
                     const Sink& sink) {
    write_cost_line(std::to_string(line), costs, text, sink);
}

void write_cost_line(std::string_view position, std::span<const int64_t> costs, std::string& text,
                     const Sink& sink) {
    text += position;
    for (const int64_t cost : costs) fmt::format_to(std::back_inserter(text), " {}", cost);
    text += '\n';
    flush_if_full(text, sink);
}

std::string CallgrindNames::alias(Numbers& numbers, auto id, auto name) const {
    if (!numbers_names_) return name() + '\n';
    const auto [entry, is_new] = numbers.try_emplace(base::index(id), numbers.size() + 1);
    return is_new ? fmt::format("({}) {}\n", entry->second, name())
                  : fmt::format("({})\n", entry->second);
}

std::string CallgrindNames::object(profile::ModuleId id) {
    return alias(objects_, id, [&] {
        const bool is_known = id != no_grind_module && !profile_.modules[id].path.empty();
        return is_known ? printable(profile_.modules[id].path) : "???";
    });
}

std::string CallgrindNames::file(profile::FileId id) {
    return alias(files_, id, [&] { return tables_.file_name(id); });
}

std::string CallgrindNames::function(profile::FunctionId id) {
    return alias(functions_, id, [&] { return tables_.function_name(id); });
}

void CallgrindNames::move_to(const GrindPlace& place) {
    if (function_ != place.function) {
        function_ = place.function;
        const bool is_real = place.function != GrindPlace::no_stack;
        file_ = is_real ? profile_.functions[place.function].file : profile::FileId::unknown;
        text_ +=
            "\nob=" + object(is_real ? profile_.functions[place.function].module : no_grind_module);
        text_ += "fl=" + file(file_);
        text_ += "fn=" + function(place.function);
    }
    if (std::exchange(file_, place.file) != place.file) text_ += "fi=" + file(file_);
}

void CallgrindNames::name_callee(profile::FunctionId callee) {
    text_ += "cob=" + object(profile_.functions[callee].module);
    text_ += "cfi=" + file(profile_.functions[callee].file);
    text_ += "cfn=" + function(callee);
}

void CallgrindNames::name_jumps_file(profile::FileId target) {
    if (target != file_) text_ += "jfi=" + file(target);
}

// cg_annotate allows no other header than descriptions, the command and the events, in that order.
CachegrindLines::CachegrindLines(const GrindTables& tables, const Sink& sink,
                                 std::span<const std::string> command)
    : tables_(tables),
      sink_(sink),
      text_(tables.cache_lines() + "desc: Creator: sonde\n" +
            tables.definition_lines("desc: Event:") + tables.command_line(command) +
            tables.events_line()) {}

void CachegrindLines::write(const GrindPlace& place, std::span<const int64_t> costs) {
    if (!last_ || last_->function != place.function || last_->file != place.file) {
        text_ += "fl=" + tables_.file_name(place.file) + '\n';
        text_ += "fn=" + tables_.function_name(place.function) + '\n';
    }
    last_ = place;
    write_cost_line(place.line, costs, text_, sink_);
}

}  // namespace sonde::render
