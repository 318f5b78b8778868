// One program holds every target, since each link is slow. `--target=NAME` chooses one, and without
// that it lists them with their seeds. libFuzzer leaves alone the options that start with two
// dashes.
#include <fmt/core.h>
#include <sys/time.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <span>

#include "formats/import/readers.h"
#include "fuzz/choices.h"
#include "fuzz/mutations.h"
#include "fuzz/support.h"
#include "fuzz/targets.h"
#include "store/reader.h"

namespace sonde::fuzz {
namespace {

struct Target {
    std::string_view name;
    std::string_view seeds;  // Their folder.
    void (*run)(std::string_view bytes);
    void (*mutate)(std::string& bytes, Random& random);
    // A target for one format passes over the others, so that its time goes into its own.
    bool (*accepts)(std::string_view bytes) = [](std::string_view /*bytes*/) { return true; };
};

constexpr auto targets = std::to_array<Target>({
    {"recording", "profiles", read_profile, mutate_recording, store::is_recording},
    {"perf-data", "profiles", read_profile, mutate_binary, formats::is_perf_data},
    {"perf-script", "profiles", read_profile, mutate_text, formats::is_perf_script},
    {"folded", "profiles", read_profile, mutate_text, formats::is_folded},
    {"pprof", "profiles", read_profile, mutate_message, formats::is_pprof},
    {"speedscope", "profiles", read_profile, mutate_text, formats::is_speedscope},
    {"gdb", "profiles", read_profile, mutate_text, formats::is_gdb},
    {"instruments", "profiles", read_profile, mutate_text, formats::is_instruments},
    {"callgrind", "profiles", read_profile, mutate_text, formats::is_callgrind},
    {"gprof", "profiles", read_profile, mutate_text, formats::is_gprof},
    {"gmon", "profiles", read_profile, mutate_binary, formats::is_gmon},
    {"heaptrack", "profiles", read_profile, mutate_text, formats::is_heaptrack},
    {"massif", "profiles", read_profile, mutate_text, formats::is_massif},
    {"wrappings", "wrappings", read_profile, mutate_binary},
    {"elf", "elf", read_elf, mutate_binary},
    {"cfi", "cfi", read_call_frames, mutate_binary},
    {"symbol-lists", "symbol-lists", read_symbol_lists, mutate_text},
    {"core", "core", read_core, mutate_binary},
    {"suppressions", "suppressions", read_suppressions, mutate_text},
    {"viewer", "viewer", ask_viewer, mutate_text},
});

const Target* chosen_target = nullptr;

void choose_target(std::span<char*> words) {
    for (const std::string_view word : words) {
        if (word == "--every-view") Choices::takes_every_view = true;
        for (const Target& target : targets) {
            if (word == fmt::format("--target={}", target.name)) chosen_target = &target;
        }
    }
    if (chosen_target != nullptr) return;
    for (const Target& target : targets) fmt::print("{} {}\n", target.name, target.seeds);
    std::exit(words.size() == 1 ? 0 : base::status_bad_input);
}

// libFuzzer keeps only inputs that reach something new. A build without traced coverage would so
// have no corpus, but for a counter of each seed's own.
[[gnu::section("__libfuzzer_extra_counters"), gnu::used]] std::array<uint8_t, 256> seed_counters;
size_t counted_seeds = 0;

// libFuzzer's own limit is on the clock, so a busy machine would make it report hangs.
void limit_cpu_time(time_t seconds) {
    std::signal(SIGPROF, [](int) { require(false, "the input is read in time"); });
    const itimerval limit{.it_value = {.tv_sec = seconds}};
    setitimer(ITIMER_PROF, &limit, nullptr);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are libFuzzer's.
extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
    unsetenv("DEBUGINFOD_URLS");                // No input may lead to a download.
    setenv("PERF_BUILDID_DIR", "programs", 1);  // For seeds that were made in another folder.
    choose_target({*words, static_cast<size_t>(*count)});
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    constexpr time_t most_seconds = 10;
    const std::string_view bytes(reinterpret_cast<const char*>(data), size);
    limit_cpu_time(most_seconds);
    if (chosen_target->accepts(bytes)) {
        if (counted_seeds < seed_counters.size()) seed_counters[counted_seeds++] = 1;
        attempt([&] { chosen_target->run(bytes); });
    }
    limit_cpu_time(0);
    return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
    std::string bytes(reinterpret_cast<const char*>(data), size);
    Random random(seed);
    counted_seeds = seed_counters.size();
    chosen_target->mutate(bytes, random);
    return bytes.copy(reinterpret_cast<char*>(data), room);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace sonde::fuzz
