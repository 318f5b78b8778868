// Calls on sockets. Memcheck names most of their buffers after the `socketcall` of 32-bit systems.
#include <linux/filter.h>
#include <linux/netlink.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

struct AddressField {
    sa_family_t family;
    const char* name;
    uint8_t offset;
    uint8_t size;
};

constexpr AddressField address_fields[] = {
    {AF_INET, ".sin_port", offsetof(sockaddr_in, sin_port), 2},
    {AF_INET, ".sin_addr", offsetof(sockaddr_in, sin_addr), 4},
    {AF_INET6, ".sin6_port", offsetof(sockaddr_in6, sin6_port), 2},
    {AF_INET6, ".sin6_flowinfo", offsetof(sockaddr_in6, sin6_flowinfo), 4},
    {AF_INET6, ".sin6_addr", offsetof(sockaddr_in6, sin6_addr), 16},
    {AF_INET6, ".sin6_scope_id", offsetof(sockaddr_in6, sin6_scope_id), 4},
    {AF_NETLINK, ".nl_pid", offsetof(sockaddr_nl, nl_pid), 4},
    {AF_NETLINK, ".nl_groups", offsetof(sockaddr_nl, nl_groups), 4},
};

// Programs often give the size of a sockaddr_storage for something shorter, to no harm. So only the
// fields count. Labels have no field's name unless `names_fields`.
void reads_address(const Exchange& call, Label whole, uint64_t address, int32_t length,
                   bool names_fields = true) {
    constexpr int32_t family_bytes = sizeof(sa_family_t);
    if (call.is_over() || address == 0 || length < family_bytes) return;
    const Exchange inside = names_fields ? call.within(whole) : call;
    const auto label = [&](const char* field) { return names_fields ? Label(field) : whole; };
    inside.reads(label(".sa_family"), address, family_bytes);
    const auto family = program_value<sa_family_t>(address);
    const uint64_t rest = address + family_bytes;
    if (family == AF_UNIX) {
        const bool is_abstract = length > family_bytes && program_value<char>(rest) == '\0';
        if (is_abstract) return inside.reads(label(".sun_path"), rest, length - family_bytes);
        return inside.reads_text(label(".sun_path"), rest, length - family_bytes);
    }
    bool is_known = family == AF_UNSPEC;
    for (const AddressField& field : address_fields) {
        if (field.family != family) continue;
        is_known = true;
        if (field.offset + field.size <= length) {
            inside.reads(label(field.name), address + field.offset, field.size);
        }
    }
    if (!is_known) inside.copies(label("."), rest, length - family_bytes);
}

// A buffer whose room is in a variable, which the kernel changes to the length that it has.
void writes_measured(const Exchange& call, Label buffer, Label room, uint64_t address,
                     uint64_t length_address) {
    if (address == 0) return;
    call.reads(room, length_address, sizeof(socklen_t));
    call.writes(buffer, address, std::max(program_value<int32_t>(length_address), 0));
}

void describe_bind(const Exchange& call) {
    reads_address(call.named("socketcall.bind"), "my_addr", call[1], call.integer(2));
}

void describe_connect(const Exchange& call) {
    reads_address(call.named("socketcall.connect"), "serv_addr", call[1], call.integer(2));
}

void describe_accept(const Exchange& call) {
    writes_measured(call.named("socketcall.accept"), "addr", "addrlen_in", call[1], call[2]);
}

void describe_name(const Exchange& call) {
    const bool is_own = call.number() == SYS_getsockname;
    writes_measured(call.named(is_own ? "socketcall.getsockname" : "socketcall.getpeername"),
                    "name", "namelen_in", call[1], call[2]);
}

void describe_pair(const Exchange& call) {
    call.named("socketcall.socketpair").writes("sv", call[3], 8);
}

void describe_sendto(const Exchange& call) {
    if (call[4] != 0) call.uses(5, "tolen");
    const Exchange old = call.named("socketcall.sendto");
    old.reads("msg", call[1], call[2]);
    reads_address(old, "to", call[4], call.integer(5));
}

