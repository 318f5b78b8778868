// Passes a checked run's findings to all that were asked for: the text, the XML and the leak trees.
#pragma once

#include <map>
#include <memory>

#include "capture/checking/checked_run.h"
#include "cli/check/choosing.h"
#include "cli/check/log.h"
#include "render/check/live_text.h"
#include "render/check/live_xml.h"

namespace sonde::cli {

class Reports : public profile::FindingSink {
public:
    // `tool_command` is Sonde's own program and options. Throws base::Error if the XML has nowhere
    // to go.
    Reports(const Choices& choices, Dialect dialect, std::vector<std::string> tool_command,
            Log& log);

    // Runs the command, and ends with the summaries. Throws base::Error if it does not start.
    capture::CheckOutcome run(capture::Options options);

    // False after the run for a process that executed a program which was not followed.
    bool has_ended(uint32_t pid) const { return !running_.contains(pid); }

    void start(const profile::CheckStart& start) override;
    void error(const profile::Finding& finding) override;
    void leak_check(const profile::Speaker& speaker, const profile::LeakCheck& check) override;
    void message(const profile::Speaker& speaker, const std::string& text,
                 const profile::NamedStack& stack) override;
    void note(uint32_t pid, const std::string& text) override;
    void end(const profile::CheckEnd& end) override;

private:
    bool is_silent(uint32_t pid) const;
    void tell(uint32_t pid, const std::function<void(profile::FindingSink&)>& call);
    void write_leak_tree(uint32_t pid, const profile::LeakCheck& leaks);
    profile::LeakCheck as_printed(profile::LeakCheck leaks) const;

    const Choices& choices_;
    std::optional<Log> xml_log_;
    std::unique_ptr<render::FindingText> text_;
    std::unique_ptr<render::FindingXml> xml_;
    std::optional<FilePattern> leak_tree_;
    size_t leak_tree_count_ = 0;
    std::map<uint32_t, profile::CheckStart> running_;
    uint64_t silent_errors_ = 0;
};

// Errors replace the program's exit status, but not its signal or a failure of Sonde's.
int status_of_check(const capture::CheckOutcome& result, const Choices& choices);

}  // namespace sonde::cli
