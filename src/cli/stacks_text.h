// Puts what `sonde stacks` has found into words.
#pragma once

#include "capture/stacks/dump.h"
#include "render/stacks_view.h"

namespace sonde::cli {

render::ProcessText in_words(const capture::stacks::ProcessDump& process);
render::TallyText in_words(const capture::stacks::Tally& tally);

}  // namespace sonde::cli
