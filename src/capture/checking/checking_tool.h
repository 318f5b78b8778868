// The recorder's half of the checking tool: it reads what wire/checks.h lays out.
#pragma once

#include "capture/checking/checked_image.h"
#include "capture/checking/checked_run.h"
#include "capture/checking/imprecise_rules.h"

namespace sonde::capture {

class CheckingTool : public Tool {
public:
    // `tally` is whole after `finish`.
    CheckingTool(const ToolContext& context, const Checking& checking,
                 std::vector<Suppression> suppressions, profile::FindingSink& sink,
                 CheckTally& tally)
        : context_(context, checking, std::move(suppressions), sink), tally_(tally) {}

    void begin(const TranslatedImage& image, const TranslatedImage* parent) override;
    void end(const TranslatedImage& image) override;
    void begin(const TranslatedThread& thread) override;
    void end(const TranslatedThread& thread) override;
    bool names_all_code() const override { return false; }
    void greet(const TranslatedImage& image, bool is_fork) override;
    void add_code(const TranslatedImage& image, Module* module,
                  const wire::CodeMessage& code) override;
    void note_exit(const TranslatedImage& image, const Process& process) override;
    void note_crash(const TranslatedThread& thread, const wire::CrashMessage& crash) override;
    void interrupt() override;
    void finish() override;
    bool read(const TranslatedImage& image, Message message) override;
    void keep_up() override {}
    void collect() override;
    profile::StackId stack_at(const TranslatedThread& thread, uint64_t address) override;
    std::vector<profile::Warning> warnings() const override;

private:
    void conclude(uint32_t area);

    CheckContext context_;
    CheckTally& tally_;
    std::map<uint32_t, CheckedImage> images_;
    pid_t command_ = 0;
    std::vector<profile::Warning> unseen_heaps_;  // Of the images that have ended.
    ImpreciseRules imprecise_rules_;
    bool has_used_undefined_data_ = false;
};

}  // namespace sonde::capture
