// Calls on files by name, and on their attributes.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <cerrno>

#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

constexpr uint32_t status_bytes = sizeof(struct stat);
constexpr uint32_t file_system_bytes = sizeof(struct statfs);

template <size_t flags_place>
void describe_mode(const Exchange& call) {
    const int flags = call.integer(flags_place);
    if ((flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE) {
        call.uses(flags_place + 1, "mode", 2);
    }
}

// Rust's library passes two nulls to learn whether the call exists.
void describe_statx(const Exchange& call) {
    if (call[1] != 0 || call[4] != 0) call.writes("buf", call[4], sizeof(struct statx));
}

void describe_new_times(const Exchange& call) {
    for (uint64_t index = 0; call[2] != 0 && index < 2; ++index) {
        const uint64_t time = call[2] + index * time_bytes;
        const auto nanoseconds = program_value<int64_t>(time + 8);
        call.reads({"times[#].tv_nsec", index}, time + 8, 8);
        if (nanoseconds != UTIME_NOW && nanoseconds != UTIME_OMIT) {
            call.reads({"times[#].tv_sec", index}, time, 8);
        }
    }
}

// A handle starts with the size of its body, and its type.
uint64_t size_of_handle(uint64_t address) { return 8 + uint64_t{program_value<uint32_t>(address)}; }

void describe_new_handle(const Exchange& call) {
    constexpr int has_wide_mount_id = 1;  // AT_HANDLE_MNT_ID_UNIQUE
    const uint64_t id_bytes = (call.integer(4) & has_wide_mount_id) != 0 ? 8 : 4;
    call.reads("handle", call[2], 4);
    call.writes("handle", call[2], size_of_handle(call[2]));
    call.writes("mnt_id", call[3], id_bytes);
    if (call.result() == -EOVERFLOW) call.wrote(call[3], id_bytes);
}

void describe_handle(const Exchange& call) {
    call.reads("handle", call[1], size_of_handle(call[1]));
}

// struct xattr_args starts with the value's address and size.
void describe_attribute_at(const Exchange& call) {
    constexpr long getxattrat = 464;
    const auto value = program_value<uint64_t>(call[4]);
    const auto size = program_value<uint32_t>(call[4] + 8);
    if (call.number() != getxattrat) return call.reads("args->value", value, size);
    call.may_write("args->value", value, size);
    if (call.has_succeeded() && size != 0) call.wrote(value, call.result());
}

// clang-format off
constexpr CallRule rules[] = {
    {SYS_open, "open", {text("filename"), i32("flags")}, describe_mode<1>},
    {SYS_openat, "openat", {i32("dfd"), text("filename"), i32("flags")}, describe_mode<2>},
    {SYS_openat2, "openat2", {i32("dfd"), text("filename"), in("how", by(3)), i64("size")}},
    {SYS_creat, "creat", {text("pathname"), file_mode("mode")}},
    {SYS_close, "close", {fd()}},
    {SYS_close_range, "close_range", {i32("first"), i32("last"), i32("flags")}},
    {SYS_dup, "dup", {fd("oldfd")}},
    {SYS_dup2, "dup2", {fd("oldfd"), i32("newfd")}},
    {SYS_dup3, "dup3", {fd("oldfd"), i32("newfd"), i32("flags")}},
    {SYS_pipe, "pipe", {out("filedes", 8)}},
    {SYS_pipe2, "pipe2", {out("filedes", 8), i32("flags")}},
    {SYS_memfd_create, "memfd_create", {text("uname"), i32("flags")}},
    {SYS_memfd_secret, "memfd_secret", {i32("flags")}},
    {SYS_name_to_handle_at, "name_to_handle_at",
     {i32("dfd"), text("name"), i64("handle"), i64("mnt_id"), i32("flag")}, describe_new_handle},
    {SYS_open_by_handle_at, "open_by_handle_at", {i32("mountdirfd"), i64("handle"), i32("flags")},
     describe_handle},

    {SYS_stat, "stat", {text("file_name"), out("buf", status_bytes)}},
    {SYS_lstat, "lstat", {text("file_name"), out("buf", status_bytes)}},
    {SYS_fstat, "fstat", {fd(), out("buf", status_bytes)}},
    {SYS_newfstatat, "fstatat",
     {i32("dfd"), text("file_name").or_null(), out("buf", status_bytes), i32("flags")}},
    {SYS_statx, "statx",
     {i32("dirfd"), text("filename").or_null(), i32("flags"), i32("mask"), i64("buf")},
     describe_statx},
    {SYS_statfs, "statfs", {text("path"), out("buf", file_system_bytes)}},
    {SYS_fstatfs, "fstatfs", {fd(), out("buf", file_system_bytes)}},
    {SYS_ustat, "ustat", {i32("dev"), out("ubuf", 32)}},
    {SYS_access, "access", {text("pathname"), i32("mode")}},
    {SYS_faccessat, "faccessat", {i32("dfd"), text("pathname"), i32("mode")}},
    {SYS_faccessat2, "faccessat2", {i32("dfd"), text("pathname"), i32("mode"), i32("flags")}},
    {SYS_readlink, "readlink", {text("path"), filled("buf", by(2)), i32("bufsiz")}},
    {SYS_readlinkat, "readlinkat", {i32("dfd"), text("path"), filled("buf", by(3)), i32("bufsiz")}},
    {SYS_getdents, "getdents", {fd(), filled("dirp", by(2)), i32("count")}},
    {SYS_getdents64, "getdents64", {fd(), filled("dirp", by(2)), i32("count")}},
    {SYS_getcwd, "getcwd", {filled("buf", by(1)), i64("size")}},
    {451, "cachestat", {fd(), in("cstat_range", 16), out("cstat", 40), i32("flags")}},

    {SYS_chdir, "chdir", {text("path")}},
    {SYS_fchdir, "fchdir", {fd()}},
    {SYS_chroot, "chroot", {text("path")}},
    {SYS_umask, "umask", {file_mode("mask")}},
    {SYS_mkdir, "mkdir", {text("pathname"), file_mode("mode")}},
    {SYS_mkdirat, "mkdirat", {i32("dfd"), text("pathname"), file_mode("mode")}},
    {SYS_mknod, "mknod", {text("pathname"), file_mode("mode"), i32("dev")}},
    {SYS_mknodat, "mknodat", {i32("dfd"), text("pathname"), file_mode("mode"), i32("dev")}},
    {SYS_rmdir, "rmdir", {text("pathname")}},
    {SYS_unlink, "unlink", {text("pathname")}},
    {SYS_unlinkat, "unlinkat", {i32("dfd"), text("pathname"), i32("flags")}},
    {SYS_link, "link", {text("oldpath"), text("newpath")}},
    {SYS_linkat, "linkat",
     {i32("olddfd"), text("oldpath"), i32("newdfd"), text("newpath"), i32("flags")}},
    {SYS_symlink, "symlink", {text("oldpath"), text("newpath")}},
    {SYS_symlinkat, "symlinkat", {text("oldpath"), i32("newdfd"), text("newpath")}},
    {SYS_rename, "rename", {text("oldpath"), text("newpath")}},
    {SYS_renameat, "renameat", {i32("olddfd"), text("oldpath"), i32("newdfd"), text("newpath")}},
    {SYS_renameat2, "renameat2",
     {i32("olddfd"), text("oldpath"), i32("newdfd"), text("newpath"), i32("flags")}},

    {SYS_chmod, "chmod", {text("path"), file_mode("mode")}},
    {SYS_fchmod, "fchmod", {fd("fildes"), file_mode("mode")}},
    {SYS_fchmodat, "fchmodat", {i32("dfd"), text("path"), file_mode("mode")}},
    {452, "fchmodat2", {i32("dfd"), text("path"), file_mode("mode"), i32("flags")}},
    {SYS_chown, "chown", {text("path"), i32("owner"), i32("group")}},
    {SYS_lchown, "lchown", {text("path"), i32("owner"), i32("group")}},
    {SYS_fchown, "fchown", {fd(), i32("owner"), i32("group")}},
    {SYS_fchownat, "fchownat", {i32("dfd"), text("path"), i32("owner"), i32("group"), i32("flags")}},
    {SYS_truncate, "truncate", {text("path"), i64("length")}},
    {SYS_ftruncate, "ftruncate", {fd(), i64("length")}},
    {SYS_utime, "utime", {text("filename"), in("buf", 16).or_null()}},
    {SYS_utimes, "utimes", {text("filename"), in("tvp", 2 * time_bytes).or_null()}},
    {SYS_futimesat, "futimesat",
     {i32("dfd"), text("filename").or_null(), in("tvp", 2 * time_bytes).or_null()}},
    {SYS_utimensat, "utimensat",
     {i32("dfd"), text("filename").or_null(), i64("utimes"), i32("flags")}, describe_new_times},
    {468, "file_getattr",
     {i32("dfd"), text("filename").or_null(), out("ufattr", by(3)), i64("usize"), i32("at_flags")}},
    {469, "file_setattr",
     {i32("dfd"), text("filename").or_null(), padded("ufattr", by(3)), i64("usize"),
      i32("at_flags")}},

    {SYS_setxattr, "setxattr",
     {text("path"), text("name"), in("value", by(3)), i64("size"), i32("flags")}},
    {SYS_lsetxattr, "lsetxattr",
     {text("path"), text("name"), in("value", by(3)), i64("size"), i32("flags")}},
    {SYS_fsetxattr, "fsetxattr", {fd(), text("name"), in("value", by(3)), i64("size"), i32("flags")}},
    {SYS_getxattr, "getxattr", {text("path"), text("name"), filled("value", by(3)), i64("size")}},
    {SYS_lgetxattr, "lgetxattr", {text("path"), text("name"), filled("value", by(3)), i64("size")}},
    {SYS_fgetxattr, "fgetxattr", {fd(), text("name"), filled("value", by(3)), i64("size")}},
    {SYS_listxattr, "listxattr", {text("path"), filled("list", by(2)), i64("size")}},
    {SYS_llistxattr, "llistxattr", {text("path"), filled("list", by(2)), i64("size")}},
    {SYS_flistxattr, "flistxattr", {fd(), filled("list", by(2)), i64("size")}},
    {SYS_removexattr, "removexattr", {text("path"), text("name")}},
    {SYS_lremovexattr, "lremovexattr", {text("path"), text("name")}},
    {SYS_fremovexattr, "fremovexattr", {fd(), text("name")}},
    {463, "setxattrat",
     {i32("dfd"), text("path").or_null(), i32("at_flags"), text("name"), in("args", by(5)),
      i64("size")}, describe_attribute_at},
    {464, "getxattrat",
     {i32("dfd"), text("path").or_null(), i32("at_flags"), text("name"), in("args", by(5)),
      i64("size")}, describe_attribute_at},
    {465, "listxattrat",
     {i32("dfd"), text("path").or_null(), i32("at_flags"), filled("list", by(4)), i64("size")}},
    {466, "removexattrat", {i32("dfd"), text("path").or_null(), i32("at_flags"), text("name")}},
};
// clang-format on

}  // namespace

std::span<const CallRule> file_calls() { return rules; }

}  // namespace sonde::translator
