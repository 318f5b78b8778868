#include <algorithm>
#include <bit>
#include <climits>

#include "capture/counting/cache_geometry.h"
#include "cli/check/option_table.h"

namespace sonde::cli {
namespace {

using capture::bit_of;
using capture::CacheLevel;
using profile::LeakKind;
using Value = const OptionValue&;

capture::LeakKinds leak_kinds_in(Value value) {
    return value.set_of({"definite", "indirect", "possible", "reachable"});
}

void choose_leak_search(Choices& choices, Value value) {
    using Search = capture::Checking::LeakSearch;
    constexpr std::array searches = {Search::no, Search::summary, Search::full, Search::full};
    choices.checking.leak_search = searches[value.one_of({"no", "summary", "full", "yes"})];
}

void choose_reachable(Choices& choices, Value value) {
    capture::LeakKinds& shown = choices.checking.shown_leaks;
    shown = value.is_yes() ? capture::all_leak_kinds
                           : shown & ~(bit_of(LeakKind::reachable) | bit_of(LeakKind::indirect));
}

void choose_possibly_lost(Choices& choices, Value value) {
    capture::LeakKinds& shown = choices.checking.shown_leaks;
    constexpr capture::LeakKinds possible = bit_of(LeakKind::possible);
    shown = value.is_yes() ? shown | possible : shown & ~possible;
}

void choose_descriptors(Choices& choices, Value value) {
    choices.checking.settings.tracks_descriptors = value.one_of({"no", "yes", "all"}) != 0;
    choices.checking.shows_standard_descriptors = value.text == "all";
}

void choose_markers(Choices& choices, Value value) {
    const size_t comma = value.text.find(',');
    if (comma == value.text.npos) value.fail("two lines with a comma between them");
    choices.text.begin_marker = value.text.substr(0, comma);
    choices.text.end_marker = value.text.substr(comma + 1);
}

void choose_alignment(Choices& choices, Value value) {
    const uint64_t alignment = value.number(16, 4096);
    if (!std::has_single_bit(alignment)) value.fail("a power of two");
    choices.checking.settings.alignment = alignment;
}

void add_ignored_ranges(Choices& choices, Value value) {
    for (const std::string& range : value.list()) {
        const size_t dash = range.find('-');
        if (dash == range.npos) value.fail("ranges such as 0x1000-0x1fff");
        const auto address = [&](const std::string& text) {
            return OptionValue{value.name, text}.hexadecimal(UINT64_MAX - 1);
        };
        const uint64_t first = address(range.substr(0, dash));
        const uint64_t last = address(range.substr(dash + 1));
        if (last < first) value.fail("each range to end after its start");
        choices.checking.ignored_ranges.push_back({first, last + 1});
    }
}

void choose_synonyms(Choices& choices, Value value) {
    constexpr std::string_view key = "somalloc=";
    if (!value.text.starts_with(key) || value.list().size() != 1 || value.text == key) {
        value.fail("somalloc=PATTERN");
    }
    choices.checking.allocator_soname = value.text.substr(key.size());
}

void choose_first_stop(Choices& choices, Value value) {
    choices.checking.stop_from_error = value.number(0, INT_MAX);
    if (choices.checking.stop_from_error != 0) return;
    choices.unhonoured.emplace_back(
        "--vgdb-error=0 has no effect: Sonde has no gdbserver to wait in. With --vgdb-error=1, "
        "the program stops at its first error for `gdb -p`.");
}

void choose_geometry(Choices& choices, Value value) {
    capture::Counting& counting = choices.grind.counting;
    if (value.name == "I1") counting.i1 = capture::parse_geometry(CacheLevel::i1, value.text);
    if (value.name == "D1") counting.d1 = capture::parse_geometry(CacheLevel::d1, value.text);
    if (value.name.starts_with('L')) {
        counting.ll = capture::parse_geometry(CacheLevel::ll, value.text);
    }
}

void choose_cache_simulation(Choices& choices, Value value) {
    choices.grind.simulates_caches = value.is_yes();
}

void choose_start(Choices& choices, Value value) {
    choices.grind.counting.starts_stopped = !value.is_yes();
}

void choose_profile_file(Choices& choices, Value value) { choices.profile_file = value.word(); }

constexpr Tools grind_tools = tools::callgrind | tools::cachegrind;
constexpr std::string_view leak_words = "all|none|definite|indirect|possible|reachable";

constexpr ValgrindOption heading(std::string_view text) { return {.help = text}; }

// clang-format off
constexpr auto honoured_table = std::to_array<ValgrindOption>({
    heading("Leaks"),
    {tools::memcheck, "leak-check", "no|summary|full",
     "Search for leaks at the end; with full, show where each was allocated {full|summary}",
     choose_leak_search},
    {tools::memcheck, "show-leak-kinds", "KINDS",
     "The leaks to show: all, none, or some of definite,indirect,possible,reachable "
     "{definite,possible}",
     [](Choices& c, Value v) { c.checking.shown_leaks = leak_kinds_in(v); }, leak_words},
    {tools::memcheck, "errors-for-leak-kinds", "KINDS",
     "The leaks that count as errors {definite|definite,possible}",
     [](Choices& c, Value v) { c.checking.error_leaks = leak_kinds_in(v); }, leak_words},
    {tools::memcheck, "show-reachable", "yes|no", "With yes, show all four kinds of leak",
     choose_reachable},
    {tools::memcheck, "show-possibly-lost", "yes|no", "With no, leave out the possible leaks {yes}",
     choose_possibly_lost},
    {tools::memcheck, "leak-resolution", "low|med|high",
     "Tell leaks apart by 2 frames, by 4, or by all {high}",
     [](Choices& c, Value v) {
         c.checking.leak_resolution = 2 * v.one_of({"high", "low", "med"});
     }},
    {tools::memcheck, "leak-check-heuristics", "LIST",
     "The inner pointers that keep a block reachable: all, none, or some of "
     "stdstring,length64,newarray,multipleinheritance {all}",
     [](Choices& c, Value v) {
         c.checking.heuristics =
             v.set_of({"stdstring", "length64", "newarray", "multipleinheritance"});
     },
     "all|none|stdstring|length64|newarray|multipleinheritance"},
    {tools::memcheck, "xtree-leak", "yes|no",
     "Also write the leaks of all kinds as a call graph, in Callgrind's format {no}",
     [](Choices& c, Value v) { c.has_leak_tree = v.is_yes(); }},
    {tools::memcheck, "xtree-leak-file", "FILE", "Where to write them {xtleak.kcg.%p}",
     [](Choices& c, Value v) { c.leak_tree_file = v.word(); }},

    heading("What to check"),
    {tools::memcheck, "undef-value-errors", "yes|no",
     "Report uses of uninitialised values. It runs faster without {yes}",
     [](Choices& c, Value v) {
         c.checking.settings.mode =
             v.is_yes() ? wire::CheckMode::definedness : wire::CheckMode::addresses;
     }},
    {tools::memcheck, "track-origins", "yes|no",
     "Say where each uninitialised value came from {no}",
     [](Choices& c, Value v) { c.checking.settings.tracks_origins = v.is_yes(); }},
    {tools::memcheck, "track-fds", "yes|no|all",
     "List the descriptors that are left open; with all, also 0, 1 and 2 {no}",
     choose_descriptors},
    {tools::memcheck, "partial-loads-ok", "yes|no",
     "Allow an aligned load that is partly outside its block {yes}",
     [](Choices& c, Value v) { c.checking.settings.allows_partial_loads = v.is_yes(); }},
    {tools::memcheck, "show-mismatched-frees", "yes|no",
     "Report a block that is freed by the wrong function {yes}",
     [](Choices& c, Value v) { c.checking.shows_mismatched_frees = v.is_yes(); }},
    {tools::memcheck, "ignore-ranges", "0xA-0xB,...", "Allow any access to these addresses",
     add_ignored_ranges},

    heading("The allocator"),
    {tools::memcheck, "freelist-vol", "BYTES",
     "How much freed memory is kept from reuse, to catch late uses {20000000}",
     [](Choices& c, Value v) { c.checking.settings.quarantine_bytes = v.number(0, 1ULL << 40); }},
    {tools::memcheck, "redzone-size", "BYTES", "The gap before and after each block {16}",
     [](Choices& c, Value v) { c.checking.settings.redzone_bytes = v.number(0, 4096); }},
    {tools::memcheck | tools::massif, "alignment", "BYTES", "The least alignment of a block {16}",
     choose_alignment},
    {tools::memcheck, "malloc-fill", "HEX", "Fill new blocks with this byte",
     [](Choices& c, Value v) { c.checking.settings.malloc_fill = v.hexadecimal(0xff); }},
    {tools::memcheck, "free-fill", "HEX", "Fill freed blocks with this byte",
     [](Choices& c, Value v) { c.checking.settings.free_fill = v.hexadecimal(0xff); }},
    {tools::all, "soname-synonyms", "somalloc=PATTERN",
     "The library whose allocator to take over, or NONE for the program's own", choose_synonyms},
    {tools::all, "run-libc-freeres", "yes|no",
     "Have the C library free its own blocks at exit {yes}",
     [](Choices& c, Value v) { c.checking.settings.frees_libc_memory = v.is_yes(); }},
    {tools::all, "run-cxx-freeres", "yes|no",
     "Have the C++ library free its own blocks at exit {yes}",
     [](Choices& c, Value v) { c.checking.settings.frees_libstdcxx_memory = v.is_yes(); }},

    heading("Errors"),
    {tools::memcheck, "error-exitcode", "N",
     "The exit status if there were errors, or 0 for the program's own {1|0}",
     [](Choices& c, Value v) { c.error_status = v.text == "-1" ? 0 : v.number(0, INT32_MAX) % 256; }},
    {tools::memcheck, "exit-on-first-error", "yes|no", "End a process at its first error {no}",
     [](Choices& c, Value v) { c.checking.exits_on_first_error = v.is_yes(); }},
    {tools::memcheck, "vgdb-error", "N",
     "Leave the program stopped at its Nth different error, for a debugger",
     choose_first_stop},
    {tools::memcheck, "error-limit", "yes|no", "Show at most 1,000 different errors {yes}",
     [](Choices& c, Value v) { c.checking.has_error_limit = v.is_yes(); }},
    {tools::memcheck, "suppressions", "FILE",
     "Leave out the errors that this file describes. It can be repeated",
     [](Choices& c, Value v) { c.checking.suppression_files.push_back(v.word()); }},
    {tools::memcheck, "gen-suppressions", "yes|no|all",
     "Print a suppression after each error, without asking {no}",
     [](Choices& c, Value v) { c.text.generates_suppressions = v.one_of({"no", "yes", "all"}); }},
    {tools::memcheck, "show-error-list", "yes|no",
     "End with each error's count, and the suppressions that were used. Also -s {no}",
     [](Choices& c, Value v) { c.text.lists_errors = v.one_of({"no", "yes", "all"}); }},
    {tools::memcheck, "error-markers", "BEGIN,END", "Print these lines around each error",
     choose_markers},

    heading("Stacks"),
    {tools::memcheck, "num-callers", "N", "The most frames in a stack {24|12}",
     [](Choices& c, Value v) {
         c.checking.settings.stack_depth = v.number(1, wire::most_stack_depth);
     }},
    {tools::all, "show-below-main", "yes|no", "Show the frames that lead to main {no}",
     [](Choices& c, Value v) { c.checking.shows_below_main = v.is_yes(); }},
    {tools::all, "read-inline-info", "yes|no", "Show inlined functions {yes}",
     [](Choices& c, Value v) { c.checking.shows_inlined = v.is_yes(); }},
    {tools::all, "demangle", "yes|no", "Show C++ and Rust names as in the source {yes}",
     [](Choices& c, Value v) { c.text.demangles = c.checking.demangles = v.is_yes(); }},
    {tools::memcheck, "fullpath-after", "TEXT",
     "Show source files with their paths, from after this text",
     [](Choices& c, Value v) { c.text.path_cuts.push_back(v.text); }},

    heading("Child processes"),
    {tools::all, "trace-children", "yes|no", "Follow into the programs that it executes {yes|no}",
     [](Choices& c, Value v) { c.children.follows_exec = v.is_yes(); }},
    {tools::all, "trace-children-skip", "PATTERN,...",
     "But not into those whose paths match, with * and ?",
     [](Choices& c, Value v) { c.children.skipped_programs = v.list(); }},
    {tools::all, "trace-children-skip-by-arg", "PATTERN,...",
     "Nor into those with an argument that matches",
     [](Choices& c, Value v) { c.children.skipped_arguments = v.list(); }},
    {tools::all, "child-silent-after-fork", "yes|no",
     "Say nothing of a child between its fork and its exec {no}",
     [](Choices& c, Value v) { c.children.silences_forks = v.is_yes(); }},

    heading("The log"),
    {tools::all, "log-file", "FILE",
     "Print to this file, with %p for the process id and %q{VAR} for a variable",
     [](Choices& c, Value v) { c.log = Destination::file(v); }},
    {tools::all, "log-fd", "N", "Print to this descriptor {2}",
     [](Choices& c, Value v) { c.log = Destination::descriptor(v); }},
    {tools::all, "log-socket", "IP:PORT", "Print to this TCP listener",
     [](Choices& c, Value v) { c.log = Destination::socket(v); }},
    {tools::all, "time-stamp", "yes|no", "Give each line the time since the start {no}",
     [](Choices& c, Value v) { c.has_time_stamps = v.is_yes(); }},
    {tools::memcheck, "xml", "yes|no", "Write Valgrind's XML, to one of the next three {no}",
     [](Choices& c, Value v) { c.has_xml = v.is_yes(); }},
    {tools::memcheck, "xml-file", "FILE", "As --log-file, for the XML",
     [](Choices& c, Value v) { c.xml = Destination::file(v); }},
    {tools::memcheck, "xml-fd", "N", "As --log-fd, for the XML",
     [](Choices& c, Value v) { c.xml = Destination::descriptor(v); }},
    {tools::memcheck, "xml-socket", "IP:PORT", "As --log-socket, for the XML",
     [](Choices& c, Value v) { c.xml = Destination::socket(v); }},
    {tools::memcheck, "xml-user-comment", "TEXT", "Add this to the XML",
     [](Choices& c, Value v) { c.xml_comment = v.text; }},

    heading("Massif"),
    {tools::massif, "massif-out-file", "FILE", "The file to write {massif.out.%p}",
     choose_profile_file},
    {tools::massif, "time-unit", "i|ms|B",
     "Count time in instructions, milliseconds, or bytes allocated and freed {i}",
     [](Choices& c, Value v) {
         c.massif.clock = static_cast<MassifChoices::Clock>(v.one_of({"i", "ms", "B"}));
     }},
    {tools::massif, "pages-as-heap", "yes|no", "Count mapped pages in place of blocks {no}",
     [](Choices& c, Value v) { c.massif.counts_pages = v.is_yes(); }},
    {tools::massif, "heap-admin", "BYTES", "What the allocator adds to each block {8}",
     [](Choices& c, Value v) { c.massif.admin_bytes = v.number(0, 1024); }},
    {tools::massif, "depth", "N", "The most frames in a tree {30}",
     [](Choices& c, Value v) { c.massif.depth = v.number(1, wire::most_stack_depth); }},
    {tools::massif, "alloc-fn", "FUNCTION", "Charge this function's blocks to its callers",
     [](Choices& c, Value v) { c.massif.allocators.push_back(v.word()); }},
    {tools::massif, "ignore-fn", "FUNCTION", "Leave out the blocks that this function allocates",
     [](Choices& c, Value v) { c.massif.ignored.push_back(v.word()); }},
    {tools::massif, "threshold", "PERCENT", "Merge the places that hold less than this {1.0}",
     [](Choices& c, Value v) { c.massif.threshold = v.fraction(); }},
    {tools::massif, "peak-inaccuracy", "PERCENT", "How far below the true peak it may be {1.0}",
     [](Choices& c, Value v) { c.massif.peak_inaccuracy = v.fraction(); }},
    {tools::massif, "detailed-freq", "N", "Give every Nth snapshot a tree {10}",
     [](Choices& c, Value v) { c.massif.detailed_every = v.number(1, 1'000'000); }},
    {tools::massif, "max-snapshots", "N", "The most snapshots to keep {100}",
     [](Choices& c, Value v) { c.massif.most_snapshots = v.number(10, 1000); }},

    heading("Counting"),
    {tools::callgrind, "callgrind-out-file", "FILE", "The file to write {callgrind.out.%p}",
     choose_profile_file},
    {tools::cachegrind, "cachegrind-out-file", "FILE", "The file to write {cachegrind.out.%p}",
     choose_profile_file},
    {grind_tools, "cache-sim", "yes|no", "Simulate the caches {no, unless one is given}",
     choose_cache_simulation},
    {tools::callgrind, "simulate-cache", "yes|no", "The same as --cache-sim",
     choose_cache_simulation},
    {grind_tools, "branch-sim", "yes|no", "Simulate branch prediction {no}",
     [](Choices& c, Value v) { c.grind.counting.simulates_branches = v.is_yes(); }},
    {grind_tools, "I1", "SIZE,WAYS,LINE", "The first-level instruction cache {this CPU's}",
     choose_geometry},
    {grind_tools, "D1", "SIZE,WAYS,LINE", "The first-level data cache {this CPU's}",
     choose_geometry},
    {grind_tools, "LL", "SIZE,WAYS,LINE", "The last-level cache {this CPU's}", choose_geometry},
    {grind_tools, "L2", "SIZE,WAYS,LINE", "The same as --LL",
     choose_geometry},
    {tools::callgrind, "instr-atstart", "yes|no",
     "With no, count nothing until the program asks to start {yes}", choose_start},
    {tools::cachegrind, "instr-at-start", "yes|no",
     "With no, count nothing until the program asks to start {yes}", choose_start},
    {tools::callgrind, "collect-atstart", "yes|no",
     "With no, count nothing in a thread until it toggles counting {yes}",
     [](Choices& c, Value v) { c.grind.collects_at_start = v.is_yes(); }},
    {tools::callgrind, "toggle-collect", "FUNCTION",
     "Count only inside this function. It takes * and ?, and can be repeated",
     [](Choices& c, Value v) {
         c.grind.toggled.push_back(v.word());
         c.grind.collects_at_start = false;
     }},
    {tools::callgrind, "fn-skip", "FUNCTION", "Charge this function to its callers",
     [](Choices& c, Value v) { c.grind.skipped.push_back(v.word()); }},
    {tools::callgrind, "separate-threads", "yes|no", "Write a file for each thread {no}",
     [](Choices& c, Value v) { c.grind.separates_threads = v.is_yes(); }},
    {tools::callgrind, "dump-instr", "yes|no", "Write costs by instruction {no}",
     [](Choices& c, Value v) { c.grind.has_addresses = v.is_yes(); }},
    {tools::callgrind, "dump-line", "yes|no", "Write costs by line {yes}",
     [](Choices& c, Value v) { c.grind.has_lines = v.is_yes(); }},
    {tools::callgrind, "collect-jumps", "yes|no", "Write the jumps that were taken {no}",
     [](Choices& c, Value v) { c.grind.has_jumps = v.is_yes(); }},
    {tools::callgrind, "trace-jump", "yes|no", "The same as --collect-jumps",
     [](Choices& c, Value v) { c.grind.has_jumps = v.is_yes(); }},
    {tools::callgrind, "compress-strings", "yes|no", "Write each name only once {yes}",
     [](Choices& c, Value v) { c.grind.numbers_names = v.is_yes(); }},
});
// clang-format on

}  // namespace

std::span<const ValgrindOption> honoured_options() { return honoured_table; }

}  // namespace sonde::cli
