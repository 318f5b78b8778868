#include "analysis/warnings.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <optional>

#include "analysis/arithmetic.h"
#include "analysis/counts/count_warnings.h"
#include "analysis/own_code.h"
#include "analysis/residency.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

using profile::ModuleId;
using profile::Profile;
using profile::StackId;
using profile::SymbolLevel;
using Warnings = std::vector<profile::Warning>;

constexpr double truncated_share = 0.01;
// With 100 samples, a share of a half is known to within 10 points, 19 times in 20.
constexpr int64_t enough_samples = 100;
// Nearly every program spends a little in stripped system libraries, so those must matter more.
constexpr double own_unnamed_share = 0.05;
constexpr double system_unnamed_share = 0.2;
constexpr int64_t enough_allocations = 1000;
// Fewer are mostly the start-up's.
constexpr int64_t enough_instructions = 10'000'000;
constexpr size_t most_modules_named = 3;
constexpr double resident_ratio = 3;
constexpr double resident_gap = 32e6;

// A metric by which to judge how much a flaw matters.
struct Evidence {
    Costs costs;
    std::string noun;
    bool is_plentiful = false;  // There is enough of it for shares to mean something.
};

std::vector<Evidence> gather_evidence(const Selection& selection) {
    std::vector<Evidence> evidence;
    const Profile& profile = selection.profile();
    if (selection.total("cpu") > 0) {
        evidence.push_back(
            {selection.costs("cpu"), "the CPU time", selection.total("samples") >= enough_samples});
    } else if (const int64_t count = selection.total("instructions");
               count > 0 && profile.run.is_counted) {
        evidence.push_back(
            {selection.costs("instructions"), "the instructions", count >= enough_instructions});
    } else if (!profile.import.format.empty() && !profile.metrics.empty()) {
        evidence.push_back({selection.costs(""), "the " + profile.metrics.front().name, true});
    }
    if (const int64_t count = selection.total("allocations"); count > 0) {
        evidence.push_back(
            {selection.costs("allocations"), "the allocations", count >= enough_allocations});
    }
    if (profile.run.is_checked) {
        if (selection.total("errors") > 0)
            evidence.push_back({selection.costs("errors"), "the errors"});
        if (selection.total("definite") > 0) {
            evidence.push_back({selection.costs("definite"), "the lost memory"});
        }
    }
    return evidence;
}

std::string describe_share(double fraction, const Evidence& evidence) {
    return fmt::format("{:.0f}% of {}", 100 * fraction, evidence.noun);
}

// For each stack, the module of its innermost frame that is in one of the wanted modules.
class InnermostModules {
public:
    static constexpr ModuleId none{UINT32_MAX};

    InnermostModules(const Profile& profile, const base::Table<ModuleId, bool>& wanted)
        : modules_(profile.stacks.size(), none) {
        base::Table<profile::FrameId, ModuleId> of_frame;
        for (const profile::Frame& frame : profile.frames) {
            of_frame.add(wanted[frame.module] ? frame.module : none);
        }
        for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
            const profile::Stack& stack = profile.stacks[StackId{i}];
            const ModuleId module = of_frame[stack.frame];
            modules_[StackId{i}] = module != none ? module : modules_[stack.caller];
        }
    }

    ModuleId operator[](StackId stack) const { return modules_[stack]; }

private:
    base::Table<StackId, ModuleId> modules_;
};

void check_truncation(const Profile& profile, const std::vector<Evidence>& evidence,
                      Warnings& warnings) {
    base::Table<ModuleId, bool> markers;
    for (const auto& module : profile.modules) {
        markers.add(module.kind == profile::ModuleKind::truncated);
    }
    if (std::find(markers.begin(), markers.end(), true) == markers.end()) return;
    const InnermostModules marker_of(profile, markers);
    std::string shares;
    for (const Evidence& item : evidence) {
        int64_t cut = 0;
        for (const Charge& charge : item.costs.charges) {
            if (marker_of[charge.stack] != InnermostModules::none) add(cut, charge.value);
        }
        const double fraction = share(cut, item.costs.measure.total);
        if (fraction <= truncated_share) continue;
        shares += (shares.empty() ? "" : " and ") + describe_share(fraction, item);
    }
    if (shares.empty()) return;
    const std::string_view remedy =
        profile.run.sampler == "perf" && profile.import.format.empty()
            ? "See [truncated] in --view tree. For a very deep stack, record with --sampler timer. "
              "Build code that lacks unwind tables with -fasynchronous-unwind-tables."
        : profile.import.format.empty()
            ? "Look under [truncated] in --view tree: the stack is very deep there, or the code "
              "has no unwind tables (build it with -fasynchronous-unwind-tables)."
        : profile.import.format == "perf-data"
            ? "`perf record --call-graph dwarf,65528` copies as much of each stack as it can."
            : "They are under [truncated] in --view tree.";
    warnings.push_back(
        {"truncated-stacks",
         fmt::format("the stacks of {} are cut short, so their outer callers' totals are too low.",
                     shares),
         std::string(remedy)});
}

