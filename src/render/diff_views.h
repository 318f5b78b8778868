// A comparison in each of its formats.
#pragma once

#include <optional>
#include <string>

#include "analysis/diff/doubts.h"
#include "render/text.h"
#include "render/views.h"

namespace sonde::render {

struct DiffReport {
    const analysis::Comparison& comparison;
    analysis::BySide<std::string> sources;  // As they were typed.
    std::string filter;                     // As `describe_filter` gives it.
    std::vector<profile::Warning> warnings;
    std::optional<analysis::Gate> gate;
    ViewOptions options;
};

void write_diff_text(const DiffReport& report, const Sink& sink);
void write_diff_markdown(const DiffReport& report, const Sink& sink);
void write_diff_json(const DiffReport& report, const Sink& sink);
void write_diff_csv(const DiffReport& report, const Sink& sink);
// These two need stacks.
void write_diff_folded(const DiffReport& report, const Sink& sink);
void write_diff_flame(const DiffReport& report, const Sink& sink);

}  // namespace sonde::render
