#include "analysis/listing_parts.h"

#include <algorithm>

#include "analysis/arithmetic.h"
#include "analysis/patterns.h"
#include "base/error.h"
#include "base/function_name.h"

namespace sonde::analysis {
namespace {

[[noreturn]] void fail_unknown(const profile::Profile& profile, const std::string& name) {
    const std::string nearest = suggest_function(profile, name);
    base::fail("the recording has no function '{}'.{}", name,
               nearest.empty() ? " `sonde report --view flat` lists those that it has." : nearest);
}

}  // namespace

PickedCode::PickedCode(const profile::Profile& profile, const std::string& name)
    : is_everything_(name.empty()) {
    const base::FunctionName typed(name);
    bool is_found = is_everything_;
    for (const profile::Function& function : profile.functions) {
        const bool is_named =
            !is_everything_ && (function.symbol == name || function.name == name ||
                                (function.name.find(typed.plain()) != name.npos &&
                                 typed.means(base::FunctionName(function.name))));
        named_.add(is_named);
        is_found |= is_named;
    }
    if (!is_found) fail_unknown(profile, name);
}

std::span<const profile::SourceLine> PickedCode::within(
    std::span<const profile::SourceLine> lines) const {
    while (!is_everything_ && !lines.empty() && !named_[lines.back().function]) {
        lines = lines.first(lines.size() - 1);
    }
    return lines;
}

std::vector<Charge> sum_by_stack(const profile::Profile& profile, const Costs& costs) {
    base::Table<profile::StackId, int64_t> sums(profile.stacks.size());
    for (const Charge& charge : costs.charges) add(sums[charge.stack], charge.value);
    std::vector<Charge> charges;
    for (const profile::StackId id : sums.ids()) {
        if (sums[id] != 0) charges.push_back({.stack = id, .value = sums[id]});
    }
    return charges;
}

SourceIndex::SourceIndex(const profile::Profile& profile) : profile_(profile) {
    for (const profile::SourceText& row : profile.source_texts) {
        File& file = files_[{row.module, row.file}];
        if (file.lines.empty()) file.check = row.check;
        for (const profile::SourceText::Excerpt& excerpt : row.excerpts) {
            std::string_view rest = excerpt.text;
            for (uint32_t number = excerpt.first_line; !rest.empty(); ++number) {
                const std::string_view line = rest.substr(0, rest.find('\n'));
                file.lines.emplace(number, line.substr(0, line.size() - line.ends_with('\r')));
                rest.remove_prefix(std::min(line.size() + 1, rest.size()));
            }
        }
    }
}

const SourceIndex::File* SourceIndex::find(const profile::SourceLine& line) const {
    const auto found = files_.find({profile_.functions[line.function].module, line.file});
    return found != files_.end() ? &found->second : nullptr;
}

std::optional<std::string_view> SourceIndex::text(const profile::SourceLine& line) const {
    const File* file = find(line);
    if (file == nullptr) return std::nullopt;
    const auto found = file->lines.find(line.line);
    return found != file->lines.end() ? std::optional(found->second) : std::nullopt;
}

profile::SourceCheck SourceIndex::check(const profile::SourceLine& line) const {
    const File* file = find(line);
    return file != nullptr ? file->check : profile::SourceCheck::missing;
}

}  // namespace sonde::analysis
