// A recording that has no name, so that nothing is left of it however Sonde ends.
#pragma once

#include <string>

#include "base/descriptor.h"

namespace sonde::cli {

class ScratchRecording {
public:
    // Throws base::Error.
    ScratchRecording();

    // It holds only in this process.
    std::string path() const;

private:
    base::Descriptor file_;
};

}  // namespace sonde::cli
