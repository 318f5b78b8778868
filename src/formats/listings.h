// Makes a profile's code and source ready for listing. What the recording lacks is taken from this
// machine's files, where those are the ones that ran.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/import/readers.h"
#include "profile/profile.h"

namespace sonde::formats {

// Paths that start with `from` are sought under `to`. The first that applies counts.
struct PathMapping {
    std::string from;
    std::string to;
};

// Reads "OLD=NEW". Throws base::Error.
PathMapping parse_path_mapping(const std::string& text);

enum class CodeWanted : uint8_t { none, near_frames, whole_functions };

struct ListingRequest {
    std::vector<profile::FrameId> frames;
    CodeWanted code = CodeWanted::near_frames;
    std::vector<PathMapping> source_map;
    Binaries binaries;
};

// Adds the code and source of the frames, and fills in the instructions of every block. Call it
// while modules have their true paths.
void complete_listings(profile::Profile& profile, const ListingRequest& request);

}  // namespace sonde::formats