void check_sample_count(const Selection& selection, Warnings& warnings) {
    const int64_t samples = selection.total("samples");
    const Profile& profile = selection.profile();
    if (profile.run.sampler.empty() || samples >= enough_samples) return;
    const bool is_import = !profile.import.format.empty();
    if (is_import && !selection.find("samples")) return;
    // A filter that leaves only heap figures was not asked about CPU time.
    if (samples == 0 && !selection.filter().keeps_all() && selection.total("allocations") != 0)
        return;
    const profile::Run& run = profile.run;
    const bool was_killed = run.status && run.status->signal != 0;
    warnings.push_back(
        {"few-samples",
         samples == 0 ? "there are no CPU samples."
                      : fmt::format("with only {} CPU sample{}, the shares of CPU time are rough.",
                                    samples, samples == 1 ? "" : "s"),
         is_import ? "Profile a longer run."
         : run.part != 0 && (run.begin != 0 || (!run.status && !run.is_attached))
             ? "If this is only a part of a rotated run, give more of its files."
         : run.paused > run.duration / 2
             ? "The recording was delayed or paused for most of the run."
         : was_killed || selection.total("blocked") > selection.total("cpu")
             ? ""
             : "Give the program more work, or record again with a higher -F."});
}

// Whether Sonde names the frames itself, from the binaries.
bool reads_binaries(const Profile& profile) {
    return profile.import.format.empty() || profile.import.format == "perf-data";
}

profile::Warning describe_missing_symbols(const Profile& profile, const profile::Module& module,
                                          const std::string& part) {
    const std::string_view name = base::file_name(module.path);
    const std::string reason = module.problem.empty() ? "" : fmt::format(" ({})", module.problem);
    const auto warning = [&](std::string_view lack, std::string remedy) {
        return profile::Warning{"missing-symbols",
                                fmt::format("{} {}{}, which affects {}.", name, lack, reason, part),
                                std::move(remedy)};
    };
    if (module.kind == profile::ModuleKind::anonymous) {
        return {"missing-symbols", fmt::format("{} is in code that belongs to no file.", part),
                "Code made at run time, as by a JIT, has no names: see its callers with --view "
                "inverted."};
    }
    if (!reads_binaries(profile)) {
        if (name.empty()) return {"missing-symbols", part + " is in code without names."};
        return warning("lacks function names",
                       "The tool that wrote the file found no symbols for it.");
    }
    const bool is_import = !profile.import.format.empty();

    if (module.symbols == SymbolLevel::pending) {
        return warning("was not read before the recording ended",
                       "Record again, and let Sonde finish the file.");
    }
    if (module.symbols == SymbolLevel::unreadable) {
        return warning("could not be read",
                       "Keep the file readable and unchanged while it runs, and record again.");
    }
    if (!is_own_module(module)) {
        return warning(
            "lacks function names",
            "Install its debug package, or use --debug-dir or DEBUGINFOD_URLS, and report again.");
    }
    if (is_import) {
        return warning(module.symbols == SymbolLevel::exported ? "lacks function names"
                                                               : "lacks line information",
                       "Build it with -g, or give --debug-dir if its debug information is apart.");
    }
    if (module.symbols == SymbolLevel::exported) {
        return warning("lacks function names", "Build it with -g, unstripped, and record again.");
    }
    return warning("lacks line information", "Build it with -g and record again.");
}

