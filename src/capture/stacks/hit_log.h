// The recording that `sonde stacks` writes: a sample of `hits` for each stack that it saw.
#pragma once

#include "capture/clock.h"
#include "capture/namer.h"
#include "capture/options.h"
#include "capture/output.h"
#include "capture/processes.h"
#include "capture/stacks/image.h"

namespace sonde::capture::stacks {

// The stacks matter more than the file: where the default one cannot be written, there is none.
std::unique_ptr<OutputFile> open_output(const Options& options, std::string name, pid_t pid);

// The file's path, if it can be read back.
std::string readable_path(const OutputFile& file);

class HitLog {
public:
    // It starts threads.
    HitLog(const Options& options, const Clock& clock, OutputFile& file);

    ProcessTable& processes() { return processes_; }

    // The frames are innermost first.
    profile::StackId add(Process& process, pid_t tid, std::span<const Frame> frames);
    // One hit for each thread.
    void add(const ProcessImage& image);

    void warn(profile::Warning warning);

    // Writes what has been added, and has its frames named.
    void flush();
    void finish(const std::optional<profile::ExitStatus>& status);

private:
    const Clock& clock_;
    profile::Run run_;
    std::vector<profile::Warning> warnings_;
    Journal journal_;
    profile::MetricId hits_ = journal_.metric("hits", "count");
    ProcessTable processes_{journal_, [](const Process&) {}};
    Namer namer_;
    Output output_;
};

}  // namespace sonde::capture::stacks
