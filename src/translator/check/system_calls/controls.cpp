// fcntl and ioctl.
#include <asm/ioctls.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <net/if.h>

#include <cerrno>

#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

void describe_lock(const Exchange& call, bool is_query, bool needs_pid) {
    const uint64_t lock = call[2];
    call.uses(2, "lock", 8);
    call.reads("lock->l_type", lock + offsetof(flock, l_type), 2);
    call.reads("lock->l_whence", lock + offsetof(flock, l_whence), 2);
    call.reads("lock->l_start", lock + offsetof(flock, l_start), 8);
    call.reads("lock->l_len", lock + offsetof(flock, l_len), 8);
    if (needs_pid) call.reads("lock->l_pid", lock + offsetof(flock, l_pid), 4);
    if (is_query) call.writes("lock", lock, sizeof(flock));
}

void describe_fcntl(const Exchange& call) {
    switch (call.integer(1)) {
        case F_GETFD:
        case F_GETFL:
        case F_GETOWN:
        case F_GETSIG:
        case F_GETLEASE:
        case F_GETPIPE_SZ:
        case F_GET_SEALS:
            return;
        case F_DUPFD:
        case F_DUPFD_CLOEXEC:
        case F_SETFD:
        case F_SETFL:
        case F_SETOWN:
        case F_SETSIG:
        case F_SETLEASE:
        case F_NOTIFY:
        case F_SETPIPE_SZ:
        case F_ADD_SEALS:
            return call.uses(2, "arg");
        case F_GETLK:
            return describe_lock(call, true, false);
        case F_SETLK:
        case F_SETLKW:
            return describe_lock(call, false, false);
        case F_OFD_GETLK:
            return describe_lock(call, true, true);
        case F_OFD_SETLK:
        case F_OFD_SETLKW:
            return describe_lock(call, false, true);
        case F_GETOWN_EX:
            return call.writes("F_GETOWN_EX", call[2], sizeof(f_owner_ex));
        case F_SETOWN_EX:
            return call.reads("F_SETOWN_EX", call[2], sizeof(f_owner_ex));
        default:
            return call.wrote_somewhere(call[2]);
    }
}

// Requests whose numbers do not say what they move, or say it wrongly.
struct DeviceRequest {
    uint32_t number;
    Parameter argument;
};

// Of an ifreq, whose name the kernel reads. These many bytes after the name are read or written.
struct InterfaceRequest {
    uint32_t number;
    const char* name;
    uint8_t read;
    uint8_t written;
};

// The kernel's termios is shorter than the C library's. Its control characters have unused ones.
constexpr uint32_t termios_bytes = 36;
constexpr uint32_t termios2_bytes = 44;
constexpr uint32_t termio_bytes = 18;

// clang-format off
constexpr DeviceRequest device_requests[] = {
    {TCGETS, out("TCGETS", termios_bytes)},
    {TCSETS, padded("TCSET{S,SW,SF}", termios_bytes)},
    {TCSETSW, padded("TCSET{S,SW,SF}", termios_bytes)},
    {TCSETSF, padded("TCSET{S,SW,SF}", termios_bytes)},
    {_IOC(_IOC_READ, 'T', 0x2a, termios2_bytes), out("TCGETS2", termios2_bytes)},
    {TCGETA, out("TCGETA", termio_bytes)},
    {TCSETA, padded("TCSET{A,AW,AF}", termio_bytes)},
    {TCSETAW, padded("TCSET{A,AW,AF}", termio_bytes)},
    {TCSETAF, padded("TCSET{A,AW,AF}", termio_bytes)},
    {TCSBRK, i32("arg")}, {TCSBRKP, i32("arg")}, {TCXONC, i32("arg")}, {TCFLSH, i32("arg")},
    {TIOCSCTTY, unused}, {TIOCNOTTY, unused}, {TIOCEXCL, unused}, {TIOCNXCL, unused},
    {TIOCSBRK, unused}, {TIOCCBRK, unused}, {TIOCCONS, unused}, {FIOCLEX, unused},
    {FIONCLEX, unused}, {TIOCGPTPEER, i32("arg")}, {TIOCSIG, i32("arg")},
    {TIOCGWINSZ, out("TIOCGWINSZ", 8)},
    {TIOCSWINSZ, padded("TIOCSWINSZ", 8)},
    {TIOCGPGRP, out("TIOCGPGRP", 4)},
    {TIOCSPGRP, in("TIOCSPGRP", 4)},
    {TIOCGSID, out("TIOCGSID", 4)},
    {TIOCGPTN, out("TIOCGPTN", 4)},
    {TIOCSPTLCK, in("TIOCSPTLCK", 4)},
    {TIOCGETD, out("TIOCGETD", 4)},
    {TIOCSETD, in("TIOCSETD", 4)},
    {TIOCPKT, in("TIOCPKT", 4)},
    {TIOCSTI, in("TIOCSTI", 1)},
    {TIOCMGET, out("TIOCMGET", 4)},
    {TIOCMSET, in("TIOCMSET", 4)},
    {TIOCMBIS, in("TIOCMBIS", 4)},
    {TIOCMBIC, in("TIOCMBIC", 4)},
    {TIOCOUTQ, out("SIOCOUTQ", 4)},
    {FIONREAD, out("FIONREAD", 4)},
    {FIONBIO, in("FIONBIO", 4)},
    {FIOASYNC, in("FIOASYNC", 4)},
    {FIOQSIZE, out("FIOQSIZE", 8)},
    {0x8902, in("SIOCSPGRP", 4)},
    {0x8904, out("SIOCGPGRP", 4)},
    {0x8905, out("SIOCATMARK", 4)},
    {0x8906, out("SIOCGSTAMP", time_bytes)},
    {0x8907, out("SIOCGSTAMPNS", time_bytes)},
    {_IO(0, 1), in_out("FIBMAP", 4)},
    {_IO(0, 2), out("FIGETBSZ", 4)},
    {_IO(0x12, 94), out("BLKROGET", 4)},
    {_IO(0x12, 96), out("BLKGETSIZE", 8)},
    {_IO(0x12, 104), out("BLKSSZGET", 4)},
    {_IOR(0x12, 112, size_t), out("BLKBSZGET", 4)},
    {_IOW(0x12, 113, size_t), in("BLKBSZSET", 4)},
    {_IOR(0x12, 114, size_t), out("BLKGETSIZE64", 8)},
    {_IO(0x12, 120), out("BLKIOMIN", 4)},
    {_IO(0x12, 121), out("BLKIOOPT", 4)},
    {_IO(0x12, 123), out("BLKPBSZGET", 4)},
    {_IOR('f', 1, long), out("FS_IOC_GETFLAGS", 4)},
    {_IOW('f', 2, long), in("FS_IOC_SETFLAGS", 4)},
    {_IOR('v', 1, long), out("FS_IOC_GETVERSION", 4)},
    {_IOW('v', 2, long), in("FS_IOC_SETVERSION", 4)},
    {_IOW(0x94, 9, int), i32("arg")},  // FICLONE
};

