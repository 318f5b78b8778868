// The reading end of an image's ring. Messages are copied out first, so a target cannot change one
// after it was checked.
#pragma once

#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "capture/translation/translation_session.h"

namespace sonde::capture {

struct Message {
    wire::MessageKind kind{};
    std::string_view rest;

    // Removes a struct from the start of `rest`, if it is long enough.
    template <class Body>
    std::optional<Body> take() {
        if (rest.size() < sizeof(Body)) return std::nullopt;
        Body body;
        std::memcpy(&body, rest.data(), sizeof body);
        rest.remove_prefix(sizeof body);
        return body;
    }

    std::string text() const { return std::string(rest.substr(0, rest.find('\0'))); }
};

class MessageReader {
public:
    // Damage to the ring is noted in the session.
    MessageReader(TranslationSession& session, uint32_t image)
        : session_(session), image_(image), area_(session.image(image)) {}

    // Takes what has been written so far. False if that is nothing.
    bool fetch();
    // The next of those, which lasts until the next `fetch`.
    std::optional<Message> next();
    // Frees their room, and lets a sender go on that waits.
    void release();

    bool is_being_read() const { return released_ != fetched_; }
    bool has_unread() const { return next_ < copy_.size() || area_.written != fetched_; }

private:
    TranslationSession& session_;
    uint32_t image_;
    wire::ImageArea& area_;
    uint32_t fetched_ = 0;
    uint32_t released_ = 0;
    std::string copy_;
    size_t next_ = 0;
};

}  // namespace sonde::capture
