// One perf event and the ring into which the kernel writes its records.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/mapping.h"

namespace sonde::capture {

// One that leaves out the kernel, which is all that most users may open.
perf_event_attr user_event(uint32_t type, uint64_t config);

// On failure the result is empty and errno says why.
base::Descriptor open_perf_event(const perf_event_attr& attributes, pid_t tid, int cpu);

// Takes the fields of a record in turn. Past its end they read as zeros.
class RecordFields {
public:
    explicit RecordFields(std::string_view bytes) : rest_(bytes) {}

    template <class Field>
    Field take() {
        Field value{};
        const std::string_view bytes = take_bytes(sizeof value);
        if (bytes.size() == sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
        return value;
    }

    std::string_view take_bytes(size_t count) {
        const std::string_view bytes = rest_.substr(0, count);
        rest_.remove_prefix(bytes.size());
        return bytes;
    }

    // The text up to a null, which must be the last field that is wanted.
    std::string_view take_text() { return take_bytes(rest_.find('\0')); }

private:
    std::string_view rest_;
};

struct PerfRecord {
    perf_event_header header{};
    std::string_view body;
};

class PerfRing {
public:
    // `bytes` is a power of two. On failure the result is empty and errno says why.
    static std::optional<PerfRing> map(base::Descriptor event, size_t bytes);

    int descriptor() const { return event_.get(); }

    // Takes in what the kernel has written so far.
    void refresh() { head_ = __atomic_load_n(&control().data_head, __ATOMIC_ACQUIRE); }

    // When the next record was written, if there is one. Every event must have the same leading
    // sample fields (`leading_fields`) and `sample_id_all`.
    std::optional<int64_t> next_time() const;

    // The next record. It is valid until `pop`.
    PerfRecord front();
    void pop();

    static constexpr uint64_t leading_fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;

private:
    PerfRing(base::Descriptor event, base::Mapping memory)
        : event_(std::move(event)), memory_(std::move(memory)) {}

    perf_event_mmap_page& control() const {
        return *reinterpret_cast<perf_event_mmap_page*>(memory_.data());
    }
    std::string_view data() const;
    // An aligned field, which therefore does not wrap.
    template <class Field>
    Field field_at(uint64_t position) const {
        return RecordFields(data().substr(position & (data().size() - 1))).take<Field>();
    }

    base::Descriptor event_;
    base::Mapping memory_;
    uint64_t head_ = 0;
    uint64_t tail_ = 0;
    std::string joined_;  // A record that wraps round the ring's end.
};

}  // namespace sonde::capture
