#include "render/check/new_suppression.h"

#include <fmt/core.h>

#include "analysis/scans.h"
#include "render/text.h"

namespace sonde::render {
namespace {

// Older Valgrinds read no more than this.
constexpr size_t most_suppression_frames = 24;

std::vector<NewSuppression::Frame> suppression_frames(const profile::NamedStack& stack) {
    std::vector<NewSuppression::Frame> frames;
    for (const profile::NamedFrame& frame : stack) {
        if (frames.size() == most_suppression_frames) break;
        if (!frame.symbol.empty()) {
            frames.push_back({true, frame.symbol});
        } else if (!frame.is_inlined) {
            frames.push_back({false, frame.object.empty() ? "*" : frame.object});
        }
    }
    if (frames.empty()) frames.push_back({false, "*"});
    return frames;
}

}  // namespace

std::string NewSuppression::text() const {
    std::string out = fmt::format("{{\n   <insert_a_suppression_name_here>\n   {}\n", kind);
    if (!extra.empty()) out += fmt::format("   {}\n", printable(extra));
    for (const Frame& frame : frames) {
        out += fmt::format("   {}:{}\n", frame.is_function ? "fun" : "obj", printable(frame.name));
    }
    return out + "}\n";
}

NewSuppression suppression_for(const profile::Finding& finding) {
    return {"Memcheck:" + finding.suppression_kind, finding.suppression_extra,
            suppression_frames(finding.stack)};
}

NewSuppression suppression_for(const profile::LossRecord& record) {
    return {"Memcheck:Leak",
            fmt::format("match-leak-kinds: {}",
                        analysis::leak_metrics[static_cast<size_t>(record.kind)]),
            suppression_frames(record.stack)};
}

}  // namespace sonde::render
