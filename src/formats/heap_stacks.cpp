#include "formats/heap_stacks.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>

namespace sonde::formats {
namespace {

using profile::FrameId;
using profile::StackId;

// Newer compilers put the shims in the crate `__rustc`, so the name can end a mangled path.
bool is_rust_shim(std::string_view symbol) {
    static constexpr std::array<std::string_view, 3> prefixes = {"__rust_", "__rdl_", "__rg_"};
    for (const std::string_view action : {"_alloc", "_alloc_zeroed", "_realloc"}) {
        if (!symbol.ends_with(action)) continue;
        const std::string_view head = symbol.substr(0, symbol.size() - action.size() + 1);
        if (std::ranges::any_of(prefixes, [&](auto prefix) { return head.ends_with(prefix); })) {
            return true;
        }
    }
    return false;
}

// The functions of sonde.h. They are static, so C++ compilers mangle them or not as they like.
bool is_header_request(std::string_view symbol) {
    return symbol == "sonde_allocated" || symbol == "sonde_request" || symbol == "sonde_entry" ||
           symbol.starts_with("_ZL15sonde_allocated") || symbol.starts_with("_ZL13sonde_request");
}

// For each frame, how many of its innermost functions belong to an allocator.
base::Table<FrameId, uint32_t> count_allocator_lines(const profile::Profile& profile) {
    base::Table<profile::FunctionId, bool> allocators;
    for (const auto& function : profile.functions) allocators.add(is_allocator(function.symbol));
    base::Table<FrameId, uint32_t> counts(profile.frames.size());
    for (const FrameId id : profile.frames.ids()) {
        const auto lines = profile.lines_of(id);
        for (uint32_t i = 0; i < lines.size(); ++i) {
            if (allocators[lines[i].function]) counts[id] = i + 1;
        }
    }
    return counts;
}

}  // namespace

bool is_allocator(std::string_view symbol) {
    if (const size_t suffix = symbol.find(".llvm."); suffix != symbol.npos) {
        symbol = symbol.substr(0, suffix);
    }
    return symbol.starts_with("_Znw") || symbol.starts_with("_Zna") ||
           symbol.starts_with("operator new") || symbol.starts_with("mi_new") ||
           symbol == "reallocarray" || symbol == "__libc_reallocarray" ||
           symbol == "__GI___libc_reallocarray" || is_rust_shim(symbol) ||
           is_header_request(symbol);
}

void trim_heap_stacks(profile::Profile& profile) {
    const base::Table<FrameId, uint32_t> allocator_lines = count_allocator_lines(profile);
    if (std::ranges::all_of(allocator_lines, [](uint32_t count) { return count == 0; })) return;

    absl::flat_hash_map<FrameId, FrameId> shorter_frames;
    absl::flat_hash_map<StackId, StackId> shorter_stacks;
    // Where the allocator was inlined, the stack ends in a copy of its frame with fewer functions.
    const auto without_inlined = [&](StackId id) {
        const auto [stack_entry, is_new_stack] = shorter_stacks.try_emplace(id);
        if (!is_new_stack) return stack_entry->second;
        const profile::Stack stack = profile.stacks[id];
        const auto [frame_entry, is_new_frame] = shorter_frames.try_emplace(stack.frame);
        if (is_new_frame) {
            profile::Frame frame = profile.frames[stack.frame];
            frame.first_line += allocator_lines[stack.frame];
            frame.line_count -= allocator_lines[stack.frame];
            frame_entry->second = profile.frames.add(frame);
        }
        return stack_entry->second = profile.stacks.add({stack.caller, frame_entry->second});
    };

    for (profile::HeapSite& site : profile.heap_sites) {
        while (site.stack != StackId::empty) {
            const profile::Stack stack = profile.stacks[site.stack];
            const uint32_t dropped = allocator_lines[stack.frame];
            if (dropped == 0) break;
            if (dropped < profile.frames[stack.frame].line_count) {
                site.stack = without_inlined(site.stack);
                break;
            }
            if (stack.caller == StackId::empty) break;
            site.stack = stack.caller;
        }
    }
}

}  // namespace sonde::formats
