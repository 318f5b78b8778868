#include "capture/naming/namer.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "capture/clock.h"
#include "capture/naming/code_keeper.h"
#include "capture/naming/jit_names.h"
#include "capture/naming/kernel_names.h"
#include "capture/naming/span_names.h"

namespace sonde::capture {
namespace {

constexpr profile::Time tick = 200 * millisecond;
constexpr profile::Time longest_between_passes = 10 * second;
// Unless the kernel is hot, its symbols are not read in a run shorter than the first, and may
// lengthen a run by no more than the second.
constexpr profile::Time kernel_delay = 100 * millisecond;
constexpr double kernel_overrun = 0.02;

// Calls `visit` with runs of items that have the same module.
template <class Item>
void for_each_batch(const std::vector<Item>& items, const std::atomic<bool>& is_stopping,
                    const auto& visit) {
    constexpr size_t largest_batch = 1024;
    for (std::span rest(items); !rest.empty() && !is_stopping;) {
        size_t size = 1;
        while (size < std::min(rest.size(), largest_batch) && rest[size].module == rest[0].module) {
            ++size;
        }
        visit(rest.first(size));
        rest = rest.subspan(size);
    }
}

}  // namespace

// All that belongs to the namer's thread.
class Namer::Worker {
public:
    Worker(NameBook& book, symbols::DebugSearch search, bool keeps_source)
        : book_(book),
          search_(std::move(search)),
          kernel_(book),
          jit_(book),
          spans_(book),
          code_(book, keeps_source) {}

    // Decompressing takes as long as naming, so it goes on beside the naming of other modules.
    void open_early(const Module& module) {
        if (sources_.contains(module.id.value())) return;
        Source& source = source_of(module);
        update_row(module, source);
        if (source.row.symbols != profile::SymbolLevel::lines) return;
        source.warming = std::async(std::launch::async | std::launch::deferred,
                                    &symbols::Symbolizer::warm_up, source.symbolizer.get());
    }

    void name(const NamingWork& work, const std::atomic<bool>& is_stopping) {
        for_each_batch(work.frames, is_stopping, [this](auto frames) { name_frames(frames); });
        for_each_batch(work.code, is_stopping, [this](auto code) {
            Source& source = source_of(*code.front().module);
            spans_.name(code, *source.symbolizer);
            update_row(*code.front().module, source);
        });
    }

    void weigh(const NamingWork& work) {
        code_.add(work.costs);
        kernel_.add(work.costs);
        for (const HotCode& code : work.hot_code) {
            code_.add(code, *source_of(*code.module).symbolizer);
        }
    }

    // Does a little of what is due, and returns how long there will be nothing more.
    profile::Time do_chores() {
        const profile::Time now = clock_.now();
        if (now >= next_refresh_) {
            next_refresh_ = now + tick;
            jit_.refresh();
        }
        if (now >= next_pass_) {
            next_pass_ = now + std::min(now, longest_between_passes);
            code_.keep_hottest(CodeKeeper::Pass::early);
        }
        if (!kernel_.has_waiting()) return next_refresh_ - now;
        if (now >= kernel_delay) kernel_.read_more();
        return kernel_delay - now;
    }

    void settle() {
        jit_.refresh();
        code_.keep_hottest(CodeKeeper::Pass::last);
        const profile::Time now = clock_.now();
        const auto end =
            now + static_cast<profile::Time>(kernel_overrun * static_cast<double>(now));
        while (kernel_.has_waiting() &&
               (kernel_.is_hot() || (now >= kernel_delay && clock_.now() < end))) {
            kernel_.read_more();
        }
    }

private:
    struct Source {
        profile::Module row;
        std::unique_ptr<symbols::Symbolizer> symbolizer;
        std::future<void> warming;
    };

    Source& source_of(const Module& module) {
        Source& source = sources_[module.id.value()];
        if (!source.symbolizer) {
            source.row = module.row;
            source.symbolizer = std::make_unique<symbols::Symbolizer>(module.file, search_);
        }
        if (source.warming.valid()) source.warming.get();
        return source;
    }

