// The recorder's end of the memory that it shares with the translator.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/mapping.h"
#include "capture/shared_damage.h"
#include "capture/shared_memory.h"
#include "wire/translation.h"

namespace sonde::capture {

// The thread that makes one must destroy it: the translator takes its life for the recorder's.
// Failures are base::Error, with a clause that names the cause.
class TranslationSession {
public:
    TranslationSession();
    TranslationSession(const TranslationSession&) = delete;
    TranslationSession& operator=(const TranslationSession&) = delete;
    ~TranslationSession();

    wire::TranslationControl& control() const {
        return *reinterpret_cast<wire::TranslationControl*>(control_.data());
    }
    // Once the settings in the control block are final.
    void fix_settings() { written_ = fixed_bytes(); }
    // Whether they, and the recorder's sign of life, are as it left them.
    bool is_intact() const;
    SharedDamage& damage() { return damage_; }

    // What tells the translator to run this program in this session.
    std::string variable(const std::string& program) const;

    // An area is mapped when it is first asked for, and stays where it is.
    wire::ImageArea& image(uint32_t index);
    wire::ThreadArea& thread(uint32_t index);

    // Empties an area, and lets a target take it again.
    void free_image(uint32_t index);
    void free_thread(uint32_t index);

    // These two take a part of a thread's area that starts on a page. Reading a page that was never
    // written would allocate it, so the first tells which ones to read.
    std::vector<std::span<const std::byte>> written_pages(uint32_t index,
                                                          std::span<const std::byte> part);
    void clear(uint32_t index, std::span<const std::byte> part);

    // Whether a target has written to every page of this part of an area. It costs a target nothing
    // to claim that it has.
    bool is_image_written(uint32_t index, std::span<const std::byte> part);
    bool is_thread_written(uint32_t index, std::span<const std::byte> part);

    // Every process goes on unrecorded.
    void close();

private:
    std::byte* area(std::vector<base::Mapping>& areas, uint32_t index, uint64_t offset,
                    size_t size);
    uint64_t offset_of(uint32_t index, const std::byte* place);
    bool has_no_hole(uint64_t offset, uint64_t size) const;
    std::string_view fixed_bytes() const;
    void punch(uint64_t offset, uint64_t size);

    base::Descriptor file_;
    base::Mapping control_;
    std::vector<base::Mapping> images_;
    std::vector<base::Mapping> threads_;
    std::string written_;  // A copy of `fixed_bytes`.
    SharedDamage damage_;
    LifeSign life_sign_;
    bool is_closed_ = false;
};

// Stores a value in a shared futex, and wakes all who wait on it.
void publish(std::atomic<uint32_t>& futex, uint32_t value);

// One load of a value that a target may be writing.
template <class Value>
Value load_shared(const Value& value) {
    return __atomic_load_n(&value, __ATOMIC_ACQUIRE);
}

}  // namespace sonde::capture
