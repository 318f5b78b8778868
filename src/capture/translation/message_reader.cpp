#include "capture/translation/message_reader.h"

#include <algorithm>
#include <utility>

#include "capture/translation/translation_session.h"

namespace sonde::capture {

bool MessageReader::fetch() {
    const uint32_t written = area_.written;
    const uint32_t from = std::exchange(fetched_, written);
    const size_t size = written - from;
    copy_.clear();
    next_ = 0;
    if (size > wire::message_ring_bytes) {
        is_damaged_ = true;
        return true;
    }
    const auto* ring = reinterpret_cast<const char*>(area_.ring.data());
    const size_t start = from % wire::message_ring_bytes;
    const size_t before_end = std::min(size, wire::message_ring_bytes - start);
    copy_.append(ring + start, before_end).append(ring, size - before_end);
    return size != 0;
}

std::optional<Message> MessageReader::next() {
    if (next_ >= copy_.size()) return std::nullopt;
    Message message{.rest = std::string_view(copy_).substr(next_)};
    const auto head = message.take<wire::MessageHead>();
    if (!head || head->size > message.rest.size()) {
        is_damaged_ = true;
        next_ = copy_.size();
        return std::nullopt;
    }
    next_ += sizeof *head + (size_t{head->size} + 7) / 8 * 8;
    return Message{head->kind, message.rest.substr(0, head->size)};
}

void MessageReader::release() { publish(area_.read, released_ = fetched_); }

}  // namespace sonde::capture