// The user's module answers for the library calls that it makes, since the summary would name its
// lines for them. A system module answers only for its own unnamed code.
base::Table<ModuleId, int64_t> costs_without_names(const Profile& profile, const Evidence& evidence,
                                                   const base::Table<ModuleId, bool>& own,
                                                   const std::optional<InnermostModules>& callers) {
    base::Table<ModuleId, int64_t> costs(profile.modules.size());
    base::Table<profile::FrameId, uint8_t> unnamed(profile.frames.size());
    for (const profile::FrameId id : profile.frames.ids()) {
        unnamed[id] = evidence.is_plentiful && !own[profile.frames[id].module] &&
                      !profile.functions[profile.lines_of(id).front().function].is_named;
    }
    for (const Charge& charge : evidence.costs.charges) {
        if (charge.stack == StackId::empty) continue;
        const profile::FrameId leaf = profile.stacks[charge.stack].frame;
        if (unnamed[leaf]) add(costs[profile.frames[leaf].module], charge.value);
        const ModuleId caller = callers ? (*callers)[charge.stack] : InnermostModules::none;
        if (caller != InnermostModules::none) add(costs[caller], charge.value);
    }
    return costs;
}

void check_symbols(const Profile& profile, const std::vector<Evidence>& evidence,
                   Warnings& warnings) {
    base::Table<ModuleId, bool> own;
    bool own_lacks_lines = false;
    for (const profile::Module& module : profile.modules) {
        own.add(reads_binaries(profile) && is_own_module(module));
        own_lacks_lines |= own.back() && module.symbols != SymbolLevel::lines;
    }
    std::optional<InnermostModules> callers;
    if (own_lacks_lines) callers.emplace(profile, own);

    struct Finding {
        ModuleId module{};
        double fraction = 0;
        const Evidence* evidence = nullptr;
    };
    base::Table<ModuleId, Finding> worst(profile.modules.size());
    for (const Evidence& item : evidence) {
        const auto costs = costs_without_names(profile, item, own, callers);
        for (const ModuleId id : profile.modules.ids()) {
            const double fraction = share(costs[id], item.costs.measure.total);
            const bool matters = fraction >= (own[id] ? own_unnamed_share : system_unnamed_share);
            // The importer has warned of the binaries that it could not read.
            const bool is_told = !profile.import.format.empty() && reads_binaries(profile) &&
                                 profile.modules[id].symbols <= SymbolLevel::unreadable;
            if (matters && !is_told && !worst[id].evidence &&
                profile.modules[id].symbols != SymbolLevel::lines) {
                worst[id] = {id, fraction, &item};
            }
        }
    }
    std::erase_if(worst, [](const Finding& finding) { return !finding.evidence; });
    std::ranges::stable_sort(worst, std::greater(), &Finding::fraction);
    worst.resize(std::min(worst.size(), most_modules_named));
    for (const Finding& finding : worst) {
        warnings.push_back(
            describe_missing_symbols(profile, profile.modules[finding.module],
                                     describe_share(finding.fraction, *finding.evidence)));
    }
}

// For each process, the anonymous resident memory that needs no warning.
struct Explained {
    double seen = 0;       // Its heap or its mapped pages, whichever is larger.
    double inherited = 0;  // What it had from a fork, or before an attach.
};

base::Table<profile::ProcessId, Explained> explain_memory(const Selection& selection) {
    const Profile& profile = selection.profile();
    base::Table<profile::ProcessId, Explained> explained(profile.processes.size());
    // --ignore-fn leaves these alone.
    for (const profile::MemorySplit& split : profile.memory_splits) {
        double& seen = explained[split.process].seen;
        seen = std::max(seen, static_cast<double>(split.requested));
    }
    for (const profile::Usage& usage : profile.usage) {
        double& inherited = explained[usage.process].inherited;
        if (inherited == 0 && profile.run.is_attached && !profile.processes[usage.process].parent) {
            inherited = static_cast<double>(usage.resident_anonymous);
        }
    }
    for (const profile::ProcessId id : profile.processes.ids()) {
        const HeapPeak& peak = selection.peak_of(id);
        const HeapPeak& pages = selection.peak_of(id, profile::Pool::pages);
        explained[id].seen =
            std::max({explained[id].seen, static_cast<double>(pages.bytes),
                      static_cast<double>(peak.bytes) + static_cast<double>(peak.extra)});
        const auto parent = profile.processes[id].parent;
        if (!parent || !has_older_blocks(profile, id)) continue;
        explained[id].seen += explained[*parent].seen;
        explained[id].inherited = explained[*parent].inherited;
    }
    return explained;
}

