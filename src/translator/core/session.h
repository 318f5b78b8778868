// The translator's end of wire/translation.h. Once the recorder is gone, messages are dropped and
// areas are private, so the program runs on.
#pragma once

#include <initializer_list>
#include <span>
#include <string_view>

#include "translator/support/lock.h"
#include "wire/translation.h"

namespace sonde::translator {

inline constexpr uint32_t no_area = UINT32_MAX;

using Bytes = std::span<const std::byte>;

template <class T>
Bytes bytes_of(const T& value) {
    return std::as_bytes(std::span(&value, 1));
}

inline Bytes bytes_of_text(std::string_view text) { return std::as_bytes(std::span(text)); }

// False if the recorder cannot be reached.
bool open_session(std::string_view path);
void start_image();
const wire::TranslationControl& control();
std::string_view session_path();
bool is_recorded();

// Waits for the recorder if the kind of message does.
void send(wire::MessageKind kind, std::initializer_list<Bytes> parts = {});
// The answer to the last CodeMessage.
std::span<const wire::FunctionPiece> announced_functions();
// It is the translator's own memory once the recorder is gone.
wire::ImageChecks& image_checks();

void ring_doorbell();
// Returns when the recorder has changed the word, after a while, or at once if it is gone.
void wait_for_recorder(const std::atomic<uint32_t>& word, uint32_t value);

// Puts an empty area at that place. The recorder looks at it once it is published.
uint32_t map_thread_area(wire::ThreadArea& place);
void publish_thread_area(uint32_t index, wire::ThreadArea& area);
void name_thread_area(wire::ThreadArea& area);
void end_thread_area(uint32_t index);

// The first holds back other threads' messages until the second, which takes fork's result.
void prepare_session_for_fork();
void resume_session_after_fork(long result);

}  // namespace sonde::translator