// With MSG_TRUNC the result can exceed the room, and TCP takes a null buffer.
void describe_recvfrom(const Exchange& call) {
    if (call[4] != 0) call.uses(5, "fromlen", 8);
    const Exchange old = call.named("socketcall.recvfrom");
    if (call[1] != 0 || (call.integer(3) & MSG_TRUNC) == 0) old.may_write("buf", call[1], call[2]);
    if (call.has_succeeded()) old.wrote(call[1], std::min<uint64_t>(call.result(), call[2]));
    writes_measured(old, "from", "fromlen_in", call[4], call[5]);
}

// Options longer than a timeval are structs with padding.
void describe_setsockopt(const Exchange& call) {
    const Exchange old = call.named("socketcall.setsockopt");
    const int32_t size = call.integer(4);
    if (call[3] == 0 || size <= 0) return;
    const bool is_general = call.integer(1) == SOL_SOCKET;
    const int32_t option = call.integer(2);
    if (is_general && (option == SO_ATTACH_FILTER || option == SO_ATTACH_REUSEPORT_CBPF)) {
        const auto program = program_value<sock_fprog>(call[3]);
        old.copies("optval", call[3], size);
        call.reads("SOL_SOCKET, SO_ATTACH_FILTER, optval.filter", address_of(program.filter),
                   program.len * sizeof(sock_filter));
    } else if (is_general && option == SO_BINDTODEVICE) {
        old.reads_text("optval", call[3], size);
    } else if (size <= 8 || (is_general && size <= static_cast<int32_t>(time_bytes))) {
        old.reads("optval", call[3], size);
    } else {
        old.copies("optval", call[3], size);
    }
}

void describe_getsockopt(const Exchange& call) {
    writes_measured(call.named("socketcall.getsockopt"), "optval", "optlen", call[3], call[4]);
}

// Each control message is padded to a multiple of eight bytes. Only those of SOL_SOCKET are known
// to have no unused fields.
void reads_control(const Exchange& call, uint64_t address, uint64_t size) {
    if (!call.is_sound(address, size)) call.copies(".msg_control", address, size);
    cmsghdr head{};
    for (uint64_t at = 0; at + sizeof head <= size && read_program(address + at, head);
         at += round_up(head.cmsg_len, 8)) {
        if (head.cmsg_len < sizeof head || head.cmsg_len > size - at) return;
        if (!tracks_definedness()) return;
        call.reads(".msg_control", address + at,
                   head.cmsg_level == SOL_SOCKET ? head.cmsg_len : sizeof head);
    }
}

// False if the header cannot be read. A length counts only if its pointer is given.
bool reads_header(const Exchange& call, uint64_t address, msghdr& header) {
    if (!read_program(address, header)) {
        call.copies("", address, sizeof header);
        return false;
    }
    if (call.is_over() || call.is_sound(address, offsetof(msghdr, msg_flags))) return true;
    call.reads("", address, header.msg_name != nullptr ? 12 : 8);
    call.reads("", address + offsetof(msghdr, msg_iov), 16);
    if (header.msg_controllen != 0) call.reads("", address + offsetof(msghdr, msg_control), 8);
    call.reads("", address + offsetof(msghdr, msg_controllen), 8);
    return true;
}

void sends_message(const Exchange& call, uint64_t address) {
    msghdr header{};
    if (call.is_over() || !reads_header(call, address, header)) return;
    reads_address(call, ".msg_name", address_of(header.msg_name),
                  static_cast<int32_t>(header.msg_namelen), false);
    reads_vector(call, ".msg_iov", ".msg_iov[#]", address_of(header.msg_iov), header.msg_iovlen);
    if (header.msg_control == nullptr) return;
    reads_control(call, address_of(header.msg_control), header.msg_controllen);
}

