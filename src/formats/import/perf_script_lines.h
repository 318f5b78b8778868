// The lines that `perf script` prints. -F chooses their fields, which always come in this order:
//
//   COMMAND PID/TID [CPU] MODE TIME: PERIOD EVENT: DETAILS ADDRESS SYMBOL+OFFSET (MODULE)
//   <tab>ADDRESS SYMBOL+OFFSET (MODULE)         for each frame of a call chain
//     FILE:LINE                                 after an address, with -F +srcline
//
// A command can hold spaces, digits and colons. So a heading is read outwards from its time or its
// event, and bare numbers are told apart by the widths that perf pads them to.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace sonde::formats::perf_text {

// The first of these fields that a file's headings have.
enum class Anchor { time, event, none };

// Fields that the line lacks are empty.
struct Heading {
    std::string_view task;  // The command and the ids together.
    std::string_view command;
    std::string_view pid;
    std::string_view tid;
    std::string_view time;
    std::string_view period;
    std::string_view event;
    std::string_view rest;
};

// Nothing if the line lacks the anchor.
std::optional<Heading> parse_heading(std::string_view line, Anchor anchor);

// In nanoseconds. Nothing if it does not fit.
std::optional<int64_t> parse_time(std::string_view time);

// The part of `Heading::rest` from the sampled address on, or nothing.
std::string_view find_sampled_place(const Heading& heading);

struct Place {
    std::string_view address;
    std::string_view symbol;
    std::optional<std::string_view> module;
    bool is_inlined = false;
};
std::optional<Place> parse_place(std::string_view text);

// Whether the line is a frame exactly as perf pads it.
bool is_padded_frame(std::string_view line);

struct Source {
    std::string_view file;  // Empty where perf found none.
    uint32_t line = 0;
    bool is_inlined = false;
};
std::optional<Source> parse_source(std::string_view line);

// Without modifiers and terms: "cycles" for "cycles:ppp" and for "cycles/period=99/u".
std::string_view plain_event(std::string_view event);

inline bool is_tracepoint(std::string_view event) {
    return plain_event(event).find(':') != event.npos;
}

}  // namespace sonde::formats::perf_text
