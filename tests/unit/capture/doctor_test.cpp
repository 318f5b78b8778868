#include <gmock/gmock.h>

#include <algorithm>
#include <cerrno>

#include "capture/doctor/diagnosis.h"

namespace sonde::capture {
namespace {

using testing::HasSubstr;
using Verdict = Finding::Verdict;

Finding finding_on(std::string_view subject, const Probes& probes) {
    const std::vector<Finding> findings = diagnose(probes);
    return findings.at(std::ranges::find(findings, subject, &Finding::subject) - findings.begin());
}

TEST(Doctor, StrictSettingsAreNoLimitWhereTheProbesSucceed) {
    for (const Finding& finding : diagnose({.settings = {4, 2, true, true}})) {
        EXPECT_EQ(finding.verdict, Verdict::ok) << finding.subject;
        EXPECT_EQ(finding.remedy, "");
    }
}

TEST(Doctor, TellsTheCausesOfARefusalApart) {
    const MachineSettings container{.perf_event_paranoid = 4, .has_seccomp_filter = true};
    EXPECT_THAT(diagnose_perf_events(EACCES, container).detail, HasSubstr("paranoid is 4"));
    EXPECT_THAT(diagnose_perf_events(EPERM, container).remedy,
                testing::AllOf(HasSubstr("--cap-add PERFMON"), HasSubstr("paranoid=2")));
    EXPECT_THAT(diagnose_perf_events(EACCES, {2}).detail, HasSubstr("security module"));
    EXPECT_THAT(diagnose_perf_events(ENOSYS, {}).remedy, HasSubstr("CONFIG_PERF_EVENTS"));
}

TEST(Doctor, PromisesTimersOnlyWhereTheyWork) {
    EXPECT_THAT(finding_on("perf events", {.perf_events = EPERM}).instead,
                HasSubstr("samples with per-thread CPU timers"));
    EXPECT_THAT(finding_on("perf events", {.perf_events = EPERM, .cpu_timers = EPERM}).instead,
                HasSubstr("cannot sample"));
    EXPECT_THAT(finding_on("perf events", {.perf_events = EPERM, .agent_problem = "gone"}).instead,
                HasSubstr("cannot sample"));
}

TEST(Doctor, KnowsYamasLevels) {
    const Finding own = finding_on("ptrace", {.settings = {2, 1}, .tracing_others = EPERM});
    EXPECT_EQ(own.verdict, Verdict::limited);
    EXPECT_THAT(own.remedy, HasSubstr("sysctl kernel.yama.ptrace_scope=0"));
    Probes none{.settings = {2, 3}, .tracing_children = EPERM, .tracing_others = EPERM};
    EXPECT_EQ(finding_on("ptrace", none).verdict, Verdict::missing);
    EXPECT_THAT(finding_on("ptrace", none).remedy, HasSubstr("reboot"));
    // Level 1 allows children, so something else is in the way.
    none.settings = {2, 1, true};
    EXPECT_THAT(finding_on("ptrace", none).remedy, HasSubstr("SYS_PTRACE"));
}

TEST(Doctor, NamesLesserLimits) {
    EXPECT_THAT(finding_on("kernel samples", {.has_kernel_names = false}).remedy,
                HasSubstr("kptr_restrict=0"));
    EXPECT_THAT(finding_on("hardware counters", {.hardware_counters = ENODATA}).detail,
                HasSubstr("do not count"));
    EXPECT_THAT(finding_on("locked memory", {.ring_room = RingRoom::little}).instead,
                HasSubstr("32 kB"));
}

TEST(Doctor, GivesTheDistributionsCommandForSymbols) {
    const auto remedy = [](const char* distribution, Debuginfod debuginfod) {
        return finding_on("debug symbols", {.settings = {.distribution = distribution},
                                            .has_libc_debug_info = false,
                                            .debuginfod = debuginfod})
            .remedy;
    };
    EXPECT_THAT(remedy("ubuntu debian", Debuginfod::unset), HasSubstr("apt install libc6-dbg"));
    EXPECT_THAT(remedy("fedora", Debuginfod::unset), HasSubstr("dnf debuginfo-install"));
    EXPECT_THAT(remedy("arch", Debuginfod::lacks_library), HasSubstr("libdebuginfod"));
    EXPECT_EQ(remedy("arch", Debuginfod::ready), "");
}

}  // namespace
}  // namespace sonde::capture
