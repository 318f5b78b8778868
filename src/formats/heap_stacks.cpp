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

// What a search finds in one frame.
struct Finding {
    uint32_t named = 0;  // How many of its innermost functions lead up to the last named one.
    bool ends = false;
};

base::Table<FrameId, Finding> search_frames(const profile::Profile& profile, const Roles& roles,
                                            bool takes_inlined) {
    base::Table<FrameId, Finding> findings(profile.frames.size());
    for (const FrameId id : profile.frames.ids()) {
        const auto lines = profile.lines_of(id);
        Finding& finding = findings[id];
        for (uint32_t i = 0; i < lines.size() && (takes_inlined || !finding.ends); ++i) {
            const Role role = roles[lines[i].function];
            if (role == Role::named) finding = {i + 1};
            finding.ends |= role == Role::other;
        }
    }
    return findings;
}

// The part of a stack whose innermost frame has the last named function of the search, if any.
StackId find_named(const profile::Profile& profile, const base::Table<FrameId, Finding>& findings,
                   StackId id) {
    StackId found = StackId::empty;
    for (; id != StackId::empty; id = profile.stacks[id].caller) {
        const FrameId frame = profile.stacks[id].frame;
        if (findings[frame].named != 0) found = id;
        if (findings[frame].ends) break;
    }
    return found;
}

void trim(profile::Profile& profile, const base::Table<FrameId, Finding>& findings) {
    if (std::ranges::all_of(findings, [](Finding finding) { return finding.named == 0; })) return;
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
            frame.first_line += findings[stack.frame].named;
            frame.line_count -= findings[stack.frame].named;
            frame_entry->second = profile.frames.add(frame);
        }
        return stack_entry->second = profile.stacks.add({stack.caller, frame_entry->second});
    };

    for (profile::HeapSite& site : profile.heap_sites) {
        const StackId id = find_named(profile, findings, site.stack);
        if (id == StackId::empty) continue;
        const profile::Stack stack = profile.stacks[id];
        if (findings[stack.frame].named < profile.frames[stack.frame].line_count) {
            site.stack = without_inlined(id);
        } else {
            site.stack = stack.caller != StackId::empty ? stack.caller : id;
        }
    }
}

// Keeps the rows that `is_kept` wants, and mends the counts of the groups that take them in turn.
template <class Row, class Group, class IsKept>
void filter_rows(std::vector<Row>& rows, std::vector<Group>& groups, uint32_t Group::*count,
                 IsKept is_kept) {
    size_t next = 0;
    size_t kept = 0;
    for (Group& group : groups) {
        const size_t first = kept;
        for (const size_t end = next + group.*count; next < end; ++next) {
            if (is_kept(rows[next])) rows[kept++] = rows[next];
        }
        group.*count = static_cast<uint32_t>(kept - first);
    }
    rows.resize(kept);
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
    Roles roles;
    for (const profile::Function& function : profile.functions) {
        roles.add(is_allocator(function.symbol) ? Role::named : Role::other);
    }
    trim(profile, search_frames(profile, roles, /*takes_inlined=*/true));
}

void trim_heap_stacks(profile::Profile& profile, const Roles& roles) {
    trim(profile, search_frames(profile, roles, /*takes_inlined=*/false));
}

void ignore_heap_sites(profile::Profile& profile, const Roles& roles) {
    const auto findings = search_frames(profile, roles, /*takes_inlined=*/false);
    base::Table<profile::SiteId, bool> ignored;
    for (const profile::HeapSite& site : profile.heap_sites) {
        ignored.add(find_named(profile, findings, site.stack) != StackId::empty);
    }
    const auto is_kept = [&](const auto& row) { return !ignored[row.site]; };
    filter_rows(profile.heap_rows, profile.heap_steps, &profile::HeapStep::row_count, is_kept);
    filter_rows(profile.lifetime_rows, profile.heap_steps, &profile::HeapStep::lifetime_count,
                is_kept);
    filter_rows(profile.leak_rows, profile.leak_scans, &profile::LeakScan::row_count, is_kept);
    // What an ignored block holds is still lost, and now answers for itself.
    for (profile::LeakRow& row : profile.leak_rows) {
        if (row.kind == profile::LeakKind::indirect && row.holder && ignored[*row.holder]) {
            row.holder.reset();
        }
    }
}

}  // namespace sonde::formats
