#include "agent/redirection.h"

#include <algorithm>
#include <utility>

#include "agent/allocator.h"
#include "agent/allocator_functions.h"
#include "agent/modules.h"
#include "agent/thread.h"

namespace sonde::agent {
namespace {

struct Redirection {
    Definition definition;
    Elf64_Sym original;
};

// The libraries that define malloc, glibc first. A program seldom has more than two.
constinit std::array<const link_map*, 4> allocators{};
constinit std::array<AddressRange, allocators.size()> allocator_ranges{};

constinit std::array<Redirection, allocator_functions.size()> redirections{};
constinit std::array<Rebinding, allocator_functions.size()> rebindings{};
size_t count = 0;

void find_allocators() {
    allocators = {find_in_glibc("malloc").module};
    size_t found = 1;
    for (const link_map* module = _r_debug.r_map->l_next;
         module != nullptr && found < allocators.size(); module = module->l_next) {
        const bool is_known = module == allocators[0] || module == own_module();
        if (!is_known && find_in(module, "malloc")) allocators[found++] = module;
    }
    for (size_t i = 0; i < found; ++i) {
        allocator_ranges[i] = module_range(reinterpret_cast<uint64_t>(allocators[i]->l_ld));
    }
    session.has_other_allocator = find_next("malloc").module != allocators[0];
}

bool is_from_replacement(Definition definition) {
    return definition &&
           std::ranges::count(std::span(allocators).subspan(1), definition.module) != 0;
}

void redirect(size_t index, Definition definition) {
    forward_allocator_function(index, definition);
    redirections[count] = {definition, *definition.symbol};
    rebindings[count++] = {allocator_functions[index].name, definition.address(),
                           allocator_wrapper(index)};
    redirect_lookups(definition, allocator_wrapper(index));
}

void rebind_all() {
    const auto changes = std::span(rebindings).first(count);
    rebind_references(changes);
    // Only a program that is already running can have stored a pointer.
    for (const link_map* module = _r_debug.r_map; module != nullptr && !exports_allocator();
         module = module->l_next) {
        const auto address = reinterpret_cast<uint64_t>(module->l_ld);
        if (module != own_module() && !is_in_allocator(address)) rebind_variables(address, changes);
    }
}

void (*loader_free)(void*) = nullptr;
bool watches_loader = false;

void free_for_loader(void* block) {
    Thread* thread = enter(static_cast<const CallFrame*>(__builtin_frame_address(0)));
    note_free_by_loader(block, thread != nullptr ? &thread->ring : nullptr);
    if (thread != nullptr) leave();
    loader_free(block);
}

}  // namespace

void watch_loader_frees() {
    if (exports_allocator() || std::exchange(watches_loader, true)) return;
    bind(loader_free, find_first("free"));
    const Rebinding rebinding{"free", reinterpret_cast<void*>(loader_free),
                              reinterpret_cast<void*>(free_for_loader)};
    rebind_variables(loader_range.start, {&rebinding, 1});
}

bool exports_allocator() { return static_cast<bool>(find_in(own_module(), "malloc")); }

bool executable_defines_malloc() { return static_cast<bool>(find_in(_r_debug.r_map, "malloc")); }

void redirect_allocator() {
    if (allocators[0] != nullptr) return;
    find_allocators();
    if (std::exchange(watches_loader, false)) {
        const Rebinding back{"free", reinterpret_cast<void*>(free_for_loader),
                             reinterpret_cast<void*>(loader_free)};
        rebind_variables(loader_range.start, {&back, 1});
    }
    const bool is_exported = exports_allocator();
    for (size_t i = 0; i < allocator_functions.size(); ++i) {
        const AllocatorFunction& function = allocator_functions[i];
        if (function.reach == Reach::exported && is_exported) {
            // Any other library might look glibc's up in order to forward to it.
            const Definition next = find_next(function.name);
            if (next && next.module == allocators[0]) redirect_lookups(next, allocator_wrapper(i));
        } else if (function.reach == Reach::exported || allocators[1] != nullptr) {
            const Definition first = find_first(function.name);
            if (function.reach == Reach::exported ? static_cast<bool>(first)
                                                  : is_from_replacement(first)) {
                redirect(i, first);
            }
        }
    }
    rebind_all();
}

void restore_allocator() {
    if (exports_allocator()) return;
    for (size_t i = 0; i < count; ++i) {
        restore_lookups(redirections[i].definition, redirections[i].original);
        std::swap(rebindings[i].from, rebindings[i].to);
    }
    rebind_all();
    count = 0;
    allocators = {};
}

bool is_in_allocator(uint64_t address) {
    return std::ranges::any_of(allocator_ranges,
                               [&](AddressRange range) { return range.contains(address); });
}

}  // namespace sonde::agent
