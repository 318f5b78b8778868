// The targets for what the recorder reads: core files and suppressions.
#include "analysis/suppressions.h"
#include "capture/checking/suppression_match.h"
#include "capture/stacks/core_image.h"
#include "capture/stacks/describer.h"
#include "formats/lsan_suppressions.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"

namespace sonde::fuzz {
namespace {

constexpr const char* matched_name = "_ZN6shapes6layersEic";

void match_as_valgrind(std::string_view text) {
    const profile::NamedFrame outer{.object = "/usr/lib/libfoo.so",
                                    .symbol = matched_name,
                                    .file = "seed_program.cc",
                                    .line = 30};
    const profile::NamedFrame inlined{.function = "shapes::layers(int, char)", .is_inlined = true};
    const capture::NamedSpot spot{{inlined, outer}};
    for (const capture::Suppression& suppression : capture::parse_suppressions(text, "input")) {
        capture::matches_stack(
            suppression.frames, 24, [&](size_t /*index*/) -> const auto& { return spot; });
    }
}

void match_as_lsan(std::string_view text) {
    for (const std::string& pattern : formats::parse_lsan_suppressions(text, "input")) {
        analysis::matches_suppression(pattern, matched_name);
        analysis::matches_suppression(pattern, text);
    }
}

}  // namespace

void read_suppressions(std::string_view text) {
    attempt([&] { match_as_valgrind(text); });
    match_as_lsan(text);
}

void read_core(std::string_view bytes) {
    namespace stacks = capture::stacks;
    const MemoryFile file(bytes);
    const stacks::Request request{.core = file.path(), .files = {"programs/crash"}};
    stacks::CoreFile core(request.core);
    std::deque<capture::Module> modules;
    capture::ModuleCatalog catalog;
    const stacks::ProcessImage image = stacks::read_core_image(core, request, modules, catalog);
    stacks::Describer(request.target).describe(image);
    core.check_is_whole();
}

}  // namespace sonde::fuzz
