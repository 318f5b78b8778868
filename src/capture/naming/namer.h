// Names frames, and copies the hottest code, on a thread of its own while the program runs, so that
// little is left for the end and a slow debug file never keeps the program waiting.
#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "capture/journal.h"
#include "capture/naming/name_book.h"

namespace sonde::capture {

class Namer {
public:
    // `say` is called on the namer's thread, with news of downloads.
    explicit Namer(std::function<void(std::string_view)> say, bool keeps_source = true);
    ~Namer();

    void submit(NamingWork work);

    // All that has been named since the last call. Rethrows a failure of the thread.
    store::Names take_names();

    // For the end of a file. Waits up to `limit` for the submitted frames, a last look at the maps
    // of generated code, and the hottest code. True if all that is done.
    bool wait_until_done(profile::Time limit);

    // Frames still get the names that need no download.
    void give_up_downloads() { allows_downloads_ = false; }

private:
    class Worker;

    void run(Worker& worker);

    NameBook book_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<NamingWork> waiting_;
    std::exception_ptr failure_;
    // Counts of submissions: all, those that a caller waits for, and those that are done with.
    uint64_t submitted_ = 0;
    uint64_t awaited_ = 0;
    uint64_t settled_ = 0;
    std::atomic<bool> is_stopping_ = false;
    std::atomic<bool> allows_downloads_ = true;
    std::thread thread_;
};

}  // namespace sonde::capture
