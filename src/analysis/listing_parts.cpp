#include "analysis/listing_parts.h"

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

PickedCode::PickedCode(const profile::Profile& profile, const ListingOptions& options)
    : PickedCode(profile, options.id ? "" : options.function) {
    if (!options.id) return;
    is_everything_ = false;
    named_[*options.id] = true;
}

std::span<const profile::SourceLine> PickedCode::within(
    std::span<const profile::SourceLine> lines) const {
    while (!is_everything_ && !lines.empty() && !named_[lines.back().function]) {
        lines = lines.first(lines.size() - 1);
    }
    return lines;
}

std::vector<profile::FrameId> PickedCode::frames(const profile::Profile& profile) const {
    std::vector<profile::FrameId> found;
    for (const profile::FrameId id : profile.frames.ids()) {
        if (!within(profile.all_lines_of(id)).empty()) found.push_back(id);
    }
    return found;
}

}  // namespace sonde::analysis
