#include "formats/late_names.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "formats/frame_namer.h"
#include "symbols/code_blocks.h"
#include "symbols/elf_image.h"
#include "symbols/module_search.h"

namespace sonde::formats {
namespace {

bool has_somewhere_to_look(const Binaries& binaries) {
    const char* const servers = std::getenv("DEBUGINFOD_URLS");
    return !binaries.sysroot.empty() || (servers != nullptr && *servers != '\0') ||
           binaries.debug.directories != symbols::DebugSearch().directories;
}

// One module's names, as they are found now.
class LateModule {
public:
    LateModule(profile::Profile& profile, profile::ModuleId id,
               const std::shared_ptr<const symbols::ElfFile>& file, symbols::DebugSearch& search)
        : profile_(profile), id_(id), file_(*file), symbolizer_(file, search) {}

    void rename(FrameNamer& namer, std::span<const profile::FrameId> frames) {
        profile::Module& module = profile_.modules[id_];
        if (symbolizer_.level() <= module.symbols) {
            if (!symbolizer_.problem().empty()) module.problem = symbolizer_.problem();
            return;
        }
        if (file_.image().is_debug_only() && !has_same_layout(frames)) {
            module.problem = "its debug file does not fit it without the file itself";
            return;
        }
        for (const profile::FrameId frame : frames) {
            const auto found = symbolizer_.resolve(profile_.frames[frame].offset);
            if (is_better(found, frame)) namer.name(frame, found);
        }
        for (profile::CodeBlock& block : profile_.code_blocks) {
            if (block.module != id_) continue;
            symbols::find_positions(symbolizer_, block, [&](const symbols::Symbol& symbol) {
                return namer.line_of(id_, symbol);
            });
        }
        module.symbols = symbolizer_.level();
        module.problem = symbolizer_.problem();
    }

private:
    const profile::Function* recorded_function(profile::FrameId frame) const {
        const auto lines = profile_.lines_of(frame);
        return lines.empty() ? nullptr : &profile_.functions[lines.back().function];
    }

    // A debug file has no stubs to decode, and no unwind table to name stripped code by.
    bool is_better(const std::vector<symbols::Symbol>& found, profile::FrameId frame) const {
        const profile::Function* old = recorded_function(frame);
        return old == nullptr || (found.back().is_named && !old->symbol.ends_with("@plt"));
    }

    // A debug file's offsets are worked out, which goes wrong if a tool rearranged the module after
    // it was linked. The recording has both the offset and the address of its hottest code. Failing
    // that, the name of stripped code has the address at which its function starts.
    bool has_same_layout(std::span<const profile::FrameId> frames) {
        const auto block =
            std::ranges::find(profile_.code_blocks, id_, &profile::CodeBlock::module);
        if (block != profile_.code_blocks.end()) {
            return file_.address_of(block->offset) == block->address;
        }
        const auto function_at = [&](uint64_t offset) {
            return symbolizer_.resolve(offset).back();
        };
        int agreement = 0;
        for (const profile::FrameId frame : frames) {
            const profile::Function* old = recorded_function(frame);
            const size_t sign =
                old && !old->is_named ? old->symbol.rfind("+0x") : std::string::npos;
            if (sign == std::string::npos) continue;
            uint64_t start = 0;
            std::from_chars(&old->symbol[sign + 3], old->symbol.data() + old->symbol.size(), start,
                            16);
            const symbols::Symbol expected = function_at(file_.offset_of(start).value_or(0));
            if (!expected.is_named) continue;
            agreement +=
                function_at(profile_.frames[frame].offset).symbol == expected.symbol ? 1 : -1;
        }
        return agreement >= 0;
    }

    profile::Profile& profile_;
    profile::ModuleId id_;
    const symbols::ElfFile& file_;
    symbols::Symbolizer symbolizer_;
};

}  // namespace

void name_late(profile::Profile& profile, Binaries& binaries) {
    if (!has_somewhere_to_look(binaries)) return;
    symbols::search_sysroot(binaries.sysroot, binaries.debug);
    FrameNamer namer(profile);
    const auto frames = frames_by_module(profile);
    for (const profile::ModuleId id : profile.modules.ids()) {
        profile::Module& module = profile.modules[id];
        if (module.kind != profile::ModuleKind::file || frames[id].empty() ||
            module.symbols == profile::SymbolLevel::lines) {
            continue;
        }
        const symbols::FoundModule found =
            symbols::find_module(module.path, module.build_id, binaries.sysroot, binaries.debug);
        if (found.file) {
            LateModule(profile, id, found.file, binaries.debug).rename(namer, frames[id]);
        } else if (module.problem.empty()) {
            module.problem = found.problem;
        }
    }
}

}  // namespace sonde::formats
