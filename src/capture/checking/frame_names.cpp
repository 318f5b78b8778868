#include "capture/checking/frame_names.h"

#include "base/text.h"
#include "symbols/demangle.h"

namespace sonde::capture {
namespace {

bool is_systems(std::string_view path) {
    return path.starts_with("/usr/lib") || path.starts_with("/lib") ||
           path.starts_with("/usr/include/") || path.starts_with("/rustc/") ||
           path.starts_with('[') || path.find("/.cargo/") != path.npos ||
           path.find("/include/c++/") != path.npos;
}

}  // namespace

bool is_below_main(std::string_view symbol) {
    return symbol.starts_with("__libc_start_") || symbol == "libc_start_main_stage2" ||
           symbol == "_start";
}

const NamedSpot& FrameNames::name(const Spot& spot) {
    const auto [entry, is_new] =
        spots_.try_emplace({spot.place.module, spot.place.offset, spot.hook != nullptr});
    if (is_new) entry->second = look_up(spot);
    return entry->second;
}

NamedSpot FrameNames::look_up(const Spot& spot) {
    const Module& module = *spot.place.module;
    const bool is_file = module.row.kind == profile::ModuleKind::file;
    NamedSpot named{.hook = spot.hook, .is_in_own_module = is_file && !is_systems(module.row.path)};
    std::vector<symbols::Symbol> found = {{.is_named = false}};
    if (spot.hook != nullptr) {
        found = {{spot.hook->names.front()->symbol}};
    } else if (module.file) {
        std::unique_ptr<symbols::Symbolizer>& symbolizer = symbolizers_[&module];
        if (!symbolizer) symbolizer = std::make_unique<symbols::Symbolizer>(module.file, search_);
        found = symbolizer->resolve(spot.place.offset);
    }
    for (const symbols::Symbol& symbol : found) {
        const std::string_view file = base::file_name(symbol.file);
        const std::string mangled(symbol.is_named ? symbol.symbol : "");
        if (!named.own_line && named.is_in_own_module && symbol.line != 0 &&
            !is_systems(symbol.file)) {
            named.own_line = named.functions.size();
        }
        named.functions.push_back(
            {.object = is_file ? module.row.path : "",
             .function = checking_.demangles ? symbols::demangle(mangled) : mangled,
             .symbol = mangled,
             .directory = std::string(
                 symbol.file.substr(0, std::max<size_t>(symbol.file.size() - file.size(), 1) - 1)),
             .file = std::string(file),
             .line = symbol.line,
             .is_inlined = &symbol != &found.back()});
    }
    return named;
}

profile::NamedStack FrameNames::name(const ImageStacks& stacks, std::span<const SpotId> stack) {
    profile::NamedStack frames;
    for (const SpotId id : stack) {
        const Spot& spot = stacks.spot(id);
        const std::vector<profile::NamedFrame>& functions = name(spot).functions;
        const size_t first = checking_.shows_inlined ? 0 : functions.size() - 1;
        for (const profile::NamedFrame& function : std::span(functions).subspan(first)) {
            frames.push_back(function);
            frames.back().address = spot.address;
            frames.back().offset = spot.place.offset;
        }
        if (checking_.shows_below_main) continue;
        profile::NamedFrame& last = frames.back();
        if (last.symbol == "main") break;
        // An error in libc's own start is named as it is.
        if (is_below_main(last.symbol) && frames.size() > functions.size() - first) {
            last.function = last.symbol = "(below main)";
            break;
        }
    }
    return frames;
}

}  // namespace sonde::capture
