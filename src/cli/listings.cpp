#include "cli/listings.h"

#include "analysis/code_listing.h"
#include "analysis/executables.h"
#include "analysis/line_listing.h"
#include "formats/listings.h"

namespace sonde::cli {
namespace {

// For a function that has none of the metric, but is in the recording for another.
std::vector<profile::FrameId> frames_in(const profile::Profile& profile, const std::string& name) {
    const analysis::PickedCode picked(profile, name);
    std::vector<profile::FrameId> frames;
    for (const profile::FrameId id : profile.frames.ids()) {
        if (!picked.within(profile.lines_of(id)).empty()) frames.push_back(id);
    }
    return frames;
}

}  // namespace

void prepare_listing(Input& input, std::string_view view, const render::ViewOptions& options,
                     render::Medium medium, const std::vector<std::string>& source_map) {
    formats::ListingRequest request{.binaries = input.binaries};
    if (view == "lines") request.code = formats::CodeWanted::none;
    if (!options.function.empty()) request.code = formats::CodeWanted::whole_functions;
    for (const std::string& text : source_map) {
        request.source_map.push_back(formats::parse_path_mapping(text));
    }
    // People name stripped code as the views label it, but the files have their true paths.
    const profile::Profile& shown = input.profile;
    auto modules = input.profile.modules;
    if (medium == render::Medium::terminal) analysis::label_executables(input.profile);
    const analysis::Costs costs = analysis::Selection(shown, input.filter).costs(options.metric);
    if (view == "lines") {
        request.frames =
            analysis::list_lines(shown, costs, render::lines_options(options, medium)).frames;
    } else {
        const auto listing =
            analysis::list_code(shown, costs, render::asm_options(options, medium));
        for (const analysis::ListedFunction& function : listing.functions) {
            request.frames.insert(request.frames.end(), function.frames.begin(),
                                  function.frames.end());
        }
    }
    if (request.frames.empty() && !options.function.empty())
        request.frames = frames_in(shown, options.function);
    modules.swap(input.profile.modules);
    formats::complete_listings(input.profile, request);
    modules.swap(input.profile.modules);
}

}  // namespace sonde::cli
