// Recordings for the store's tests: written from batches, or put together chunk by chunk.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>
#include <vector>

#include "base/descriptor.h"
#include "store/chunk.h"
#include "store/writer.h"

namespace sonde::store {

// A writer whose file is in memory.
class MemoryRecording {
public:
    Writer* operator->() { return &writer_; }

    std::string bytes() const {
        ::lseek(file_.get(), 0, SEEK_SET);
        return base::read_all(file_.get()).value();
    }

private:
    base::Descriptor file_{::memfd_create("recording", 0)};
    Writer writer_{base::Descriptor(::dup(file_.get())), "test.sonde"};
};

// No field has its default value.
inline Batch full_batch() {
    using namespace profile;
    constexpr ThreadId thread{1};
    constexpr StackId stack{2};
    return {
        .run = Run{.command = {"app", "", std::string("a\0\xff", 3)},
                   .directory = "/home",
                   .host = "host",
                   .cpu_model = "cpu",
                   .sonde_version = "0.1",
                   .start_unix_ns = INT64_MAX,
                   .sampler = "perf",
                   .frequency = 999,
                   .tracks_heap = true,
                   .tracks_pages = true,
                   .heap_sample = 4096,
                   .is_attached = true,
                   .is_checked = true,
                   .checks_definedness = true,
                   .tracks_origins = true,
                   .tracks_descriptors = true,
                   .duration = 12,
                   .profiler_cpu = 34,
                   .status = ExitStatus{-1, 9}},
        .warnings = std::vector<Warning>{{"id", "text.", "Remedy."}},
        .modules = {{"/bin/app"},
                    {"[jit]", "ab", ModuleKind::anonymous, SymbolLevel::lines, "why"}},
        .frames = {{ModuleId{1}, UINT64_MAX}, {ModuleId{0}, 16}, {ModuleId{1}, uint64_t{1} << 63}},
        .stacks = {{StackId{0}, FrameId{2}}, {StackId{1}, FrameId{0}}, {StackId{1}, FrameId{1}}},
        .processes = {{ProcessId{0}, {7}},
                      {ProcessId{1},
                       {8, ProcessId{0}, "sh", {"sh", "-c"}, 5, 6, Ending::exec, true, 9, "why"}}},
        .threads = {{ThreadId{0}, {}}, {thread, {ProcessId{1}, UINT32_MAX, "worker"}}},
        .usage = {{4, ProcessId{1}, 300, 200, UINT64_MAX}, {3, ProcessId{0}, 1, 2, 3}},
        .memory_splits = {{4, ProcessId{1}, 1, 2, 3, 4, 5, 6, UINT64_MAX}},
        .marks = {{-5, thread, "ready"}},
        .metrics = {{"cpu", "ns"}, {"cost", "cents", 2, -17}},
        .samples = {{INT64_MAX, thread, stack, MetricId{1}, 0, INT64_MIN},
                    {INT64_MIN, thread, StackId{1}, MetricId{0}, 3, INT64_MAX}},
        .arcs = {{FrameId{2}, FrameId{1}, MetricId{1}, 5, -6}},
        .errors =
            {{9, thread, stack, "invalid-read", "text", 0xdead, 4, 2, {{"freed", StackId{3}}}, 6}},
        .check_totals =
            {{3, ProcessId{1}, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, {{"mine", "own.supp", 2, 3, 4, 5}}}},
        .unclosed_descriptors = {{4, ProcessId{1}, stack, 3, "/dev/null"}},
        .heap_sites = {{thread, stack, 3}, {thread, StackId{3}, 64, Pool::pages}},
        .heap_steps = {{10, ProcessId{1}, 2, 1}, {11, ProcessId{1}, 0, 0, Pool::pages}},
        .heap_rows = {{SiteId{1}, UINT32_MAX, 2, 3, UINT64_MAX, 5, 6, 7}, {SiteId{0}, 1}},
        .lifetime_rows = {{SiteId{1}, 2, 7}},
        .roots = {{}, {Root::Kind::tls, "worker", "app"}},
        .leak_scans = {{12, ProcessId{1}, LeakScan::Cause::request, 2, 13}},
        .leak_rows = {{SiteId{1}, LeakKind::reachable, 2, UINT64_MAX, RootId{1}, SiteId{0}}, {}},
    };
}

inline Names full_names() {
    using namespace profile;
    return {
        .modules = {{ModuleId{0}, {"/bin/app", "cd", ModuleKind::file, SymbolLevel::functions}}},
        .files = {"a.c", "b.h"},
        .functions = {{"main"}, {"_Z1fv", "", ModuleId{1}, FileId{2}, 40, false}},
        .frames = {{FrameId{2}, 2}, {FrameId{0}, 1}},
        .lines = {{FunctionId{1}, FileId{2}, 41}, {FunctionId{0}, FileId{1}, 9}, {}},
        .code_blocks = {{ModuleId{1},
                         16,
                         4112,
                         4096,
                         64,
                         std::string("\xe8\0\0\0\0\xc3", 6),
                         {{}, {{FunctionId{1}, FileId{2}, 41}, 1}},
                         {{5, 1}, {1, 0}},
                         {{0, "_Z1fv", 8}}}},
        .source_texts =
            {{ModuleId{1}, FileId{2}, SourceCheck::older, "sum", true, -7, {{40, "void f() {\n"}}}},
    };
}

// Replaces rows of `full_batch`, and adds some that refer to it.
inline Batch later_batch() {
    using namespace profile;
    return {
        .run = Run{.duration = 99},
        .warnings = std::vector<Warning>{},
        .stacks = {{StackId{3}, FrameId{0}}},
        .processes = {{ProcessId{0}, {.pid = 7, .end = 50, .ending = Ending::exit}}},
        .threads = {{ThreadId{2}, {ProcessId{0}, 3, "new"}},
                    {ThreadId{2}, {ProcessId{0}, 3, "newer"}}},
        .samples = {{20, ThreadId{2}, StackId{4}, MetricId{0}, 1, 1000}},
        .error_counts = {{6, UINT64_MAX}},
    };
}

inline std::string full_recording() {
    MemoryRecording recording;
    recording->append(full_batch());
    recording->append(full_names());
    recording->append(later_batch());
    recording->finish();
    return recording.bytes();
}

struct OpenChunk {
    ChunkKind kind{};
    std::string message;
};

inline std::vector<OpenChunk> take_apart(std::string_view file) {
    std::vector<OpenChunk> chunks;
    ChunkUnpacker unpacker;
    for (file.remove_prefix(file_header_size); !file.empty();) {
        const Chunk chunk = parse_chunk(file).value();
        chunks.push_back({chunk.kind, std::string(unpacker.unpack(chunk))});
        file.remove_prefix(chunk.size());
    }
    return chunks;
}

inline std::string put_together(const std::vector<OpenChunk>& chunks) {
    std::string file = file_header();
    ChunkPacker packer;
    for (const OpenChunk& chunk : chunks) file += packer.pack(chunk.kind, chunk.message);
    return file;
}

}  // namespace sonde::store
