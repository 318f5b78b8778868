// Calls that move data through descriptors.
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/uio.h>

#include <algorithm>

#include "translator/check/system_calls/system_call_rings.h"
#include "translator/check/system_calls/system_call_table.h"

namespace sonde::translator {
namespace {

using namespace rows;

constexpr uint64_t most_vector_items = 1024;  // The kernel refuses more, unread.

template <class Visit>
void for_each_item(const Exchange& call, Label array, uint64_t address, uint64_t count,
                   Visit visit) {
    if (count > most_vector_items) return;
    call.reads(array, address, count * sizeof(iovec));
    iovec item{};
    for (uint64_t i = 0; i < count && read_program(address + i * sizeof item, item); ++i) {
        visit(i, address_of(item.iov_base), item.iov_len);
    }
}

uint64_t size_moved(const Exchange& call) { return std::max(call.result(), 0L); }

void describe_gathering(const Exchange& call) {
    reads_vector(call, "vector", "vector[...]", call[1], call.integer(2));
}

void describe_scattering(const Exchange& call) {
    fills_vector(call, "vector", "vector[...]", call[1], call.integer(2), size_moved(call));
}

void describe_vmsplice(const Exchange& call) {
    const long flags = wire::system_call(SYS_fcntl, call.integer(0), F_GETFL);
    if (is_error(flags)) return;
    if ((flags & O_ACCMODE) == O_RDONLY) {
        fills_vector(call, "iov", "iov[...]", call[1], call[2], size_moved(call));
    } else {
        reads_vector(call, "iov", "iov[...]", call[1], call[2]);
    }
}

void describe_other_process(const Exchange& call) {
    if (call[4] <= most_vector_items) call.reads("rvec", call[3], call[4] * sizeof(iovec));
    if (call.number() == SYS_process_vm_readv) {
        fills_vector(call, "lvec", "lvec[...]", call[1], call[2], size_moved(call));
    } else {
        reads_vector(call, "lvec", "lvec[...]", call[1], call[2]);
    }
}

void describe_submission(const Exchange& call) {
    if (call.is_over()) return;
    uint64_t address = 0;
    for (int i = 0; i < call.integer(1) && read_program(call[2] + 8 * i, address); ++i) {
        call.copies("iocb", address, sizeof(iocb));
        const auto request = program_value<iocb>(address);
        const uint64_t buffer = request.aio_buf;
        const uint64_t size = request.aio_nbytes;
        switch (request.aio_lio_opcode) {
            case IOCB_CMD_PREAD:
                call.may_write("PREAD", buffer, size);
                break;
            case IOCB_CMD_PWRITE:
                call.reads("PWRITE", buffer, size);
                break;
            case IOCB_CMD_PREADV:
                fills_vector(call, "PREADV", "PREADV(iov[i])", buffer, size, 0);
                break;
            case IOCB_CMD_PWRITEV:
                reads_vector(call, "PWRITEV", "PWRITEV(iov[i])", buffer, size);
                break;
            default:
                break;
        }
    }
}

void describe_completions(const Exchange& call) {
    for (long i = 0; i < call.result(); ++i) {
        const auto event = program_value<io_event>(call[3] + i * sizeof(io_event));
        const auto request = program_value<iocb>(event.obj);
        if (event.res <= 0) continue;
        if (request.aio_lio_opcode == IOCB_CMD_PREAD) call.wrote(request.aio_buf, event.res);
        if (request.aio_lio_opcode == IOCB_CMD_PREADV) {
            fills_vector(call, "", "", request.aio_buf, request.aio_nbytes, event.res);
        }
    }
}

// clang-format off
constexpr CallRule rules[] = {
    {SYS_read, "read", {fd(), filled("buf", by(2)), i64("count")}},
    {SYS_write, "write", {fd(), in("buf", by(2)), i64("count")}},
    {SYS_pread64, "pread64", {fd(), filled("buf", by(2)), i64("count"), i64("offset")}},
    {SYS_pwrite64, "pwrite64", {fd(), in("buf", by(2)), i64("count"), i64("offset")}},
    {SYS_readv, "readv", {fd(), i64("vector"), i32("count")}, describe_scattering},
    {SYS_writev, "writev", {fd(), i64("vector"), i32("count")}, describe_gathering},
    {SYS_preadv, "preadv", {fd(), i64("vector"), i32("count"), i64("offset")}, describe_scattering},
    {SYS_pwritev, "pwritev", {fd(), i64("vector"), i32("count"), i64("offset")}, describe_gathering},
    {SYS_preadv2, "preadv2", {fd(), i64("vector"), i32("count"), i64("offset"), unused, i32("flags")},
     describe_scattering},
    {SYS_pwritev2, "pwritev2",
     {fd(), i64("vector"), i32("count"), i64("offset"), unused, i32("flags")}, describe_gathering},
    {SYS_lseek, "lseek", {fd(), i64("offset"), i32("whence")}},
    {SYS_sendfile, "sendfile",
     {fd("out_fd"), fd("in_fd"), in_out("offset", 8).or_null(), i64("count")}},
    {SYS_splice, "splice",
     {fd("fd_in"), in_out("off_in", 8).or_null(), fd("fd_out"), in_out("off_out", 8).or_null(),
      i64("len"), i32("flags")}},
    {SYS_copy_file_range, "copy_file_range",
     {fd("fd_in"), in_out("off_in", 8).or_null(), fd("fd_out"), in_out("off_out", 8).or_null(),
      i64("len"), i32("flags")}},
    {SYS_tee, "tee", {fd("fd_in"), fd("fd_out"), i64("len"), i32("flags")}},
    {SYS_vmsplice, "vmsplice", {fd(), i64("iov"), i64("nr_segs"), i32("flags")}, describe_vmsplice},
    {SYS_process_vm_readv, "process_vm_readv",
     {i32("pid"), i64("lvec"), i64("liovcnt"), i64("rvec"), i64("riovcnt"), i64("flags")},
     describe_other_process},
    {SYS_process_vm_writev, "process_vm_writev",
     {i32("pid"), i64("lvec"), i64("liovcnt"), i64("rvec"), i64("riovcnt"), i64("flags")},
     describe_other_process},
    {SYS_getrandom, "getrandom", {filled("buf", by(1)), i64("count"), i32("flags")}},

    {SYS_sync, "sync", {}},
    {SYS_syncfs, "syncfs", {fd()}},
    {SYS_fsync, "fsync", {fd()}},
    {SYS_fdatasync, "fdatasync", {fd()}},
    {SYS_sync_file_range, "sync_file_range", {fd(), i64("offset"), i64("nbytes"), i32("flags")}},
    {SYS_fallocate, "fallocate", {fd(), i32("mode"), i64("offset"), i64("len")}},
    {SYS_fadvise64, "fadvise64", {fd(), i64("offset"), i64("len"), i32("advice")}},
    {SYS_readahead, "readahead", {fd(), i64("offset"), i64("count")}},
    {SYS_flock, "flock", {fd(), i32("operation")}},

    {SYS_io_setup, "io_setup", {i32("nr_events"), in_out("ctxp", 8)}},
    {SYS_io_destroy, "io_destroy", {i64("ctx")}},
    {SYS_io_submit, "io_submit", {i64("ctx_id"), i32("nr"), in("iocbpp", by(1, 8))},
     describe_submission},
    {SYS_io_cancel, "io_cancel",
     {i64("ctx_id"), padded("iocb", sizeof(iocb)), out("result", sizeof(io_event)).or_null()}},
    {SYS_io_getevents, "io_getevents",
     {i64("ctx_id"), i32("min_nr"), i32("nr"), filled("events", by(2, sizeof(io_event))),
      in("timeout", time_bytes).or_null()}, describe_completions},
    {SYS_io_pgetevents, "io_pgetevents",
     {i64("ctx_id"), i32("min_nr"), i32("nr"), filled("events", by(2, sizeof(io_event))),
      in("timeout", time_bytes).or_null(), in("usig", 16).or_null()}, describe_completions},
    {SYS_io_uring_setup, "io_uring_setup", {i32("entries"), out("p", 120)}, describe_new_ring},
    {SYS_io_uring_enter, "io_uring_enter",
     {i32("fd"), i32("to_submit"), i32("min_complete"), i32("flags")}, describe_ring_entries},
    {SYS_io_uring_register, "io_uring_register",
     {i32("fd"), i32("opcode"), i64("arg"), i32("nr_args")}, describe_ring_registration},
};
// clang-format on

}  // namespace

void reads_vector(const Exchange& call, Label array, const char* item, uint64_t address,
                  uint64_t count) {
    if (call.is_over()) return;
    for_each_item(call, array, address, count, [&](uint64_t index, uint64_t start, uint64_t size) {
        call.reads({item, index}, start, size);
    });
}

void fills_vector(const Exchange& call, Label array, const char* item, uint64_t address,
                  uint64_t count, uint64_t filled) {
    for_each_item(call, array, address, count, [&](uint64_t index, uint64_t start, uint64_t size) {
        call.may_write({item, index}, start, size);
        call.wrote(start, std::min(size, filled));
        filled -= std::min(size, filled);
    });
}

std::span<const CallRule> transfer_calls() { return rules; }

}  // namespace sonde::translator
