#include "capture/translation/translation_session.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "base/error.h"

namespace sonde::capture {
namespace {

base::Mapping map_shared(const base::Descriptor& file, uint64_t offset, size_t size) {
    base::Mapping memory(size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), offset);
    if (!memory) base::fail("shared memory cannot be mapped: {}", base::describe_errno(errno));
    return memory;
}

}  // namespace

TranslationSession::TranslationSession()
    : file_(memfd_create("sonde-translation", MFD_CLOEXEC | MFD_ALLOW_SEALING)) {
    size_and_seal(file_, wire::translation_bytes);
    control_ = map_shared(file_, 0, wire::translation_control_bytes);
    life_sign_.show_at(control().recorder);
    control().magic = wire::translation_magic;
    fix_settings();
}

TranslationSession::~TranslationSession() { close(); }

std::string_view TranslationSession::fixed_bytes() const {
    return bytes_between(&control().translator_path, &control().threads_without_area);
}

bool TranslationSession::is_intact() const {
    return control().magic == wire::translation_magic && fixed_bytes() == written_ &&
           (is_closed_ || life_sign_.is_shown_at(control().recorder));
}

std::string TranslationSession::variable(const std::string& program) const {
    return fmt::format("{}{} -1 {}", wire::translate_prefix, own_descriptor_path(file_), program);
}

std::byte* TranslationSession::area(std::vector<base::Mapping>& areas, uint32_t index,
                                    uint64_t offset, size_t size) {
    if (index >= areas.size()) areas.resize(index + 1);
    if (!areas[index]) areas[index] = map_shared(file_, offset, size);
    return areas[index].data();
}

wire::ImageArea& TranslationSession::image(uint32_t index) {
    return *reinterpret_cast<wire::ImageArea*>(
        area(images_, index, wire::image_area_offset(index), sizeof(wire::ImageArea)));
}

wire::ThreadArea& TranslationSession::thread(uint32_t index) {
    return *reinterpret_cast<wire::ThreadArea*>(
        area(threads_, index, wire::thread_area_offset(index), sizeof(wire::ThreadArea)));
}

void TranslationSession::punch(uint64_t offset, uint64_t size) {
    if (size != 0 &&
        TEMP_FAILURE_RETRY(fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                                     static_cast<off_t>(offset), static_cast<off_t>(size))) != 0) {
        base::fail("shared memory cannot be emptied: {}", base::describe_errno(errno));
    }
}

void TranslationSession::free_image(uint32_t index) {
    punch(wire::image_area_offset(index), sizeof(wire::ImageArea));
    control().images[index] = wire::AreaState::free;
}

void TranslationSession::free_thread(uint32_t index) {
    punch(wire::thread_area_offset(index), sizeof(wire::ThreadArea));
    control().threads[index] = wire::AreaState::free;
}

uint64_t TranslationSession::offset_of(uint32_t index, const std::byte* place) {
    return wire::thread_area_offset(index) +
           (place - reinterpret_cast<const std::byte*>(&thread(index)));
}

std::vector<std::span<const std::byte>> TranslationSession::written_pages(
    uint32_t index, std::span<const std::byte> part) {
    std::vector<std::span<const std::byte>> pages;
    const auto start = static_cast<off_t>(offset_of(index, part.data()));
    const off_t end = start + std::ssize(part);
    for (off_t at = start; at < end;) {
        const off_t data = lseek(file_.get(), at, SEEK_DATA);
        if (data < 0 && errno != ENXIO) return {part};
        if (data < 0 || data >= end) break;
        const off_t hole = lseek(file_.get(), data, SEEK_HOLE);
        at = hole > data ? std::min(hole, end) : end;
        pages.push_back(part.subspan(data - start, at - data));
    }
    return pages;
}

void TranslationSession::clear(uint32_t index, std::span<const std::byte> part) {
    punch(offset_of(index, part.data()), part.size());
}

bool TranslationSession::has_no_hole(uint64_t offset, uint64_t size) const {
    const off_t hole = lseek(file_.get(), static_cast<off_t>(offset), SEEK_HOLE);
    return hole < 0 || static_cast<uint64_t>(hole) >= offset + size;
}

bool TranslationSession::is_image_written(uint32_t index, std::span<const std::byte> part) {
    const auto* start = reinterpret_cast<const std::byte*>(&image(index));
    return has_no_hole(wire::image_area_offset(index) + (part.data() - start), part.size());
}

bool TranslationSession::is_thread_written(uint32_t index, std::span<const std::byte> part) {
    return has_no_hole(offset_of(index, part.data()), part.size());
}

void TranslationSession::close() {
    control().recorder = FUTEX_OWNER_DIED;
    if (std::exchange(is_closed_, true)) return;
    for (const base::Mapping& memory : images_) {
        if (!memory) continue;
        auto& ring = *reinterpret_cast<wire::ImageArea*>(memory.data());
        publish(ring.read, ring.read);
    }
}

void publish(std::atomic<uint32_t>& futex, uint32_t value) {
    futex = value;
    syscall(SYS_futex, &futex, FUTEX_WAKE, INT_MAX);
}

}  // namespace sonde::capture
