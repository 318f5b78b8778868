#include "capture/checking/checked_run.h"

#include "capture/checking/checking_tool.h"
#include "capture/translation/translated_run.h"

namespace sonde::capture {

CheckOutcome run_checked(const Options& options, const Checking& checking,
                         profile::FindingSink& sink) {
    std::vector<Suppression> suppressions = read_suppressions(checking.suppression_files);
    CheckOutcome result;
    const wire::CheckSettings& settings = checking.settings;
    const auto prepare = [&](wire::TranslationControl& control, profile::Run& run) {
        control.check = settings;
        run.is_checked = run.tracks_heap = true;
        run.checks_definedness = settings.mode == wire::CheckMode::definedness;
        run.tracks_origins = settings.tracks_origins;
        run.tracks_descriptors = settings.tracks_descriptors;
    };
    const auto make_tool = [&](const ToolContext& context) {
        return std::make_unique<CheckingTool>(context, checking, std::move(suppressions), sink,
                                              result.tally);
    };
    result.outcome = run_translated(options, {.code_cache_bytes = checking.code_cache_bytes,
                                              .prepare = prepare,
                                              .make_tool = make_tool,
                                              .needs_file = false});
    result.tally.warnings = result.outcome.warnings;
    return result;
}

}  // namespace sonde::capture
