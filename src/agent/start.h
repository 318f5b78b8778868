#pragma once

#include "wire/preload.h"

namespace sonde::agent {

// The agent starts in its constructor, or in any wrapper that the loader reaches before that.
void ensure_started();

// After `connect`: readies all but the wrappers, or says why the agent must stay out.
wire::Obstacle prepare_session();

// Leaves this image's heap untracked, and tells the recorder why.
void give_up_heap(wire::Obstacle obstacle);

}  // namespace sonde::agent
