// The parts of Memcheck's layout that both styles of live text have.
#pragma once

#include <functional>
#include <string>

#include "render/check/options.h"
#include "render/terminal.h"

namespace sonde::render {

// What opens Valgrind's text and its XML.
std::vector<std::string> banner_lines(const FindingOptions& options,
                                      const profile::CheckStart& start);

// A frame's function and file, as the options want them shown.
const std::string& shown_name(const profile::NamedFrame& frame, const FindingOptions& options);
std::string shown_path(const profile::NamedFrame& frame, const FindingOptions& options);

// Text in the making, whose lines are never cut.
class FindingPage {
public:
    // Adds a stack, which is in one piece with the line before it.
    using AddStack = std::function<void(Page&, const profile::NamedStack&)>;

    FindingPage(const FindingOptions& options, bool has_colour, AddStack add_stack);

    void line(std::string text = "", Style style = Style::plain);
    void lines(std::string_view text);
    void stack(const profile::NamedStack& stack) { add_stack_(page_, stack); }

    // `thread` is the one that the process's last error named, and is brought up to date.
    void error(const profile::Finding& finding, uint32_t& thread);
    void loss_records(const profile::LeakCheck& check);
    void fatal_signal(const profile::FatalSignal& signal, const std::string& explanation);
    void descriptors(const profile::DescriptorSummary& summary);
    void heap_summary(const profile::HeapSummary& heap);
    void leak_summary(const profile::LeakCheck& check);
    void origins_hint(const profile::ErrorSummary& summary);
    // With -s, it is followed by every error, every suppression that was used, and itself.
    void error_summary(const profile::ErrorSummary& summary);

    bool is_empty() const { return page_.line_count() == 0; }
    // The lines so far, each after `prefix`. Suppressions have none, so that they can be copied.
    std::string text(std::string_view prefix) const;

private:
    void describe(const profile::Finding& finding, uint32_t& thread);
    void end_error(const std::string& suppression);

    const FindingOptions& options_;
    AddStack add_stack_;
    Page page_;
    std::vector<std::pair<size_t, std::string>> suppressions_;  // After so many lines.
    size_t first_use_line_ = 0;  // Lines of used suppressions, whose prefix has '-' for '='.
    size_t end_use_line_ = 0;
};

}  // namespace sonde::render