void receives_message(const Exchange& call, uint64_t address, uint64_t size) {
    msghdr header{};
    if (!reads_header(call, address, header)) return;
    call.writes("", address + offsetof(msghdr, msg_flags), sizeof header.msg_flags);
    call.writes_if_given(".msg_name", address_of(header.msg_name), header.msg_namelen);
    fills_vector(call, ".msg_iov", ".msg_iov[#]", address_of(header.msg_iov), header.msg_iovlen,
                 size);
    call.writes_if_given(".msg_control", address_of(header.msg_control), header.msg_controllen);
}

void describe_sendmsg(const Exchange& call) { sends_message(call.within("msg"), call[1]); }

void describe_recvmsg(const Exchange& call) {
    receives_message(call.within("msg"), call[1], std::max(call.result(), 0L));
}

void describe_messages(const Exchange& call) {
    constexpr long most_messages = 1024;
    const long count = call.is_over() ? call.result() : static_cast<uint32_t>(call[2]);
    for (long index = 0; index < std::min(count, most_messages); ++index) {
        const uint64_t address = call[1] + index * sizeof(mmsghdr);
        const uint64_t length = address + offsetof(mmsghdr, msg_len);
        const Exchange one = call.within({"mmsg[#].msg_hdr", static_cast<uint64_t>(index)});
        if (call.number() == SYS_sendmmsg) {
            sends_message(one.named("sendmsg"), address);
        } else {
            receives_message(one.named("recvmsg"), address, program_value<uint32_t>(length));
        }
        call.writes({"mmsg[#].msg_len", static_cast<uint64_t>(index)}, length, 4);
    }
}

// clang-format off
constexpr CallRule rules[] = {
    {SYS_socket, "socket", {i32("domain"), i32("type"), i32("protocol")}},
    {SYS_socketpair, "socketpair", {i32("d"), i32("type"), i32("protocol"), i64("sv")},
     describe_pair},
    {SYS_bind, "bind", {fd("sockfd"), i64("my_addr"), i32("addrlen")}, describe_bind},
    {SYS_connect, "connect", {fd("sockfd"), i64("serv_addr"), i32("addrlen")}, describe_connect},
    {SYS_listen, "listen", {fd("s"), i32("backlog")}},
    {SYS_accept, "accept", {fd("s"), i64("addr"), i64("addrlen")}, describe_accept},
    {SYS_accept4, "accept4", {fd("s"), i64("addr"), i64("addrlen"), i32("flags")}, describe_accept},
    {SYS_shutdown, "shutdown", {fd("s"), i32("how")}},
    {SYS_getsockname, "getsockname", {fd("s"), i64("name"), i64("namelen")}, describe_name},
    {SYS_getpeername, "getpeername", {fd("s"), i64("name"), i64("namelen")}, describe_name},
    {SYS_setsockopt, "setsockopt",
     {fd("s"), i32("level"), i32("optname"), i64("optval"), i32("optlen")}, describe_setsockopt},
    {SYS_getsockopt, "getsockopt",
     {fd("s"), i32("level"), i32("optname"), i64("optval"), i64("*optlen")}, describe_getsockopt},
    {SYS_sendto, "sendto", {fd("s"), i64("msg"), i64("len"), i32("flags"), i64("to")},
     describe_sendto},
    {SYS_recvfrom, "recvfrom", {fd("s"), i64("buf"), i64("len"), i32("flags"), i64("from")},
     describe_recvfrom},
    {SYS_sendmsg, "sendmsg", {fd("s"), i64("msg"), i32("flags")}, describe_sendmsg},
    {SYS_recvmsg, "recvmsg", {fd("s"), i64("msg"), i32("flags")}, describe_recvmsg},
    {SYS_sendmmsg, "sendmmsg", {fd("s"), i64("mmsg"), i32("vlen"), i32("flags")}, describe_messages},
    {SYS_recvmmsg, "recvmmsg",
     {fd("s"), i64("mmsg"), i32("vlen"), i32("flags"), in_out("timeout", time_bytes).or_null()},
     describe_messages},
};
// clang-format on

}  // namespace

std::span<const CallRule> socket_calls() { return rules; }

}  // namespace sonde::translator