    void update_row(const Module& module, Source& source) {
        auto& [row, symbolizer, warming] = source;
        if (row.symbols == symbolizer->level() && row.problem == symbolizer->problem()) return;
        row.symbols = symbolizer->level();
        row.problem = symbolizer->problem();
        book_.update(module.id.value(), row);
    }

    void name_frames(std::span<const UnnamedFrame> frames) {
        const Module& module = *frames.front().module;
        if (!module.file) {
            const bool is_kernel = module.row.kind == profile::ModuleKind::kernel;
            for (const UnnamedFrame& frame : frames)
                is_kernel ? kernel_.add(frame) : jit_.add(frame);
            return;
        }
        Source& source = source_of(module);
        std::vector<uint64_t> offsets;
        for (const UnnamedFrame& frame : frames) {
            if (frame.symbol.empty()) offsets.push_back(frame.offset);
        }
        const auto answers = resolve_in(module, *source.symbolizer, offsets);
        auto answer = answers.begin();
        for (const UnnamedFrame& frame : frames) {
            if (!frame.symbol.empty()) {
                book_.name(frame.frame, module.id.value(), {{symbols::Symbol{frame.symbol}}});
                continue;
            }
            book_.name(frame.frame, module.id.value(), *answer);
            code_.add(frame, *source.symbolizer, *answer++);
        }
        update_row(module, source);
    }

    NameBook& book_;
    symbols::DebugSearch search_;
    absl::flat_hash_map<profile::ModuleId, Source> sources_;
    KernelNames kernel_;
    JitNames jit_;
    SpanNames spans_;
    CodeKeeper code_;
    Clock clock_;
    profile::Time next_refresh_ = 0;
    profile::Time next_pass_ = 500 * millisecond;
};

Namer::Namer(std::function<void(std::string_view)> say, bool keeps_source) {
    symbols::DebugSearch search;
    search.progress = [this, say = std::move(say)](std::string_view line) {
        if (allows_downloads_) say(line);
        return allows_downloads_.load();
    };
    thread_ = std::thread([this, search, keeps_source] {
        // Below the program, and below the thread that it may be waiting for.
        setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + 5);
        try {
            Worker worker(book_, search, keeps_source);
            run(worker);
        } catch (...) {
            const std::lock_guard lock(mutex_);
            failure_ = std::current_exception();
            changed_.notify_all();
        }
    });
}

Namer::~Namer() {
    give_up_downloads();
    {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
    }
    changed_.notify_all();
    thread_.join();
}

void Namer::submit(NamingWork work) {
    if (work.empty()) return;
    const std::lock_guard lock(mutex_);
    // Costs alone can wait for the next tick.
    if (!work.frames.empty() || !work.code.empty() || !work.modules.empty()) changed_.notify_all();
    waiting_.push_back(std::move(work));
    ++submitted_;
}

store::Names Namer::take_names() {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    return book_.take();
}

bool Namer::wait_until_done(profile::Time limit) {
    std::unique_lock lock(mutex_);
    awaited_ = submitted_;
    changed_.notify_all();
    return changed_.wait_for(lock, std::chrono::nanoseconds(limit),
                             [&] { return failure_ || settled_ == awaited_; });
}

void Namer::run(Worker& worker) {
    std::unique_lock lock(mutex_);
    for (profile::Time pause = tick; !is_stopping_;) {
        changed_.wait_for(lock, std::chrono::nanoseconds(pause), [&] {
            return is_stopping_ || !waiting_.empty() || awaited_ != settled_;
        });
        const std::vector<NamingWork> works = std::exchange(waiting_, {});
        const uint64_t awaited = awaited_;
        const bool settles = awaited != settled_;
        lock.unlock();
        for (const NamingWork& work : works) {
            for (const Module* module : work.modules) worker.open_early(*module);
        }
        for (const NamingWork& work : works) {
            worker.name(work, is_stopping_);
            worker.weigh(work);
        }
        if (is_stopping_) return;
        if (settles) {
            worker.settle();
        } else {
            pause = worker.do_chores();
        }
        lock.lock();
        settled_ = awaited;
        changed_.notify_all();
        if (settles) pause = tick;
    }
}

}  // namespace sonde::capture
