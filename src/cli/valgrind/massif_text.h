// Snapshots as Massif writes them, for ms_print and Massif Visualizer.
#pragma once

#include <functional>
#include <span>

#include "cli/valgrind/heap_history.h"
#include "profile/findings.h"
#include "render/text.h"

namespace sonde::cli {

// Innermost first. The frames must last until the text has been written.
using SiteFrames = std::function<std::span<const profile::NamedFrame>(uint32_t site)>;

void write_snapshots(const Choices& choices, const std::vector<std::string>& command,
                     std::span<const HeapSnapshot> snapshots, const SiteFrames& frames_of,
                     const render::Sink& sink);

}  // namespace sonde::cli
