// What a speedscope file says. Its keys can come in any order, the frames after the samples that
// use them, so it is read into this before it becomes a profile.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/import/input.h"

namespace sonde::formats::speedscope {

struct Frame {
    std::string name;
    std::string file;
    uint32_t line = 0;
};

// Node 0 is the empty stack. A node follows its caller.
struct Node {
    uint32_t caller = 0;
    uint32_t frame = 0;  // Not checked against the frames.
};

// One of the file's "profiles". Events are turned into the samples between them.
struct Track {
    std::string name;
    std::string unit;
    std::string metric;  // This key and the ids are Sonde's own.
    uint32_t pid = 0;
    uint32_t tid = 0;
    std::vector<uint32_t> nodes;
    std::vector<long double> weights;
    std::optional<long double> start;  // The time of its first event, if it has events.
};

struct Document {
    std::vector<Frame> frames;
    std::vector<Node> nodes = {Node()};
    std::vector<Track> tracks;
    std::optional<size_t> cut_at;  // An offset.
};

// Where the JSON starts, below any prompt or warning, or npos.
size_t find_start(std::string_view head);

// Streams the text. Throws base::Error if it is damaged.
Document parse(Lines& lines);

}  // namespace sonde::formats::speedscope
