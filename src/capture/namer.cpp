#include "capture/namer.h"

#include <sys/resource.h>
#include <unistd.h>

namespace sonde::capture {

Namer::Namer(std::function<void(std::string_view)> say) {
    search_.progress = [this, say = std::move(say)](std::string_view line) {
        if (allows_downloads_) say(line);
        return allows_downloads_.load();
    };
    thread_ = std::thread([this] {
        // Below the program, and below the thread that it may be waiting for.
        setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + 5);
        try {
            run();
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

void Namer::submit(const std::vector<UnnamedFrame>& frames) {
    if (frames.empty()) return;
    const std::lock_guard lock(mutex_);
    waiting_.insert(waiting_.end(), frames.begin(), frames.end());
    changed_.notify_all();
}

store::Names Namer::take_names() {
    const std::lock_guard lock(mutex_);
    if (failure_) std::rethrow_exception(failure_);
    return std::exchange(names_, {});
}

bool Namer::wait_until_done(profile::Time limit) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, std::chrono::nanoseconds(limit),
                             [&] { return failure_ || (waiting_.empty() && !is_busy_); });
}

void Namer::run() {
    std::unique_lock lock(mutex_);
    while (!is_stopping_) {
        changed_.wait(lock, [&] { return is_stopping_ || !waiting_.empty(); });
        const std::vector<UnnamedFrame> frames = std::exchange(waiting_, {});
        is_busy_ = true;
        lock.unlock();
        for (const UnnamedFrame& frame : frames) {
            if (!is_stopping_) name(frame);
        }
        lock.lock();
        is_busy_ = false;
        changed_.notify_all();
    }
}

Namer::Source& Namer::source_of(const Module& module) {
    Source& source = sources_[module.id.value()];
    if (!source.symbolizer) {
        source = {module.row, std::make_unique<symbols::Symbolizer>(module.file, search_)};
    }
    return source;
}

void Namer::name(const UnnamedFrame& frame) {
    const profile::ModuleId module = frame.module->id.value();
    Source& source = source_of(*frame.module);
    const std::vector<symbols::Symbol> symbols = source.symbolizer->resolve(frame.offset);

    const std::lock_guard lock(mutex_);
    for (const symbols::Symbol& symbol : symbols) {
        names_.lines.push_back({function_id(module, symbol), file_id(symbol.file), symbol.line});
    }
    names_.frames.push_back({frame.frame, static_cast<uint32_t>(symbols.size())});
    if (source.row.symbols != source.symbolizer->level() ||
        source.row.problem != source.symbolizer->problem()) {
        source.row.symbols = source.symbolizer->level();
        source.row.problem = source.symbolizer->problem();
        names_.modules.emplace_back(module, source.row);
    }
}

profile::FileId Namer::file_id(std::string_view path) {
    if (path.empty()) return profile::FileId::unknown;
    const auto [entry, is_new] =
        files_.try_emplace(path, static_cast<profile::FileId>(files_.size() + 1));
    if (is_new) names_.files.emplace_back(path);
    return entry->second;
}

profile::FunctionId Namer::function_id(profile::ModuleId module, const symbols::Symbol& symbol) {
    const profile::FileId file = file_id(symbol.function_file);
    const auto [entry, is_new] = functions_.try_emplace(
        {module, symbol.symbol, file}, static_cast<profile::FunctionId>(functions_.size()));
    if (is_new) {
        names_.functions.push_back({.symbol = std::string(symbol.symbol),
                                    .module = module,
                                    .file = file,
                                    .line = symbol.function_line,
                                    .is_named = symbol.is_named});
    }
    return entry->second;
}

}  // namespace sonde::capture
