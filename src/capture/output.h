// Compresses and writes on a thread of its own, so that a slow disk does not hold up the program.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "capture/output_file.h"
#include "store/rotation.h"
#include "store/writer.h"

namespace sonde::capture {

// A failed write is thrown by the next call.
class Output {
public:
    // For a run that is written in parts.
    struct Parts {
        std::function<std::string(uint32_t)> path_of;  // Empty if it is not.
        uint32_t kept;  // How many finished files stay, or 0 for all.
        // Is given each file, a whole run's too, once it is complete. It can be empty.
        std::function<void(const std::string& path)> on_finished;
    };

    explicit Output(OutputFile& file, Parts parts = {nullptr, 0}, bool is_counted = false);
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    // Waits only if the disk is many batches behind.
    void append(store::Batch batch, store::Names names);

    // Finishes the file after what is queued, and starts the next part's.
    void rotate();

    // After `finish`.
    const std::string& last_path() const { return paths_.back(); }

    // Writes what is queued, and marks the file complete.
    void finish();

private:
    struct Task {
        store::Batch batch;
        store::Names names;
        bool rotates = false;
    };

    void enqueue(Task task);
    void run(OutputFile& file);
    void finish_file();
    void open_next_part();
    void stop();

    // The thread's own.
    Parts parts_;
    bool is_counted_;
    uint32_t part_ = 1;
    std::deque<std::string> paths_;
    std::optional<store::Writer> writer_;
    store::Rotation rotation_;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Task> queue_;
    std::exception_ptr failure_;
    bool is_stopping_ = false;
    bool is_complete_ = false;
    std::thread thread_;
};

}  // namespace sonde::capture
