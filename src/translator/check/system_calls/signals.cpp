// Calls on signals, clocks and timers.
#include <sys/timex.h>

#include <cerrno>
#include <csignal>
#include <ctime>

#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

// The kernel's struct is a handler, flags, a restorer and a mask, in a word each.
void describe_action(const Exchange& call) {
    constexpr uint64_t has_restorer = 0x4000000;
    const uint64_t action = call[1];
    if (action == 0) return;
    call.reads("act->sa_handler", action, 8);
    call.reads("act->sa_mask", action + 24, signal_set_bytes);
    call.reads("act->sa_flags", action + 8, 4);
    if ((program_value<uint64_t>(action + 8) & has_restorer) != 0) {
        call.reads("act->sa_restorer", action + 16, 8);
    }
}

// Libraries learn whether an address can be read by passing it with a `how` that is invalid.
void describe_mask_change(const Exchange& call) {
    if (call[1] == 0) return;
    call.uses(0, "how");
    if (static_cast<uint32_t>(call[0]) <= SIG_SETMASK) call.reads("set", call[1], signal_set_bytes);
}

void describe_alternate_stack(const Exchange& call) {
    if (call[0] == 0) return;
    call.reads("ss", call[0] + offsetof(stack_t, ss_flags), 4);
    if ((program_value<stack_t>(call[0]).ss_flags & SS_DISABLE) != 0) return;
    call.reads("ss", call[0] + offsetof(stack_t, ss_sp), 8);
    call.reads("ss", call[0] + offsetof(stack_t, ss_size), 8);
}

void describe_new_timer(const Exchange& call) { reads_notification(call.within("evp"), call[1]); }

void describe_sleep_on_clock(const Exchange& call) {
    if (call[3] == 0 || (call.integer(1) & TIMER_ABSTIME) != 0) return;
    call.may_write("rmtp", call[3], time_bytes);
    if (call.result() == -EINTR) call.wrote(call[3], time_bytes);
}

template <size_t place>
void describe_adjustment(const Exchange& call) {
    call.reads("timex->modes", call[place], 4);
}

constexpr uint32_t action_bytes = 32;
constexpr uint32_t interval_bytes = 2 * time_bytes;

