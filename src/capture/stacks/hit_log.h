// The recording that `sonde stacks` writes: a sample of `hits` for each stack that it saw.
#pragma once

#include "capture/clock.h"
#include "capture/naming/code_keeper.h"
#include "capture/naming/jit_names.h"
#include "capture/options.h"
#include "capture/output.h"
#include "capture/processes.h"
#include "capture/stacks/describer.h"

namespace sonde::capture::stacks {

class HitLog {
public:
    // It starts a thread. Names come from the describer, so debug information is read only once.
    HitLog(const Options& options, const Clock& clock, Describer& describer, OutputFile& file);

    ProcessTable& processes() { return processes_; }

    // The frames are innermost first.
    profile::StackId add(Process& process, pid_t tid, std::span<const Frame> frames);
    // One hit for each thread.
    void add(const ProcessImage& image);

    void warn(profile::Warning warning);

    // Names and writes what has been added.
    void flush();
    void finish(const std::optional<profile::ExitStatus>& status);

private:
    void name(const UnnamedFrame& frame);

    const Clock& clock_;
    Describer& describer_;
    profile::Run run_;
    std::vector<profile::Warning> warnings_;
    Journal journal_;
    profile::MetricId hits_ = journal_.metric("hits", "count");
    ProcessTable processes_{journal_, [](const Process&) {}};
    NameBook book_;
    absl::flat_hash_map<profile::ModuleId, profile::Module> modules_;  // As last written.
    JitNames jit_{book_};
    CodeKeeper code_;
    Output output_;
};

}  // namespace sonde::capture::stacks
