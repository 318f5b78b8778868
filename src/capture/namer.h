// Names frames on a thread of its own while the program runs, so that little is left for the end
// and a slow debug file never keeps the program waiting.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "capture/journal.h"
#include "symbols/symbolizer.h"

namespace sonde::capture {

class Namer {
public:
    // `say` is called on the namer's thread, with news of downloads.
    explicit Namer(std::function<void(std::string_view)> say);
    ~Namer();

    void submit(const std::vector<UnnamedFrame>& frames);

    // All that has been named since the last call. Rethrows a failure of the thread.
    store::Names take_names();

    // Waits up to `limit` for the submitted frames. True if all of them have their names.
    bool wait_until_done(profile::Time limit);

    // Frames still get the names that need no download.
    void give_up_downloads() { allows_downloads_ = false; }

private:
    struct Source {
        profile::Module row;
        std::unique_ptr<symbols::Symbolizer> symbolizer;
    };

    void run();
    void name(const UnnamedFrame& frame);
    Source& source_of(const Module& module);
    profile::FileId file_id(std::string_view path);
    profile::FunctionId function_id(profile::ModuleId module, const symbols::Symbol& symbol);

    // The thread's own.
    symbols::DebugSearch search_;
    absl::flat_hash_map<profile::ModuleId, Source> sources_;
    absl::flat_hash_map<std::string_view, profile::FileId> files_;
    absl::flat_hash_map<std::tuple<profile::ModuleId, std::string_view, profile::FileId>,
                        profile::FunctionId>
        functions_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<UnnamedFrame> waiting_;
    store::Names names_;
    std::exception_ptr failure_;
    bool is_busy_ = false;
    std::atomic<bool> is_stopping_ = false;
    std::atomic<bool> allows_downloads_ = true;
    std::thread thread_;
};

}  // namespace sonde::capture