// clang-format off
constexpr CallRule rules[] = {
    {SYS_rt_sigaction, "rt_sigaction",
     {i32("signum"), i64("act"), out("oldact", action_bytes).or_null(), i32("sigsetsize")},
     describe_action},
    {SYS_rt_sigprocmask, "rt_sigprocmask",
     {unused, i64("set"), out("oldset", signal_set_bytes).or_null(), i32("sigsetsize")},
     describe_mask_change},
    {SYS_rt_sigreturn, "rt_sigreturn", {}},
    {SYS_rt_sigpending, "rt_sigpending", {out("set", signal_set_bytes), i32("sigsetsize")}},
    {SYS_rt_sigsuspend, "rt_sigsuspend", {in("mask", signal_set_bytes), i32("size")}},
    {SYS_rt_sigtimedwait, "rt_sigtimedwait",
     {in("set", signal_set_bytes), out("info", signal_info_bytes).or_null(),
      in("timeout", time_bytes).or_null(), i32("sigsetsize")}},
    {SYS_rt_sigqueueinfo, "rt_sigqueueinfo",
     {i32("pid"), i32("sig"), padded("uinfo", signal_info_bytes)}},
    {SYS_rt_tgsigqueueinfo, "rt_tgsigqueueinfo",
     {i32("tgid"), i32("pid"), i32("sig"), padded("uinfo", signal_info_bytes)}},
    {SYS_pidfd_send_signal, "pidfd_send_signal",
     {fd("pidfd"), i32("sig"), padded("info", signal_info_bytes).or_null(), i32("flags")}},
    {SYS_sigaltstack, "sigaltstack", {i64("ss"), out("oss", sizeof(stack_t)).or_null()},
     describe_alternate_stack},
    {SYS_signalfd, "signalfd", {i32("fd"), in("sigmask", signal_set_bytes), i32("sigsetsize")}},
    {SYS_signalfd4, "signalfd",
     {i32("fd"), in("sigmask", signal_set_bytes), i32("sigsetsize"), i32("flags")}},
    {SYS_kill, "kill", {i32("pid"), i32("signal")}},
    {SYS_tkill, "tkill", {i32("tid"), i32("sig")}},
    {SYS_tgkill, "tgkill", {i32("tgid"), i32("tid"), i32("sig")}},
    {SYS_pause, "pause", {}},

    {SYS_time, "time", {out("t", 8).or_null()}},
    {SYS_gettimeofday, "gettimeofday", {out("tv", time_bytes).or_null(), out("tz", 8).or_null()}},
    {SYS_settimeofday, "settimeofday", {in("tv", time_bytes).or_null(), in("tz", 8).or_null()}},
    {SYS_clock_gettime, "clock_gettime", {i32("clk_id"), out("tp", time_bytes)}},
    {SYS_clock_settime, "clock_settime", {i32("clk_id"), in("tp", time_bytes)}},
    {SYS_clock_getres, "clock_getres", {i32("clk_id"), out("res", time_bytes).or_null()}},
    {SYS_adjtimex, "adjtimex", {out("buf", sizeof(timex))}, describe_adjustment<0>},
    {SYS_clock_adjtime, "clock_adjtime", {i32("id"), out("buf", sizeof(timex))},
     describe_adjustment<1>},
    {SYS_nanosleep, "nanosleep",
     {in("req", time_bytes), out("rem", time_bytes, Written::if_interrupted).or_null()}},
    {SYS_clock_nanosleep, "clock_nanosleep",
     {i32("clkid"), i32("flags"), in("rqtp", time_bytes), i64("rmtp")}, describe_sleep_on_clock},
    {SYS_alarm, "alarm", {i32("seconds")}},
    {SYS_getitimer, "getitimer", {i32("which"), out("value", interval_bytes)}},
    {SYS_setitimer, "setitimer",
     {i32("which"), in("value", interval_bytes).or_null(), out("ovalue", interval_bytes).or_null()}},
    {SYS_timer_create, "timer_create", {i32("clockid"), i64("evp"), out("timerid", 4)},
     describe_new_timer},
    {SYS_timer_settime, "timer_settime",
     {i32("timerid"), i32("flags"), in("value", interval_bytes),
      out("ovalue", interval_bytes).or_null()}},
    {SYS_timer_gettime, "timer_gettime", {i32("timerid"), out("value", interval_bytes)}},
    {SYS_timer_getoverrun, "timer_getoverrun", {i32("timerid")}},
    {SYS_timer_delete, "timer_delete", {i32("timerid")}},
    {SYS_timerfd_create, "timerfd_create", {i32("clockid"), i32("flags")}},
    {SYS_timerfd_settime, "timerfd_settime",
     {fd("ufd"), i32("flags"), in("utmr", interval_bytes), out("otmr", interval_bytes).or_null()}},
    {SYS_timerfd_gettime, "timerfd_gettime", {fd("ufd"), out("otmr", interval_bytes)}},
};
// clang-format on

}  // namespace

// Its value is only handed back.
void reads_notification(const Exchange& call, uint64_t address) {
    if (address == 0) return;
    const auto way = program_value<int32_t>(address + offsetof(sigevent, sigev_notify));
    call.reads(".sigev_notify", address + offsetof(sigevent, sigev_notify), 4);
    if (way != SIGEV_NONE) call.reads(".sigev_signo", address + offsetof(sigevent, sigev_signo), 4);
    if (way == SIGEV_THREAD_ID) {
        call.reads(".sigev_notify_thread_id", address + offsetof(sigevent, _sigev_un), 4);
    }
}

std::span<const CallRule> signal_and_time_calls() { return rules; }

}  // namespace sonde::translator
