#pragma once

#include <memory>
#include <string>

#include "base/descriptor.h"
#include "store/batch.h"

namespace sonde::store {

// Appends to a recording. After each call the file opens with all that was given so far.
// A failed write throws base::Error with `status_recording_failed`. For one thread at a time.
class Writer {
public:
    // Writes the header. `path` is for messages. `is_counted` is as the run will have it.
    Writer(base::Descriptor file, std::string path, bool is_counted = false);
    ~Writer();

    void append(const Batch& batch);
    void append(const Names& names);
    // Marks the recording complete.
    void finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace sonde::store
