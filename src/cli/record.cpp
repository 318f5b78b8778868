#include "cli/record.h"

#include <filesystem>
#include <optional>

#include "base/error.h"
#include "base/quantity.h"
#include "capture/record.h"
#include "cli/summary.h"
#include "push/pusher.h"

namespace sonde::cli {
namespace {

// A fleet cannot afford every allocation, so pushing samples the heap unless all of it is asked
// for.
constexpr uint64_t pushed_heap_sample = 512 << 10;
constexpr uint64_t usual_spool_size = 64 << 20;
constexpr std::chrono::seconds usual_push_wait{5};

void choose_events(const RecordOptions& options, capture::Options& result) {
    if (!options.sampler.empty())
        result.sampler =
            options.sampler == "perf" ? capture::Sampler::perf : capture::Sampler::timer;
    result.events = parse_event_lists(options.events);
    if (!result.events.empty() && result.sampler == capture::Sampler::timer) {
        base::fail("-e needs perf events, which --sampler timer does without");
    }
}

capture::Options capture_options(const RecordOptions& options) {
    if (options.run.command.empty() && options.run.pid == 0) {
        base::fail("there is nothing to record. Give a command (sonde record -- ./app) or -p PID");
    }
    if (!options.run.command.empty() && options.run.pid != 0) {
        base::fail("give either a command or -p, not both. To attach for a while, use --duration.");
    }
    const bool wants_both = !options.cpu && !options.heap && !options.wall;
    const bool needs_heap = options.pages || !options.heap_sample.empty();
    capture::Options result = how_to_run(options.run);
    result.cpu = options.cpu || wants_both || options.wall || !options.events.empty();
    result.heap = options.heap || wants_both || needs_heap;
    result.wall = options.wall;
    result.pages = options.pages;
    result.frequency = options.frequency;
    choose_events(options, result);
    if (!options.rotate.empty()) {
        result.rotation = base::parse_duration("--rotate", options.rotate);
        result.files_kept = options.keep;
        if (result.rotation < 100'000'000)
            base::fail("--rotate {}: the shortest period is 100ms", options.rotate);
        std::error_code error;
        if (options.run.output == "-" || std::filesystem::is_other(options.run.output, error)) {
            base::fail("--rotate writes several files, so it cannot write to {}",
                       options.run.output);
        }
    }
    if (!options.delay.empty()) result.delay = base::parse_duration("--delay", options.delay);
    if (result.duration) *result.duration += result.delay;
    if (!options.heap_sample.empty()) {
        result.heap_sample = base::parse_bytes("--heap-sample", options.heap_sample);
        if (result.heap_sample == 0 || result.heap_sample > uint64_t{1} << 27) {
            base::fail("--heap-sample {}: expected from 1 byte to 128MiB", options.heap_sample);
        }
    }
    if (!options.push.url.empty() && wants_both && !needs_heap) {
        result.heap_sample = pushed_heap_sample;
    }
    return result;
}

push::Spool open_spool(const PushOptions& options) {
    const uint64_t size = options.spool_size.empty()
                              ? usual_spool_size
                              : base::parse_bytes("--spool-size", options.spool_size);
    if (size < 16 << 10) base::fail("--spool-size {}: the least is 16KiB", options.spool_size);
    return {options.spool.empty() ? push::Spool::usual_folder() : options.spool, size};
}

capture::Outcome record_and_push(const RecordOptions& options, capture::Options wanted) {
    const std::string& output = options.run.output;
    std::error_code error;
    if (output == "-" || (wanted.rotation == 0 && std::filesystem::is_other(output, error))) {
        base::fail("--push reads the recording back, so -o {} must be a file", output);
    }
    const auto patience = patience_of(options.push, "--push-wait", usual_push_wait);
    push::Labels labels = push::parse_labels(options.push.labels);
    push::Client client = open_client(options.push);
    push::Pusher pusher(std::move(client), open_spool(options.push), std::move(labels), wanted.say);
    wanted.on_finished_file = [&](const std::string& path) { pusher.submit(path); };
    capture::Outcome outcome = capture::record(wanted);
    pusher.finish(patience);
    return outcome;
}

}  // namespace

int record(const RecordOptions& options) {
    const capture::Options wanted = capture_options(options);
    const capture::Outcome outcome =
        options.push.url.empty() ? capture::record(wanted) : record_and_push(options, wanted);
    return finish_recording(outcome, options.run.quiet);
}

}  // namespace sonde::cli
