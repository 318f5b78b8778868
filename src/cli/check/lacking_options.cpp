#include <array>

#include "cli/check/option_table.h"

namespace sonde::cli {
namespace {

constexpr std::string_view no_gdbserver = "Sonde has no gdbserver";
constexpr std::string_view no_dumps =
    "Sonde dumps and zeroes only when the program asks, by CALLGRIND_DUMP_STATS and its kin";
constexpr std::string_view plain_caches = "the cache model counts only accesses and misses";
constexpr std::string_view by_function = "each function is written once, for all of its callers";
constexpr std::string_view own_symbols =
    "Sonde finds debug files by build id, by debug link and through debuginfod";

constexpr auto lacking_table = std::to_array<LackingOption>({
    // These work round limits that Sonde does not have.
    {tools::all, "fair-sched", "no|yes|try"},
    {tools::all, "keep-debuginfo", "no|yes"},
    {tools::all, "max-threads", "*"},
    {tools::all, "max-stackframe", "*"},
    {tools::all, "valgrind-stacksize", "*"},
    {tools::all, "num-transtab-sectors", "*"},
    {tools::all, "avg-transtab-entry-size", "*"},
    {tools::all, "aspace-minaddr", "*"},
    {tools::all, "smc-check", "none|stack|stack-only|all|all-non-file"},
    {tools::all, "px-default", "*"},
    {tools::all, "px-file-backed", "*"},
    {tools::all, "vex-iropt-register-updates", "*"},
    {tools::all, "vex-guest-max-insns", "*"},
    {tools::all, "sigill-diagnostics", "no|yes"},
    {tools::all, "show-emwarns", "no|yes"},
    {tools::all, "dsymutil", "no|yes"},
    {tools::all, "resync-filter", "no|yes|verbose"},
    {tools::memcheck, "expensive-definedness-checks", "no|auto|yes"},
    {tools::all, "default-suppressions", "no|yes"},
    {tools::callgrind, "compress-pos", "no|yes"},

    {tools::all, "vgdb", "no", no_gdbserver},
    {tools::all, "vgdb-error", "999999999", no_gdbserver},
    {tools::all, "vgdb-stop-at", "none", no_gdbserver},
    {tools::all, "vgdb-poll", "", no_gdbserver},
    {tools::all, "vgdb-prefix", "", no_gdbserver},
    {tools::all, "vgdb-shadow-registers", "no", no_gdbserver},
    {tools::all, "sym-offsets", "no", "frames are shown by function and line"},
    {tools::all, "input-fd", "0", "Sonde asks no questions"},
    {tools::all, "main-stacksize", "", "the stack's size is that of `ulimit -s`"},
    {tools::all, "extra-debuginfo-path", "", own_symbols},
    {tools::all, "debuginfo-server", "", own_symbols},
    {tools::all, "allow-mismatched-debuginfo", "no", own_symbols},
    {tools::all, "enable-debuginfod", "yes", "empty DEBUGINFOD_URLS to turn downloads off"},
    {tools::all, "read-var-info", "no", "Sonde does not name local variables"},
    {tools::all, "sim-hints", "none", "system calls go to the kernel as they are"},
    {tools::all, "kernel-variant", "none", "system calls go to the kernel as they are"},
    {tools::all, "modify-fds", "no", "descriptors keep the numbers that the kernel gives"},
    {tools::all, "merge-recursive-frames", "0", "stacks keep all of their frames"},
    {tools::all, "require-text-symbol", "", "Sonde requires no symbols"},
    {tools::all, "unw-stack-scan-thresh", "0", "stacks are found by their unwind tables"},
    {tools::all, "unw-stack-scan-frames", "", "stacks are found by their unwind tables"},
    {tools::all, "stats", "no", "it is for debugging Valgrind itself"},
    {tools::all, "trace-signals", "no", "it is for debugging Valgrind itself"},
    {tools::all, "trace-syscalls", "no", "it is for debugging Valgrind itself"},
    {tools::all, "trace-malloc", "no", "it is for debugging Valgrind itself"},
    {tools::all, "xtree-memory", "none", "use `sonde record --heap`, and export it for Callgrind"},
    {tools::all, "xtree-memory-file", "", "use `sonde record --heap`, and export it for Callgrind"},
    {tools::all, "realloc-zero-bytes-frees", "yes", "a realloc to 0 bytes frees, as in glibc"},

    {tools::memcheck, "freelist-big-blocks", "", "freed blocks are reused oldest first"},
    {tools::memcheck, "show-realloc-size-zero", "no", "a realloc to 0 bytes is taken for a free"},
    {tools::memcheck, "keep-stacktraces", "alloc-and-free", "Sonde keeps both stacks of a block"},
    {tools::memcheck, "workaround-gcc296-bugs", "no", "suppress those errors instead"},
    {tools::memcheck, "ignore-range-below-sp", "", "suppress those errors instead"},

    {tools::massif, "heap", "yes", "the heap is always counted"},
    {tools::massif, "stacks", "no", "`sonde report --view timeline --stacks` shows them"},
    {tools::massif, "redzone-size", "", "only --tool=memcheck has gaps between blocks"},

    {tools::callgrind, "dump-before", "", no_dumps},
    {tools::callgrind, "dump-after", "", no_dumps},
    {tools::callgrind, "zero-before", "", no_dumps},
    {tools::callgrind, "dump-every-bb", "0", no_dumps},
    {tools::callgrind, "combine-dumps", "no", "each dump has a file of its own"},
    {tools::callgrind, "collect-bus", "no", "atomic instructions are not counted apart"},
    {tools::callgrind, "collect-systime", "no", "`sonde count --time` measures time in calls"},
    {tools::callgrind, "separate-callers", "0", by_function},
    {tools::callgrind, "separate-recs", "1", by_function},
    {tools::callgrind, "skip-plt", "yes", "a linkage table's stub counts at its call"},
    {tools::callgrind, "skip-direct-rec", "yes", by_function},
    {tools::callgrind, "simulate-wb", "no", plain_caches},
    {tools::callgrind, "simulate-hwpref", "no", plain_caches},
    {tools::callgrind, "cacheuse", "no", plain_caches},
});

}  // namespace

std::span<const LackingOption> lacking_options() { return lacking_table; }

}  // namespace sonde::cli
