#include "translator/check/hooks.h"

#include <algorithm>

#include "translator/check/stacks.h"
#include "translator/core/regions.h"
#include "translator/core/routines.h"
#include "translator/core/session.h"

namespace sonde::translator {
namespace {

using wire::Hook;
using wire::Hooked;

constexpr size_t most_code_files = 1 << 20;

struct CodeFile {
    wire::AddressRange range;
    bool may_scan_past_blocks;
};

Table<Hook> hooks;      // In order of address.
Table<CodeFile> files;  // Also those that have been unmapped.
std::array<uint64_t, static_cast<size_t>(Hooked::count)> first_addresses;

size_t count_below(uint64_t address) {
    return std::ranges::lower_bound(hooks, address, {}, &Hook::address) - hooks.begin();
}

// These run as they are, with nothing before them.
bool is_only_called(Hooked function) {
    return function > Hooked::exit && function < Hooked::memcpy;
}

void add_hook(const Hook& hook) {
    if (hook.function >= Hooked::count) return;
    uint64_t& first = first_addresses[static_cast<size_t>(hook.function)];
    if (first == 0) first = hook.address;
    if (is_only_called(hook.function) || find_hook(hook.address) != nullptr) return;
    std::array added = {hook, hook};
    ++added[1].address;
    added[1].is_resolver = false;
    hooks.replace(count_below(hook.address), 0, {added.data(), hook.is_resolver ? 2U : 1U});
}

void drop_hooks(uint64_t start, uint64_t end) {
    const size_t first = count_below(start);
    if (count_below(end) > first) hooks.replace(first, count_below(end) - first, {});
    for (uint64_t& address : first_addresses) {
        if (address >= start && address < end) address = 0;
    }
}

void note_file(const CodeFile& added) {
    for (size_t index = files.size(); index-- > 0;) {
        const wire::AddressRange& range = files[index].range;
        if (range.start >= added.range.end || range.end <= added.range.start) continue;
        forget_stacks();
        files.replace(index, 1, {});
    }
    if (files.room() != 0) files.add(added);
}

}  // namespace

void start_hooks() {
    hooks.reserve_items(64 * wire::most_hooks);
    files.reserve_items(most_code_files);
}

void note_hooks(uint64_t start, uint64_t end) {
    drop_hooks(start, end);
    if (!is_recorded() || find_region(start)->inode == 0) return;
    const wire::ImageChecks& answer = image_checks();
    note_file({{start, end}, answer.may_scan_past_blocks != 0});
    for (const Hook& hook :
         std::span(answer.hooks.data(), std::min(answer.hook_count, wire::most_hooks))) {
        if (hook.address >= start && hook.address < end) add_hook(hook);
    }
}

void forget_hooks(uint64_t start, uint64_t end) {
    const Locked locked(translator_lock);
    // Another thread may have mapped code there already.
    if (find_region(start) == nullptr) drop_hooks(start, end);
}

const Hook* find_hook(uint64_t address) {
    if (hooks.size() == 0 || address < hooks[0].address || address > hooks.end()[-1].address)
        return nullptr;
    const Hook& hook = hooks[count_below(address)];
    return hook.address == address ? &hook : nullptr;
}

bool may_scan_past_blocks(uint64_t address) {
    return std::ranges::any_of(files, [&](const CodeFile& file) {
        return file.may_scan_past_blocks && address >= file.range.start && address < file.range.end;
    });
}

uint64_t address_of_hook(Hooked function) { return first_addresses[static_cast<size_t>(function)]; }

void leave_hook_for(Thread& thread, uint64_t pc) {
    thread.is_standing_in = false;
    thread.pc = pc;
    leave_service(thread);
}

void run_original(Thread& thread) {
    checking_of(thread).runs_original = true;
    leave_hook_for(thread, thread.pc);
}

}  // namespace sonde::translator
