#include <fmt/core.h>

#include <map>

#include "render/check/finding_page.h"
#include "render/check/live_text.h"

namespace sonde::render {
namespace {

class ValgrindText final : public FindingText {
public:
    ValgrindText(FindingOptions options, bool is_beside_xml, FindingOutput output)
        : options_(std::move(options)), is_beside_xml_(is_beside_xml), output_(std::move(output)) {}

    void start(const profile::CheckStart& start) override {
        threads_[start.pid] = 1;
        if (start.is_fork || options_.is_quiet || is_beside_xml_) return;
        FindingPage page = new_page();
        for (std::string& text : banner_lines(options_, start)) page.line(std::move(text));
        page.line();
        put(start.pid, page);
    }

    void error(const profile::Finding& finding) override {
        if (is_beside_xml_) return;
        FindingPage page = new_page();
        page.error(finding, threads_[finding.speaker.pid]);
        put(finding.speaker.pid, page);
    }

    void leak_check(const profile::Speaker& speaker, const profile::LeakCheck& check) override {
        if (is_beside_xml_) return;
        FindingPage page = new_page();
        add_leaks(page, check);
        put(speaker.pid, page);
    }

    void message(const profile::Speaker& speaker, const std::string& text,
                 const profile::NamedStack& stack) override {
        if (is_beside_xml_) return;
        FindingPage words = new_page();
        words.lines(text);
        FindingPage callers = new_page();
        callers.stack(stack);
        output_(speaker.pid, words.text(fmt::format("**{}** ", speaker.pid)));
        put(speaker.pid, callers);
    }

    void note(uint32_t pid, const std::string& text) override {
        FindingPage page = new_page();
        page.lines(text);
        put(pid, page);
    }

    void end(const profile::CheckEnd& end) override {
        FindingPage page = new_page();
        const bool is_brief = options_.is_quiet || is_beside_xml_;
        if (end.signal && !is_beside_xml_ && (!is_brief || end.signal->code > 0)) {
            page.line();
            page.fatal_signal(*end.signal, "");
        }
        if (!is_brief) page.line();
        if (end.descriptors && (!is_brief || !end.descriptors->shown.empty())) {
            page.descriptors(*end.descriptors);
            page.line();
        }
        if (!end.why_not_scanned.empty()) {
            page.line("There was no search for leaks: " + end.why_not_scanned + '.');
        }
        if (!is_beside_xml_) add_summaries(page, end);
        put(end.pid, page);
        threads_.erase(end.pid);
    }

    void finish() override {}

private:
    FindingPage new_page() const {
        return {options_, /*has_colour=*/false,
                [this](Page& page, const profile::NamedStack& stack) { add_stack(page, stack); }};
    }

    void put(uint32_t pid, const FindingPage& page) const {
        const std::string text = page.text(fmt::format("=={}== ", pid));
        if (!text.empty()) output_(pid, text);
    }

    void add_stack(Page& page, const profile::NamedStack& stack) const {
        for (const profile::NamedFrame& frame : stack) {
            const std::string& name = shown_name(frame, options_);
            std::string place;
            if (!frame.file.empty() && frame.line != 0) {
                place = fmt::format(" ({}:{})", shown_path(frame, options_), frame.line);
            } else if (!frame.object.empty()) {
                place = fmt::format(" (in {})", frame.object);
            }
            page.line({{fmt::format("   {} 0x{:X}: {}{}", &frame == &stack.front() ? "at" : "by",
                                    frame.address, name.empty() ? "???" : name, place)}});
        }
    }

    void add_leaks(FindingPage& page, const profile::LeakCheck& check) const {
        page.loss_records(check);
        if (options_.is_quiet) return;
        const auto& reachable = check.kinds[static_cast<size_t>(profile::LeakKind::reachable)];
        page.leak_summary(check);
        if (check.is_full && !check.shows_reachable && reachable.blocks != 0) {
            page.line("Reachable blocks (those to which a pointer was found) are not shown.");
            page.line("To see them, rerun with: --leak-check=full --show-leak-kinds=all");
        }
        page.line();
    }

    void add_summaries(FindingPage& page, const profile::CheckEnd& end) const {
        const bool is_quiet = options_.is_quiet;
        if (!is_quiet && end.heap) page.heap_summary(*end.heap);
        if (end.leaks) {
            add_leaks(page, *end.leaks);
        } else if (!is_quiet && end.why_not_scanned.empty()) {
            page.line(end.heap ? "For a detailed leak analysis, rerun with: --leak-check=full"
                               : "The heap was not seen, so its blocks were not checked.");
            page.line();
        }
        if (is_quiet && !options_.lists_errors) return;
        if (!is_quiet) page.origins_hint(end.errors);
        if (!options_.lists_errors) {
            page.line("For lists of detected and suppressed errors, rerun with: -s");
        }
        page.error_summary(end.errors);
    }

    FindingOptions options_;
    bool is_beside_xml_;
    FindingOutput output_;
    std::map<uint32_t, uint32_t> threads_;  // By pid, the thread that was named last.
};

}  // namespace

std::unique_ptr<FindingText> valgrind_text(FindingOptions options, bool is_beside_xml,
                                           FindingOutput output) {
    return std::make_unique<ValgrindText>(std::move(options), is_beside_xml, std::move(output));
}

}  // namespace sonde::render