std::string remedy_for_resident(const Selection& selection, profile::ProcessId process) {
    if (const auto split = residency_of(selection, process)) {
        const auto is_most = [&](Residency::Part part) {
            return split->parts[part] > (split->highest - split->parts[Residency::files]) / 2;
        };
        const std::string_view most = is_most(Residency::static_data) ? "static data"
                                      : is_most(Residency::stacks)    ? "stacks"
                                                                      : "";
        if (!most.empty()) return fmt::format("Most of it is {}: see --view timeline.", most);
    }
    return selection.profile().run.tracks_pages
               ? "Nor do the mapped pages: --view timeline shows what else is resident."
               : "The program may map memory itself: record again with --pages.";
}

void check_resident_memory(const Selection& selection, Warnings& warnings) {
    const Profile& profile = selection.profile();
    const auto explained = explain_memory(selection);
    // A heap of this many sampling intervals can escape an estimate, about 1 time in 3,000.
    constexpr double unsampled_intervals = 8;
    const profile::Usage* worst = nullptr;
    double widest_gap =
        std::max(resident_gap, unsampled_intervals * static_cast<double>(profile.run.heap_sample));
    for (const profile::Usage& usage : profile.usage) {
        if (!selection.tasks().processes[usage.process]) continue;
        if (!profile.processes[usage.process].heap_seen) continue;
        if (!selection.window().has(usage.time)) continue;
        const auto [seen, inherited] = explained[usage.process];
        const double resident = static_cast<double>(usage.resident_anonymous) - inherited;
        if (resident < resident_ratio * seen || resident - seen <= widest_gap) continue;
        widest_gap = resident - seen;
        worst = &usage;
    }
    if (!worst) return;
    const std::string whose =
        profile.processes.size() > 1 ? " of " + profile.processes[worst->process].name : "";
    const double inherited = explained[worst->process].inherited;
    warnings.push_back(
        {"unexplained-memory",
         fmt::format(
             "the heap{} ({}{}) explains little of the resident memory{} ({}).", whose,
             profile.run.heap_sample != 0 ? "an estimated " : "",
             base::format_bytes(static_cast<double>(selection.peak_of(worst->process).bytes)),
             inherited > 0 ? " gained since the attach" : "",
             base::format_bytes(static_cast<double>(worst->resident_anonymous) - inherited)),
         remedy_for_resident(selection, worst->process)});
}

void check_unseen_crash(const Profile& profile, Warnings& warnings) {
    const int signal = profile.run.status ? profile.run.status->signal : 0;
    constexpr int sample_signal = 33;  // As in src/wire, which this layer cannot use.
    if (signal == sample_signal) {
        warnings.push_back({"sample-signal",
                            "the program died of signal 33, with which Sonde samples: it must have "
                            "reset that signal's action by a direct system call.",
                            "Record it with --heap alone, or attach with --cpu -p PID."});
    }
    constexpr std::array faults = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
    // A core file's recording has the stacks themselves.
    const bool was_run = profile.run.duration > 0 && profile.samples.empty();
    const bool records = profile.run.tracks_heap || !profile.run.sampler.empty();
    if (std::ranges::count(faults, signal) == 0 || !profile.errors.empty() || !(records || was_run))
        return;
    warnings.push_back(
        {"crash-not-seen",
         fmt::format("the program died of SIG{}, and its stack was not caught.",
                     sigabbrev_np(signal)),
         records ? "That happens if the signal is blocked, as it is in its own handler, or the "
                   "program is static. Allow a core file (ulimit -c unlimited), and give it to "
                   "`sonde stacks`."
                 : "`sonde record` catches crashes."});
}

void check_filtered_peak(const Selection& selection, Warnings& warnings) {
    if (selection.filter().dropped_sites.empty() || selection.total("peak") != 0 ||
        selection.total("allocated") == 0) {
        return;
    }
    warnings.push_back({"nothing-at-peak",
                        "what the filter keeps held no memory at the whole process's peak.",
                        "--view timeline shows it over time, and --at another moment."});
}

}  // namespace

Warnings warnings(const Selection& selection) {
    const Profile& profile = selection.profile();
    const std::vector<Evidence> evidence = gather_evidence(selection);
    Warnings result = profile.warnings;
    // A check cuts every stack at --num-callers, and its innermost calls are what matters.
    if (!profile.run.is_checked) check_truncation(profile, evidence, result);
    check_sample_count(selection, result);
    check_symbols(profile, evidence, result);
    check_filtered_peak(selection, result);
    check_counts(selection, result);
    if (!profile.import.format.empty() || profile.run.is_checked) return result;
    check_unseen_crash(profile, result);
    check_resident_memory(selection, result);
    return result;
}

}  // namespace sonde::analysis
