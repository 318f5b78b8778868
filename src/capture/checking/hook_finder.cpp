#include "capture/checking/hook_finder.h"

#include <fmt/core.h>

#include "base/text.h"
#include "capture/process/loaded_modules.h"

namespace sonde::capture {
namespace {

void note_habits(const ModuleHooks& hooks, ImageHooks& image) {
    // A malloc that runs must go on hearing of what `new` allocates.
    image.replaces_operators |= hooks.operators == ModuleHooks::Operators::replacements ||
                                hooks.allocator >= ModuleHooks::Allocator::wrapper;
    image.uses_unserved_mimalloc |= hooks.imports_unserved_mimalloc;
}

bool takes_block(wire::Hooked function) {
    using wire::Hooked;
    return function == Hooked::realloc || function == Hooked::reallocarray ||
           function == Hooked::realloc_aligned || function == Hooked::free ||
           function == Hooked::free_sized || function == Hooked::malloc_usable_size ||
           (function >= Hooked::scalar_delete && function <= Hooked::sized_aligned_array_delete);
}

}  // namespace

profile::Warning ImageHooks::warning(const std::string& name) const {
    using Allocator = ModuleHooks::Allocator;
    const auto say = [&](const std::string& cause, const char* remedy) {
        return profile::Warning{
            "heap-not-visible",
            fmt::format("the heap of {} was not checked for overruns, bad frees or leaks: {}.",
                        name, cause),
            remedy};
    };
    switch (unseen ? unseen->why : Allocator::none) {
        case Allocator::stripped:
            return say("it is stripped, and has its allocator linked in",
                       "Check a build that has its symbols, or install its debug file.");
        case Allocator::declined:
            return say(
                fmt::format("--soname-synonyms leaves out the allocator in {}", unseen->module),
                "Run without that option.");
        case Allocator::unserved:
            return say("it uses functions of mimalloc that only mimalloc's own heap can serve",
                       "Build it with the system's allocator.");
        case Allocator::wrapper:
            return say(fmt::format("the malloc in {} never called the C library's", unseen->module),
                       "If it is an allocator, give its soname in --soname-synonyms=somalloc=NAME, "
                       "or NONE for the program. Build without -fsanitize.");
        default:
            return say("no malloc was found in it",
                       "Describe its own allocator's blocks with VALGRIND_MALLOCLIKE_BLOCK.");
    }
}

const ModuleHooks& HookFinder::hooks_of(const Module& module) {
    const auto [entry, is_new] = modules_.try_emplace(&module);
    if (is_new && module.file) entry->second = find_module_hooks(module.file, allocator_soname_);
    return entry->second;
}

// A library's constructors run before any of the program's own code.
void HookFinder::look_round(pid_t pid, ImageHooks& image) {
    if (std::exchange(image.has_looked_round, true)) return;
    for (const LoadedModule& loaded : find_loaded_modules(pid, read_maps(pid), catalog_)) {
        const ModuleHooks& hooks = hooks_of(*loaded.module);
        if (!hooks.is_static_program) note_habits(hooks, image);  // That is the translator.
    }
}

void HookFinder::answer(const Module* module, const wire::CodeMessage& code, pid_t pid,
                        ImageHooks& image, wire::ImageChecks& checks) {
    using Allocator = ModuleHooks::Allocator;
    checks.hook_count = checks.may_scan_past_blocks = 0;
    if (module == nullptr) return;
    const ModuleHooks& hooks = hooks_of(*module);
    const bool has_operators = hooks.operators != ModuleHooks::Operators::none;
    if (!hooks.is_static_program && (has_operators || hooks.is_mimalloc)) look_round(pid, image);
    note_habits(hooks, image);
    if (hooks.is_program) image.program = module->row.path;

    const bool is_unserved = hooks.is_mimalloc && image.uses_unserved_mimalloc;
    const Allocator allocator = is_unserved ? Allocator::unserved : hooks.allocator;
    const std::string name(base::file_name(module->row.path));
    image.has_taken_allocator |= allocator == Allocator::taken;
    if (allocator == Allocator::wrapper) image.wrapper = name;
    if (allocator > Allocator::wrapper) image.unseen = {name, allocator};

    // The library's forms call each other, and so reach a replacement only if they run.
    const bool leaves_operators =
        hooks.operators == ModuleHooks::Operators::standard && image.replaces_operators;
    uint32_t count = 0;
    for (const HookSite& site : hooks.sites) {
        if (site.offset - code.file_offset >= code.end - code.start || count == wire::most_hooks ||
            (is_unserved && is_of_heap(site.function)) ||
            (leaves_operators && is_operator(site.function))) {
            continue;
        }
        checks.hooks[count++] = {
            .address = code.start + (site.offset - code.file_offset),
            .function = site.function,
            .is_resolver = site.is_resolver,
            .is_any_family = hooks.mixes_families || image.replaces_operators,
            .passes_on_foreign = hooks.is_mimalloc && takes_block(site.function)};
    }
    checks.hook_count = count;
    checks.may_scan_past_blocks = hooks.may_scan_past_blocks ? 1 : 0;
}

const HookSite* HookFinder::site_at(Place place) const {
    const auto found = modules_.find(place.module);
    return found != modules_.end() ? found->second.site_at(place.offset) : nullptr;
}

}  // namespace sonde::capture
