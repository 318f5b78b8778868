#include "translator/check/system_calls/system_call_rings.h"

#include <linux/io_uring.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>

namespace sonde::translator {
namespace {

struct Ring {
    uint32_t flags;
    uint32_t entries;
    io_sqring_offsets offsets;
    uint64_t queue;
    uint64_t requests;
};

constexpr uint32_t has_no_index_array = 1 << 16;  // IORING_SETUP_NO_SQARRAY
constexpr uint32_t has_wide_requests = 1 << 10;   // IORING_SETUP_SQE128
constexpr uint8_t provide_buffers = 31;           // IORING_OP_PROVIDE_BUFFERS

// By descriptor. A row is written while its ring is set up, before other threads can use it.
std::array<Ring, 4096> rings;

Ring* ring_of(int descriptor) {
    return static_cast<size_t>(descriptor) < rings.size() ? &rings[descriptor] : nullptr;
}

void will_fill_vector(const Exchange& call, uint64_t address, uint64_t count) {
    for (uint64_t i = 0; i < std::min<uint64_t>(count, 1024); ++i) {
        const auto item = program_value<iovec>(address + i * sizeof(iovec));
        call.will_write(address_of(item.iov_base), item.iov_len);
    }
}

void describe_request(const Exchange& call, const io_uring_sqe& request) {
    switch (request.opcode) {
        case IORING_OP_READ:
        case IORING_OP_READ_FIXED:
        case IORING_OP_RECV:
            return call.will_write(request.addr, request.len);
        case IORING_OP_READV:
            return will_fill_vector(call, request.addr, request.len);
        case IORING_OP_RECVMSG: {
            const auto message = program_value<msghdr>(request.addr);
            call.will_write(request.addr, sizeof message);
            call.will_write(address_of(message.msg_name), message.msg_namelen);
            call.will_write(address_of(message.msg_control), message.msg_controllen);
            return will_fill_vector(call, address_of(message.msg_iov), message.msg_iovlen);
        }
        case IORING_OP_ACCEPT:
            return call.will_write(request.addr, program_value<socklen_t>(request.addr2));
        case IORING_OP_STATX:
            return call.will_write(request.addr2, sizeof(struct statx));
        case provide_buffers:
            return call.will_write(request.addr, static_cast<uint64_t>(request.fd) * request.len);
        default:
            return;
    }
}

}  // namespace

void describe_new_ring(const Exchange& call) {
    Ring* ring = call.has_succeeded() ? ring_of(static_cast<int>(call.result())) : nullptr;
    if (ring == nullptr) return;
    const auto settings = program_value<io_uring_params>(call[1]);
    *ring = {settings.flags, settings.sq_entries, settings.sq_off};
}

void describe_ring_mapping(const Exchange& call) {
    Ring* ring = call.has_succeeded() ? ring_of(call.integer(4)) : nullptr;
    if (ring == nullptr || ring->entries == 0) return;
    if (call[5] == IORING_OFF_SQ_RING) ring->queue = call.result();
    if (call[5] == IORING_OFF_SQES) ring->requests = call.result();
}

void describe_ring_entries(const Exchange& call) {
    const Ring* ring = ring_of(call.integer(0));
    if (call.is_over() || ring == nullptr || ring->queue == 0 || ring->requests == 0) return;
    const auto head = program_value<uint32_t>(ring->queue + ring->offsets.head);
    const auto tail = program_value<uint32_t>(ring->queue + ring->offsets.tail);
    const uint64_t stride = sizeof(io_uring_sqe) * ((ring->flags & has_wide_requests) != 0 ? 2 : 1);
    for (uint32_t i = 0; i < std::min(tail - head, ring->entries); ++i) {
        uint32_t index = (head + i) % ring->entries;
        if ((ring->flags & has_no_index_array) == 0) {
            index = program_value<uint32_t>(ring->queue + ring->offsets.array + 4 * index);
        }
        describe_request(call, program_value<io_uring_sqe>(ring->requests + index * stride));
    }
}

void describe_ring_registration(const Exchange& call) { call.wrote_somewhere(call[2]); }

}  // namespace sonde::translator
