#include "cli/listings.h"

#include "analysis/code_listing.h"
#include "analysis/errors.h"
#include "analysis/executables.h"
#include "analysis/line_listing.h"
#include "formats/listings.h"

namespace sonde::cli {

void prepare_listing(Input& input, std::string_view view, const render::ViewOptions& options,
                     render::Medium medium, const std::vector<std::string>& source_map) {
    const formats::ListingPlaces places{input.binaries, formats::SourceFolders(source_map, {})};
    const formats::CodeWanted code = !options.function.empty()
                                         ? formats::CodeWanted::whole_functions
                                     : view == "lines" ? formats::CodeWanted::none
                                                       : formats::CodeWanted::near_frames;
    std::vector<profile::FrameId> frames;
    // People name stripped code as the views label it, but the files have their true paths.
    const profile::Profile& shown = input.profile;
    auto modules = input.profile.modules;
    if (medium == render::Medium::terminal) analysis::label_executables(input.profile);
    const analysis::Costs costs = analysis::Selection(shown, input.filter).costs(options.metric);
    if (view == "lines") {
        frames = analysis::list_lines(shown, costs, render::lines_options(options, medium)).frames;
    } else {
        const auto listing =
            analysis::list_code(shown, costs, render::asm_options(options, medium));
        for (const analysis::ListedFunction& function : listing.functions) {
            frames.insert(frames.end(), function.frames.begin(), function.frames.end());
        }
    }
    // The function has none of the metric, but is in the recording for another.
    if (frames.empty() && !options.function.empty()) {
        frames = analysis::PickedCode(shown, options.function).frames(shown);
    }
    modules.swap(input.profile.modules);
    formats::ListingCompleter(input.profile, places).complete(frames, code);
    modules.swap(input.profile.modules);
}

void prepare_errors(Input& input, const std::vector<std::string>& source_map) {
    if (input.profile.errors.empty() && input.profile.unclosed_descriptors.empty()) return;
    formats::ListingCompleter(input.profile,
                              {input.binaries, formats::SourceFolders(source_map, {})})
        .complete(analysis::error_frames(input.profile), formats::CodeWanted::none);
}

}  // namespace sonde::cli
