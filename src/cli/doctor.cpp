#include "cli/doctor.h"

#include <unistd.h>

#include <algorithm>

#include "capture/doctor/diagnosis.h"
#include "cli/console.h"
#include "render/json_parts.h"
#include "render/text.h"

namespace sonde::cli {
namespace {

using capture::Finding;

const char* verdict_word(Finding::Verdict verdict) {
    switch (verdict) {
        case Finding::Verdict::ok:
            return "ok";
        case Finding::Verdict::limited:
            return "limited";
        case Finding::Verdict::missing:
            return "missing";
        case Finding::Verdict::unknown:
            break;
    }
    return "unknown";
}

// A command in backquotes stays on one line where it can, so that it can be copied.
void add_advice(render::Page& page, const char* label, std::string text) {
    constexpr char tie = '~';
    bool is_quoted = false;
    for (char& letter : text) {
        is_quoted ^= letter == '`';
        if (is_quoted && letter == ' ') letter = tie;
    }
    std::string margin = fmt::format("{:9}{:9}", "", label);
    for (std::string line : render::wrap(text, page.width() - margin.size())) {
        std::ranges::replace(line, tie, ' ');
        page.line({{margin, render::Style::faint}, {line}});
        margin.assign(margin.size(), ' ');
    }
}

std::string findings_text(std::span<const Finding> findings) {
    render::Page page(terminal_of(STDOUT_FILENO));
    for (const Finding& finding : findings) {
        const bool is_limit = !finding.remedy.empty();
        if (is_limit) page.gap();
        page.paragraph({fmt::format("{:9}{:19}", verdict_word(finding.verdict), finding.subject),
                        is_limit ? render::Style::warning : render::Style::heading},
                       finding.detail);
        add_advice(page, "Instead:", finding.instead);
        add_advice(page, "To lift:", finding.remedy);
        if (is_limit && &finding != &findings.back()) page.gap();
    }
    return page.text();
}

std::string finding_json(const Finding& finding) {
    using render::json_string;
    return fmt::format(
        R"({{"subject": {}, "verdict": "{}", "detail": {}, "instead": {}, "remedy": {}}})",
        json_string(finding.subject), verdict_word(finding.verdict), json_string(finding.detail),
        json_string(finding.instead), json_string(finding.remedy));
}

}  // namespace

int doctor(const DoctorOptions& options) {
    const std::vector<Finding> findings = capture::diagnose(capture::probe_machine());
    print(options.json
              ? "{\n  \"findings\": " + render::json_array(findings, finding_json) + "\n}\n"
              : findings_text(findings));
    return 0;
}

}  // namespace sonde::cli
