// Calls on the machine as a whole: mounts, modules, keys, tracing and security.
#include <sys/ptrace.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/utsname.h>

#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

void describe_log(const Exchange& call) {
    constexpr int first_reading = 2;
    constexpr int last_reading = 4;
    if (call.integer(0) < first_reading || call.integer(0) > last_reading) return;
    if (call.integer(2) > 0) call.may_write("bufp", call[1], call.integer(2));
    if (call.has_succeeded()) call.wrote(call[1], call.result());
}

void describe_ptrace(const Exchange& call) {
    const uint64_t data = call[3];
    switch (call.integer(0)) {
        case PTRACE_PEEKTEXT:
        case PTRACE_PEEKDATA:
        case PTRACE_PEEKUSER:
            return call.writes("peek", data, 8);
        case PTRACE_GETREGS:
            return call.writes("getregs", data, sizeof(user_regs_struct));
        case PTRACE_SETREGS:
            return call.reads("setregs", data, sizeof(user_regs_struct));
        case PTRACE_GETFPREGS:
            return call.writes("getfpregs", data, sizeof(user_fpregs_struct));
        case PTRACE_SETFPREGS:
            return call.copies("setfpregs", data, sizeof(user_fpregs_struct));
        case PTRACE_GETEVENTMSG:
            return call.writes("geteventmsg", data, 8);
        case PTRACE_GETSIGINFO:
            return call.writes("getsiginfo", data, signal_info_bytes);
        case PTRACE_SETSIGINFO:
            return call.copies("setsiginfo", data, signal_info_bytes);
        case PTRACE_GETREGSET: {
            const auto set = program_value<iovec>(data);
            call.reads("getregset iovec->iov_base", data, sizeof set);
            return call.writes("getregset *(iovec->iov_base)", address_of(set.iov_base),
                               set.iov_len);
        }
        default:
            return call.wrote_somewhere(data);
    }
}

void describe_event_opening(const Exchange& call) {
    call.reads("attr->size", call[0] + 4, 4);
    call.reads("attr", call[0], program_value<uint32_t>(call[0] + 4));
}

constexpr auto vague = describe_unknown_outputs;

// clang-format off
constexpr CallRule rules[] = {
    {SYS_uname, "uname", {out("buf", sizeof(utsname))}},
    {SYS_sysinfo, "sysinfo", {out("info", sizeof(struct sysinfo))}},
    {SYS_sethostname, "sethostname", {in("name", by(1)), i32("len")}},
    {SYS_setdomainname, "setdomainname", {in("name", by(1)), i32("len")}},
    {SYS_syslog, "syslog", {i32("type")}, describe_log},
    {SYS_sysfs, "sysfs", {i32("option")}, vague},
    {SYS_acct, "acct", {text("filename").or_null()}},
    {SYS_reboot, "reboot", {i32("magic1"), i32("magic2"), i32("cmd")}},
    {SYS_vhangup, "vhangup", {}},
    {SYS_iopl, "iopl", {i32("level")}},
    {SYS_ioperm, "ioperm", {i64("from"), i64("num"), i32("turn_on")}},
    {SYS_modify_ldt, "modify_ldt", {i32("func"), i64("ptr"), i64("bytecount")}, vague},
    {SYS_swapon, "swapon", {text("path"), i32("flags")}},
    {SYS_swapoff, "swapoff", {text("path")}},
    {SYS_init_module, "init_module", {in("umod", by(1)), i64("len"), text("uargs")}},
    {SYS_finit_module, "finit_module", {fd(), text("params"), i32("flags")}},
    {SYS_delete_module, "delete_module", {text("name_user"), i32("flags")}},
    {SYS_kexec_load, "kexec_load", {i64("entry"), i64("nr_segments"), i64("segments"), i32("flags")}},
    {SYS_kexec_file_load, "kexec_file_load",
     {i32("kernel_fd"), i32("initrd_fd"), i64("cmdline_len"), in("cmdline", by(2)), i32("flags")}},

    {SYS_mount, "mount",
     {text("source").or_null(), text("target"), text("type").or_null(), i32("flags"), i64("data")}},
    {SYS_umount2, "umount2", {text("path"), i32("flags")}},
    {SYS_pivot_root, "pivot_root", {text("new_root"), text("old_root")}},
    {SYS_open_tree, "open_tree", {i32("dfd"), text("filename"), i32("flags")}},
    {467, "open_tree_attr",
     {i32("dfd"), text("filename"), i32("flags"), padded("attr", by(4)).or_null(), i64("size")}},
    {SYS_move_mount, "move_mount",
     {i32("from_dfd"), text("from_pathname").or_null(), i32("to_dfd"),
      text("to_pathname").or_null(), i32("flags")}},
    {SYS_fsopen, "fsopen", {text("fs_name"), i32("flags")}},
    {SYS_fsconfig, "fsconfig", {fd(), i32("cmd"), text("key").or_null(), i64("value"), i32("aux")}},
    {SYS_fsmount, "fsmount", {fd("fs_fd"), i32("flags"), i32("attr_flags")}},
    {SYS_fspick, "fspick", {i32("dfd"), text("path"), i32("flags")}},
    {SYS_mount_setattr, "mount_setattr",
     {i32("dfd"), text("path").or_null(), i32("flags"), padded("attr", by(4)).or_null(),
      i64("size")}},
    {457, "statmount", {i64("req"), out("buf", by(2)), i64("bufsize"), i32("flags")}},
    {458, "listmount", {i64("req"), filled("mnt_ids", by(2, 8)), i64("nr_mnt_ids"), i32("flags")}},
    {SYS_quotactl, "quotactl", {i32("cmd"), text("special").or_null()}, vague},
    {SYS_quotactl_fd, "quotactl_fd", {fd(), i32("cmd")}, vague},

    {SYS_add_key, "add_key",
     {text("type"), text("description").or_null(), in("payload", by(3)).or_null(), i64("plen"),
      i32("keyring")}},
    {SYS_request_key, "request_key",
     {text("type"), text("description"), text("callout_info").or_null(), i32("keyring")}},
    {SYS_keyctl, "keyctl", {i32("option")}, vague},
    {SYS_ptrace, "ptrace", {i32("request")}, describe_ptrace},
    {SYS_perf_event_open, "perf_event_open",
     {i64("attr"), i32("pid"), i32("cpu"), i32("group_fd"), i32("flags")}, describe_event_opening},
    {SYS_bpf, "bpf", {i32("cmd"), padded("attr", by(2)).or_null(), i32("size")}, vague},
    {SYS_landlock_create_ruleset, "landlock_create_ruleset",
     {in("attr", by(1)).or_null(), i64("size"), i32("flags")}},
    {SYS_landlock_add_rule, "landlock_add_rule",
     {fd("ruleset_fd"), i32("rule_type"), i64("rule_attr"), i32("flags")}},
    {SYS_landlock_restrict_self, "landlock_restrict_self", {i32("ruleset_fd"), i32("flags")}},
    {459, "lsm_get_self_attr", {i32("attr"), i64("ctx"), in_out("size", 4), i32("flags")}, vague},
    {460, "lsm_set_self_attr", {i32("attr"), padded("ctx", by(2)), i32("size"), i32("flags")}},
    {461, "lsm_list_modules", {i64("ids"), in_out("size", 4), i32("flags")}, vague},
};
// clang-format on

}  // namespace

std::span<const CallRule> administration_calls() { return rules; }

}  // namespace sonde::translator
