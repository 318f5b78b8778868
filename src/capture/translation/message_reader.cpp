#include "capture/translation/message_reader.h"

#include <algorithm>
#include <utility>

namespace sonde::capture {

bool MessageReader::fetch() {
    constexpr size_t most_unchecked = 64 << 10;
    const uint32_t written = area_.written;
    const uint32_t from = std::exchange(fetched_, written);
    const size_t size = written - from;
    const size_t start = from % wire::message_ring_bytes;
    const size_t before_end = std::min(size, wire::message_ring_bytes - start);
    copy_.clear();
    next_ = 0;
    if (area_.read != released_ || size > wire::message_ring_bytes || size % 8 != 0 ||
        (size > most_unchecked &&
         !session_.is_image_written(image_, std::span(area_.ring).subspan(start, before_end)))) {
        session_.damage().note_fatal("the position in a ring of messages");
        return false;
    }
    const auto* ring = reinterpret_cast<const char*>(area_.ring.data());
    copy_.append(ring + start, before_end).append(ring, size - before_end);
    return size != 0;
}

std::optional<Message> MessageReader::next() {
    if (next_ >= copy_.size()) return std::nullopt;
    Message message{.rest = std::string_view(copy_).substr(next_)};
    const auto head = message.take<wire::MessageHead>();
    if (!head || head->size > message.rest.size()) {
        session_.damage().note("a ring of messages");
        next_ = copy_.size();
        return std::nullopt;
    }
    next_ += sizeof *head + (size_t{head->size} + 7) / 8 * 8;
    return Message{head->kind, message.rest.substr(0, head->size)};
}

void MessageReader::release() { publish(area_.read, released_ = fetched_); }

}  // namespace sonde::capture
