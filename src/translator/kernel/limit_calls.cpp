#include "translator/kernel/limit_calls.h"

#include <cerrno>

#include "translator/support/limits.h"
#include "translator/support/program_memory.h"

namespace sonde::translator {

long change_limit(Thread& thread, const SystemCall& call) {
    auto arguments = call.arguments;
    if (call.number == SYS_setrlimit) arguments = {0, arguments[0], arguments[1], 0};
    if (call.number == SYS_getrlimit) arguments = {0, arguments[0], 0, arguments[1]};
    const auto pid = static_cast<int32_t>(arguments[0]);
    rlimit* limit = program_limit(arguments[1]);
    // A child of vfork would change its parent's. It is about to exec, so it can have real ones.
    if (limit == nullptr || thread.is_freed_by_parent ||
        (pid != 0 && pid != wire::system_call(SYS_getpid))) {
        return pass_to_kernel(thread, call);
    }
    const rlimit old = *limit;
    if (rlimit wanted{}; arguments[2] != 0) {
        if (!read_program(arguments[2], wanted)) return -EFAULT;
        if (wanted.rlim_cur > wanted.rlim_max) return -EINVAL;
        if (wanted.rlim_max > old.rlim_max && wire::system_call(SYS_geteuid) != 0) return -EPERM;
        *limit = wanted;
        make_room_within_limits(0);
    }
    return arguments[3] == 0 || write_program(arguments[3], old) ? 0 : -EFAULT;
}

}  // namespace sonde::translator
