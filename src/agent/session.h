// The process's link to the recorder.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "wire/session.h"

namespace sonde::agent {

// The kernel zeroes this page in a forked child, however the fork was made.
struct alignas(wire::page_size) Image {
    // Changes whenever threads must look again at the state of the process: after a fork, when a
    // library is unloaded, and when the recording ends.
    std::atomic<uint64_t> epoch;
    enum class Stage : uint32_t { unannounced, announcing, announced };
    std::atomic<Stage> stage;
    uint32_t number;
    uint32_t pid;
    uint64_t identity;  // Unlike `number`, it differs from one recording to the next.
};

struct Session {
    wire::Control* control;  // Null if the recorder could not be reached.
    std::atomic<bool> is_active;
    wire::SampleFilter* sampled;  // Null unless allocations are being sampled.
    wire::Settings settings;
    bool has_own_malloc;
    bool has_other_allocator;
    bool has_page_hooks;
    bool has_been_announced;  // This image or one that forked it.
};

[[gnu::visibility("hidden")]] extern Image image;
[[gnu::visibility("hidden")]] extern Session session;

// Maps the control block of a recording, and keeps no descriptor. False if that fails.
bool connect(int file);
bool connect(const char* path);

// Maps a slot's ring, or returns null.
uint64_t* map_ring(uint32_t slot);

// Returns its number.
uint64_t begin_epoch();

// Whether the recorder still reads. If not, tracking stops for good.
bool check_recorder();

void ring_doorbell(wire::Control& control);

void send_notice(wire::Notice::Kind kind, wire::Obstacle obstacle, long pid, std::string_view path);

}  // namespace sonde::agent
