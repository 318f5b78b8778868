// Walks a thread's stack from outside its process.
#pragma once

#include <absl/container/node_hash_map.h>

#include <vector>

#include "capture/journal.h"
#include "unwind/cursor.h"

namespace sonde::capture {

class StackWalker {
public:
    struct Walk {
        profile::StackId stack = profile::StackId::empty;
        bool is_in_agent = false;  // The thread was doing Sonde's work. There is then no stack.
        bool is_cut = false;
    };

    // For threads whose rbp is unknown: how far above rsp it has been found at each call.
    struct FrameSize {
        uint64_t bytes = 0;
        int sightings = 0;  // Negative once two have differed.
    };
    using FrameSizes = absl::flat_hash_map<std::pair<const Module*, uint64_t>, FrameSize>;

    StackWalker(Journal& journal, ModuleCatalog& catalog) : journal_(journal), catalog_(catalog) {}

    Walk walk(const unwind::Registers& registers, unwind::Memory& memory, const AddressSpace& code);

    // The same, but it learns from the frames whose rbp it knows, and guesses for those whose it
    // lacks. It is empty, and leaves no trace, if it began without rbp and did not reach the end.
    std::optional<Walk> try_walk(const unwind::Registers& registers, unwind::Memory& memory,
                                 const AddressSpace& code, FrameSizes& sizes);

private:
    Walk find_places(const unwind::Registers& registers, unwind::Memory& memory,
                     const AddressSpace& code, FrameSizes* sizes);
    Walk intern(Walk walk);
    const unwind::FrameRow& row_at(Place place);

    Journal& journal_;
    ModuleCatalog& catalog_;
    absl::node_hash_map<std::pair<const Module*, uint64_t>, unwind::FrameRow> rows_;
    std::vector<Place> places_;
};

}  // namespace sonde::capture
