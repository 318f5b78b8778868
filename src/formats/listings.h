// Makes a profile's code and source ready for listing. What the recording lacks is taken from this
// machine's files, where those are the ones that ran.
#pragma once

#include <memory>
#include <span>

#include "formats/import/readers.h"
#include "formats/source_folders.h"
#include "profile/profile.h"

namespace sonde::formats {

enum class CodeWanted : uint8_t { none, near_frames, whole_functions };

// Where on this machine to look.
struct ListingPlaces {
    Binaries binaries;
    SourceFolders folders;
    // A profile can name any file as source. If this is set, such a file is shown only if it is in
    // `folders`, or a recording has its checksum: then whoever made that had its text already.
    bool is_confined = false;
};

// Adds code and source to one profile, and keeps the modules open between requests.
class ListingCompleter {
public:
    ListingCompleter(profile::Profile& profile, const ListingPlaces& places);
    ~ListingCompleter();

    // Adds those of the frames, and fills in the instructions of every block. Call it while modules
    // have their true paths.
    void complete(std::span<const profile::FrameId> frames, CodeWanted code);

private:
    class Work;
    std::unique_ptr<Work> work_;
};

}  // namespace sonde::formats
