#include "agent/sampling.h"

#include "wire/exponential.h"

namespace sonde::agent {

void draw_next_sample(Thread& thread) {
    local.bytes_to_sample = wire::draw_exponential(thread.random, session.settings.sample_bytes);
}

}  // namespace sonde::agent
