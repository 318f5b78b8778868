#include "formats/import/perf/kernel.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>

#include "base/descriptor.h"
#include "base/text.h"
#include "formats/frame_namer.h"
#include "symbols/build_id.h"

namespace sonde::formats::perf {
namespace {

std::string running_kernels_id() {
    const std::string notes = base::read_file("/sys/kernel/notes").value_or("");
    return base::to_hex(symbols::as_text(symbols::find_build_id(symbols::as_region(notes))));
}

// perf's copy comes first: it is quicker to read, but can be from another boot.
std::vector<std::string> list_paths(const Header& header) {
    const std::string running = running_kernels_id();
    const auto listed = header.build_ids.find("[kernel.kallsyms]");
    const bool has_id = listed != header.build_ids.end();
    const std::string id = has_id ? listed->second : is_running_kernel(header) ? running : "";
    std::vector<std::string> paths;
    if (!id.empty()) {
        paths.push_back(
            fmt::format("{}/[kernel.kallsyms]/{}/kallsyms", symbols::perf_cache_directory(), id));
    }
    if (has_id ? id == running : is_running_kernel(header)) paths.emplace_back("/proc/kallsyms");
    return paths;
}

// Stops early where the addresses are hidden.
symbols::KernelSymbols read_list(const std::string& path) {
    symbols::KernelSymbols list;
    const base::Descriptor file = base::open_for_reading(path);
    std::array<char, size_t{16} << 10> buffer{};
    std::string unparsed;
    for (ssize_t size = 0; (size = read(file.get(), buffer.data(), buffer.size())) > 0;) {
        unparsed.append(buffer.data(), size);
        unparsed.erase(0, unparsed.size() - list.add_lines(unparsed).size());
        if (list.is_empty()) break;
    }
    return list;
}

Kernel::List find_list(const std::vector<std::string>& paths, const Kernel::Anchor& anchor,
                       bool may_move) {
    Kernel::List best;
    for (const std::string& path : paths) {
        symbols::KernelSymbols list = read_list(path);
        const uint64_t address = list.address_of(anchor.symbol);
        if (address == 0 || (address != anchor.address && !may_move)) continue;
        best = {std::move(list), address - anchor.address};
        if (best.shift == 0) break;
    }
    if (best.shift != 0) best.symbols.forget_modules();  // They move on their own.
    best.symbols.finish();
    return best;
}

}  // namespace

bool is_running_kernel(const Header& header) {
    utsname system{};
    return uname(&system) == 0 &&
           (header.kernel_release.empty() || header.kernel_release == system.release);
}

Kernel::Kernel(Builder& builder, NativeCode& code, const Header& header)
    : builder_(builder),
      code_(code),
      header_(header),
      module_(code.add_other("[kernel]", profile::ModuleKind::kernel)) {}

profile::FrameId Kernel::frame(uint64_t address) {
    if (!list_.valid()) {
        // Without an id or a release, only its place says that this is the kernel that ran.
        const bool may_move =
            header_.build_ids.contains("[kernel.kallsyms]") || !header_.kernel_release.empty();
        list_ = std::async(find_list,
                           anchor_.address != 0 ? list_paths(header_) : std::vector<std::string>(),
                           anchor_, may_move);
    }
    return code_.frame(module_, address);
}

void Kernel::name_frames() {
    if (!list_.valid()) return;
    const List list = list_.get();
    profile::Profile& profile = builder_.profile();
    FrameNamer namer(profile);
    bool has_unnamed = false;
    for (const profile::FrameId id : profile.frames.ids()) {
        const profile::Frame frame = profile.frames[id];
        if (frame.module != module_ || frame.offset == 0) continue;
        const symbols::Symbol symbol{list.symbols.name_at(frame.offset + list.shift)};
        has_unnamed |= symbol.symbol.empty();
        if (!symbol.symbol.empty()) namer.name(id, {&symbol, 1});
    }
    if (has_unnamed) drop_unnamed_frames();
}

void Kernel::drop_unnamed_frames() {
    profile::Profile& profile = builder_.profile();
    const profile::FrameId entry = root();
    const auto is_unnamed = [&](profile::FrameId id) {
        const profile::Frame& frame = profile.frames[id];
        return frame.module == module_ && id != entry && frame.line_count == 0;
    };
    base::Table<profile::StackId, profile::StackId> shorter(profile.stacks.size());
    for (const profile::StackId id : shorter.ids()) {
        if (id == profile::StackId::empty) continue;
        const auto [caller, frame] = profile.stacks[id];
        shorter[id] = is_unnamed(frame) ? shorter[caller] : builder_.stack(shorter[caller], frame);
    }
    for (profile::Sample& sample : profile.samples) {
        profile::StackId id = sample.stack;
        // Where the innermost function has no name, its cost must not go to a caller that has one.
        if (id != profile::StackId::empty && is_unnamed(profile.stacks[id].frame)) {
            while (id != profile::StackId::empty && profile.stacks[id].frame != entry) {
                id = profile.stacks[id].caller;
            }
        }
        sample.stack = shorter[id];
    }
}

}  // namespace sonde::formats::perf
