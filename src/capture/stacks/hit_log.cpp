#include "capture/stacks/hit_log.h"

#include <algorithm>

#include "base/error.h"
#include "capture/surroundings.h"

namespace sonde::capture::stacks {

HitLog::HitLog(const Options& options, const Clock& clock, Describer& describer, OutputFile& file)
    : clock_(clock),
      describer_(describer),
      run_(describe_surroundings(options, clock)),
      code_(book_, options.keeps_source),
      output_(file) {
    run_.is_attached = options.pid != 0;
}

profile::StackId HitLog::add(Process& process, pid_t tid, std::span<const Frame> frames) {
    profile::StackId stack = profile::StackId::empty;
    for (size_t i = frames.size(); i-- > 0;) {
        stack = journal_.stack(stack, journal_.frame(frames[i].place));
    }
    const profile::ThreadId thread = processes_.thread_id(process, tid);
    journal_.batch().samples.push_back(
        {.time = clock_.now(), .thread = thread, .stack = stack, .metric = hits_, .value = 1});
    return stack;
}

void HitLog::add(const ProcessImage& image) {
    ProcessPointer process = processes_.find(image.pid);
    if (!process || process->row.name != image.name) {
        // Unlike the other ways to add a process, this asks nothing of /proc, which a core lacks.
        processes_.on_fork(0, 0, image.pid, image.pid, clock_.now());
        process = processes_.find(image.pid);
        process->row.name = image.name;
        process->row.command = image.command;
    }
    for (const ThreadImage& thread : image.threads) {
        process->threads[thread.tid].name = thread.name.empty() ? image.name : thread.name;
        if (!thread.frames.empty()) add(*process, thread.tid, thread.frames);
    }
}

void HitLog::warn(profile::Warning warning) {
    warnings_.push_back(std::move(warning));
    journal_.batch().warnings = warnings_;
}

void HitLog::flush() {
    run_.duration = clock_.now();
    journal_.batch().run = run_;
    const NamingWork work = journal_.take_unnamed();
    for (const UnnamedFrame& frame : work.frames) name(frame);
    code_.add(work.costs);
    output_.append(journal_.take_batch(), book_.take());
}

void HitLog::name(const UnnamedFrame& frame) {
    if (!frame.module->file) return jit_.add(frame);
    const profile::ModuleId id = frame.module->id.value();
    symbols::Symbolizer& symbolizer = describer_.symbolizer_of(*frame.module);
    const std::vector<symbols::Symbol> symbols = symbolizer.resolve(frame.offset);
    book_.name(frame.frame, id, symbols);
    code_.add(frame, symbolizer, symbols);
    profile::Module row = frame.module->row;
    row.symbols = symbolizer.level();
    row.problem = symbolizer.problem();
    if (std::exchange(modules_[id], row) != row) book_.update(id, row);
}

void HitLog::finish(const std::optional<profile::ExitStatus>& status) {
    run_.status = status;
    flush();
    jit_.refresh();
    code_.keep_hottest(CodeKeeper::Pass::last);
    output_.append({}, book_.take());
    output_.finish();
}

}  // namespace sonde::capture::stacks
