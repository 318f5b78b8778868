#include "translator/core/session.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <climits>
#include <cstring>
#include <ctime>

#include "translator/support/failure.h"
#include "translator/support/limits.h"
#include "translator/support/memory.h"

namespace sonde::translator {
namespace {

using wire::AreaState;
using wire::MessageKind;
using wire::system_call;

constexpr uint32_t threads_before_doorbell = 32;

wire::TranslationControl* shared;
std::array<char, 256> path_of_session;
wire::ImageArea* image;
uint32_t image_index = no_area;
uint32_t child_image_index = no_area;
Lock ring_lock;

template <size_t count>
uint32_t claim(std::array<std::atomic<AreaState>, count>& states, std::atomic<uint32_t>& used) {
    for (uint32_t index = 0; index < count; ++index) {
        AreaState expected = AreaState::free;
        if (states[index].load(std::memory_order_relaxed) != expected) continue;
        for (uint32_t seen = used; seen <= index && !used.compare_exchange_weak(seen, index + 1);) {
        }
        if (states[index].compare_exchange_strong(expected, AreaState::claimed)) return index;
    }
    return no_area;
}

// No descriptor is held. With an old size of 0, mremap maps the same file again, to any length.
bool map_part(uint64_t offset, size_t size, void* place) {
    const auto extra = static_cast<int64_t>(offset + size);
    make_room_within_limits(extra);
    const long whole = system_call(SYS_mremap, shared, 0, offset + size, MREMAP_MAYMOVE);
    make_room_within_limits(-extra, false);
    if (is_error(whole)) return false;
    const long moved =
        system_call(SYS_mremap, whole + offset, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, place);
    system_call(SYS_munmap, whole, is_error(moved) ? offset + size : offset);
    make_room_within_limits(0);
    return !is_error(moved);
}

void greet(uint32_t index, bool is_fork) {
    image_index = no_area;
    if (index == no_area) return;
    if (!map_part(wire::image_area_offset(index), sizeof(wire::ImageArea), image)) {
        shared->images[index] = AreaState::ended;
        return;
    }
    image_index = index;
    shared->images[index] = AreaState::in_use;
    send(MessageKind::hello,
         {bytes_of(wire::HelloMessage{static_cast<int32_t>(system_call(SYS_getpid)),
                                      static_cast<int32_t>(system_call(SYS_getppid)), is_fork})});
}

bool waits(MessageKind kind) {
    return kind != MessageKind::block && kind != MessageKind::call && kind != MessageKind::cut &&
           kind != MessageKind::exec_failed && kind != MessageKind::stack &&
           kind != MessageKind::heap_event;
}

void wait_until_read(uint32_t position) {
    for (bool has_rung = false; is_recorded(); has_rung = true) {
        const uint32_t read = image->read;
        if (static_cast<int32_t>(read - position) >= 0) return;
        if (!has_rung) ring_doorbell();
        wait_for_recorder(image->read, read);
    }
}

uint32_t put(uint32_t position, Bytes bytes) {
    const size_t start = position % wire::message_ring_bytes;
    const size_t first = std::min(bytes.size(), wire::message_ring_bytes - start);
    std::memcpy(&image->ring[start], bytes.data(), first);
    std::memcpy(image->ring.data(), bytes.data() + first, bytes.size() - first);
    return position + bytes.size();
}

uint32_t write_message(MessageKind kind, std::initializer_list<Bytes> parts) {
    wire::MessageHead head{kind, 0};
    for (const Bytes part : parts) head.size += part.size();
    const uint32_t start = image->written.load(std::memory_order_relaxed);
    const uint32_t end = start + round_up(sizeof head + head.size, 8);
    wait_until_read(end - wire::message_ring_bytes);
    uint32_t position = put(start, bytes_of(head));
    for (const Bytes part : parts) position = put(position, part);
    image->written.store(end, std::memory_order_release);
    constexpr uint32_t stride = wire::message_ring_bytes / 8;
    if (start / stride != end / stride) ring_doorbell();
    return end;
}

// It takes no lock, since the fault may have come with one held.
void report_failure(std::string_view text) {
    if (is_recorded()) wait_until_read(write_message(MessageKind::failure, {bytes_of_text(text)}));
}

bool does_recorder_live() { return (shared->recorder & FUTEX_OWNER_DIED) == 0; }

}  // namespace

bool open_session(std::string_view path) {
    if (path.size() >= path_of_session.size()) return false;
    std::ranges::copy(path, path_of_session.begin());
    const long file = system_call(SYS_open, path_of_session.data(), O_RDWR | O_CLOEXEC);
    constexpr size_t size = wire::translation_control_bytes;
    const long memory = system_call(SYS_mmap, suggest_address(size), size, PROT_READ | PROT_WRITE,
                                    MAP_SHARED | MAP_NORESERVE, file, 0);
    system_call(SYS_close, file);
    if (is_error(memory)) return false;
    system_call(SYS_madvise, memory, size, MADV_DONTDUMP);
    shared = reinterpret_cast<wire::TranslationControl*>(memory);
    return shared->magic == wire::translation_magic && does_recorder_live();
}

void start_image() {
    image = static_cast<wire::ImageArea*>(reserve(sizeof(wire::ImageArea)));
    greet(claim(shared->images, shared->images_used), false);
    report_failures_to(report_failure);
}

const wire::TranslationControl& control() { return *shared; }
std::string_view session_path() { return path_of_session.data(); }
bool is_recorded() { return image_index != no_area && does_recorder_live(); }

void send(MessageKind kind, std::initializer_list<Bytes> parts) {
    if (!is_recorded()) return;
    ring_lock.acquire();
    const uint32_t end = write_message(kind, parts);
    ring_lock.release();
    if (waits(kind)) wait_until_read(end);
}

std::span<const wire::FunctionPiece> announced_functions() {
    if (!is_recorded()) return {};
    return {image->pieces.data(), std::min<size_t>(image->piece_count, image->pieces.size())};
}

wire::ImageChecks& image_checks() { return image->checks; }

void ring_doorbell() {
    ++shared->doorbell;
    system_call(SYS_futex, &shared->doorbell, FUTEX_WAKE, INT_MAX);
}

void wait_for_recorder(const std::atomic<uint32_t>& word, uint32_t value) {
    const timespec patience{0, 100'000'000};
    if (is_recorded()) system_call(SYS_futex, &word, FUTEX_WAIT, value, &patience);
}

uint32_t map_thread_area(wire::ThreadArea& place) {
    const uint32_t index = is_recorded() ? claim(shared->threads, shared->threads_used) : no_area;
    if (index != no_area) {
        if (index % threads_before_doorbell == threads_before_doorbell - 1) ring_doorbell();
        if (map_part(wire::thread_area_offset(index), sizeof place, &place)) return index;
        shared->threads[index] = AreaState::free;
    }
    ++shared->threads_without_area;
    system_call(SYS_mmap, &place, sizeof place, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    return no_area;
}

void name_thread_area(wire::ThreadArea& area) {
    system_call(SYS_prctl, PR_GET_NAME, area.identity.name.data());
}

void publish_thread_area(uint32_t index, wire::ThreadArea& area) {
    if (index == no_area) return;
    area.identity = {image_index, static_cast<int32_t>(system_call(SYS_getpid)),
                     static_cast<int32_t>(system_call(SYS_gettid))};
    name_thread_area(area);
    shared->threads[index] = AreaState::in_use;
}

void end_thread_area(uint32_t index) {
    if (index != no_area) shared->threads[index] = AreaState::ended;
}

void prepare_session_for_fork() {
    child_image_index = is_recorded() ? claim(shared->images, shared->images_used) : no_area;
    if (child_image_index != no_area) {
        send(MessageKind::forking, {bytes_of(wire::ForkingMessage{child_image_index})});
    }
    ring_lock.acquire();
}

void resume_session_after_fork(long result) {
    ring_lock.release();
    if (result == 0) {
        greet(child_image_index, true);
    } else if (result < 0 && child_image_index != no_area) {
        shared->images[child_image_index] = AreaState::ended;
    }
}

}  // namespace sonde::translator