constexpr InterfaceRequest interface_requests[] = {
    {SIOCGIFFLAGS, "SIOCGIFFLAGS", 0, 2},       {SIOCSIFFLAGS, "SIOCSIFFLAGS", 2, 0},
    {SIOCGIFMTU, "SIOCGIFMTU", 0, 4},           {SIOCSIFMTU, "SIOCSIFMTU", 4, 0},
    {SIOCGIFTXQLEN, "SIOCGIFTXQLEN", 0, 4},     {SIOCSIFTXQLEN, "SIOCSIFTXQLEN", 4, 0},
    {SIOCGIFINDEX, "SIOCGIFINDEX", 0, 4},       {SIOCGIFMETRIC, "SIOCGIFMETRIC", 0, 4},
    {SIOCGIFADDR, "SIOCGIFADDR", 0, 16},        {SIOCSIFADDR, "SIOCSIF*ADDR", 2, 0},
    {SIOCGIFNETMASK, "SIOCGIFNETMASK", 0, 16},  {SIOCSIFNETMASK, "SIOCSIF*ADDR", 2, 0},
    {SIOCGIFBRDADDR, "SIOCGIFBRDADDR", 0, 16},  {SIOCGIFDSTADDR, "SIOCGIFDSTADDR", 0, 16},
    {SIOCGIFHWADDR, "SIOCGIFHWADDR", 0, 16},    {SIOCGIFMAP, "SIOCGIFMAP", 0, 24},
};
// clang-format on

void describe_argument(const Exchange& call, const Parameter& argument) {
    if (argument.use == Use::none) return;
    call.uses(2, "arg", argument.bytes);
    const uint64_t size = argument.extent.unit;
    if (argument.use == Use::copied) call.copies(argument.name, call[2], size);
    if (argument.use == Use::output) call.writes(argument.name, call[2], size);
    if (argument.use == Use::input || argument.use == Use::update) {
        call.reads(argument.name, call[2], size);
    }
}

void describe_interface(const Exchange& call, const InterfaceRequest& request) {
    call.reads_text(request.name, call[2], IFNAMSIZ - 1);
    call.reads(request.name, call[2] + IFNAMSIZ, request.read);
    call.writes(request.name, call[2] + IFNAMSIZ, request.written);
}

void describe_interface_list(const Exchange& call) {
    const auto list = program_value<ifconf>(call[2]);
    call.reads("SIOCGIFCONF", call[2] + offsetof(ifconf, ifc_ifcu), 8);
    if (list.ifc_buf == nullptr) return call.writes("SIOCGIFCONF", call[2], sizeof list.ifc_len);
    call.reads("SIOCGIFCONF", call[2], sizeof list.ifc_len);
    if (list.ifc_len > 0) call.writes("SIOCGIFCONF", address_of(list.ifc_buf), list.ifc_len);
}

// Many requests that claim an int or a long take it in the register, or move something else. Larger
// ones have padding, pointers and arrays of any length, so only their own extent is checked.
void describe_by_number(const Exchange& call, uint32_t number) {
    const uint32_t size = _IOC_SIZE(number);
    if (size > 8 && call[2] != 0) {
        if ((_IOC_DIR(number) & _IOC_READ) != 0) call.writes("generic", call[2], size);
        if (_IOC_DIR(number) == _IOC_WRITE) call.copies("generic", call[2], size);
    }
    if (call.result() != -ENOTTY) call.wrote_somewhere(call[2]);
}

void describe_ioctl(const Exchange& call) {
    const auto number = static_cast<uint32_t>(call[1]);
    for (const DeviceRequest& request : device_requests) {
        if (request.number == number) return describe_argument(call, request.argument);
    }
    for (const InterfaceRequest& request : interface_requests) {
        if (request.number == number) return describe_interface(call, request);
    }
    if (number == SIOCGIFCONF) return describe_interface_list(call);
    if (number != SIOCGIFNAME) return describe_by_number(call, number);
    call.reads("SIOCGIFNAME", call[2] + IFNAMSIZ, 4);
    call.writes("SIOCGIFNAME", call[2], IFNAMSIZ);
}

constexpr CallRule rules[] = {
    {SYS_fcntl, "fcntl", {fd(), i32("cmd")}, describe_fcntl},
    {SYS_ioctl, "ioctl", {fd(), i32("request")}, describe_ioctl},
};

}  // namespace

std::span<const CallRule> control_calls() { return rules; }

}  // namespace sonde::translator
