// What the user can choose for `sonde check`.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "profile/findings.h"
#include "wire/checks.h"

namespace sonde::capture {

// A set of profile::LeakKind.
using LeakKinds = uint8_t;
constexpr LeakKinds bit_of(profile::LeakKind kind) { return 1 << static_cast<int>(kind); }
inline constexpr LeakKinds all_leak_kinds = 15;

// Follows one image's heap in CheckMode::heap_profile.
class HeapWatcher {
public:
    // A stack's first frame is the allocating function. The result lasts until `end` returns.
    using NameStack = std::function<const profile::NamedStack&(wire::StackNumber)>;

    virtual ~HeapWatcher() = default;

    // For a child, at the moment of the fork. It gets no other call if the fork fails.
    virtual std::unique_ptr<HeapWatcher> fork() const = 0;
    virtual void start(const profile::CheckStart& start, NameStack name_stack) = 0;
    virtual void add(const wire::HeapEventMessage& event) = 0;
    virtual void end(uint64_t instructions, bool is_exec) = 0;
};

struct Checking {
    enum class LeakSearch : uint8_t { no, summary, full };
    // The layouts in which a pointer into a block counts as one to its start.
    enum Heuristic : uint8_t {
        std_string = 1,
        length64 = 2,
        new_array = 4,
        multiple_inheritance = 8,
        all_heuristics = 15,
    };

    wire::CheckSettings settings{.mode = wire::CheckMode::addresses};
    uint64_t code_cache_bytes = 0;  // 0 for the translator's own choice.

    std::vector<std::string> suppression_files;
    // As in --soname-synonyms=somalloc=PATTERN: also take over the allocator of the libraries whose
    // sonames match, or with "NONE" the program's. "nouserintercepts" leaves only libc's and
    // libstdc++'s.
    std::string allocator_soname;

    LeakSearch leak_search = LeakSearch::full;
    LeakKinds shown_leaks =
        bit_of(profile::LeakKind::definite) | bit_of(profile::LeakKind::possible);
    LeakKinds error_leaks = bit_of(profile::LeakKind::definite);  // Only in a full search.
    uint8_t heuristics = all_heuristics;
    uint32_t leak_resolution = 0;  // The frames that tell loss records apart, or 0 for all.
    bool shows_standard_descriptors = false;

    bool shows_mismatched_frees = true;
    bool shows_realloc_to_zero = true;
    // Within one call from the user's code into a library, the uses of undefined data are one
    // error, and so are the bad reads, or writes, of one block.
    bool merges_within_libraries = true;
    bool lists_imprecise_rules = false;  // Even if no undefined data was reported.
    bool shows_below_main = false;
    bool shows_inlined = true;
    bool demangles = true;
    std::vector<wire::AddressRange> ignored_ranges;  // No access there is an error.
    bool has_error_limit = true;  // A process reports at most 1,000 different errors.
    // From its so-manieth report on, an error stops a process for good, for a debugger. 0 is never.
    uint64_t stop_from_error = 0;
    bool exits_on_first_error = false;  // That process is killed.

    std::function<std::unique_ptr<HeapWatcher>()> make_heap_watcher;  // For heap_profile.
};

}  // namespace sonde::capture
