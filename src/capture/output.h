// Compresses and writes on a thread of its own, so that a slow disk does not hold up the program.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "capture/recording_writer.h"

namespace sonde::capture {

// A failed write is thrown by the next call.
class Output {
public:
    explicit Output(OutputFile& file, RecordingWriter::Settings settings = {});
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    // Waits only if the disk is many batches behind.
    void append(store::Batch batch, store::Names names);

    // Finishes the file after what is queued, and starts the next part's.
    void rotate();

    // After `finish`.
    const std::string& last_path() const { return last_path_; }

    // Writes what is queued, and marks the file complete.
    void finish();

private:
    struct Task {
        store::Batch batch;
        store::Names names;
        bool rotates = false;
    };

    void enqueue(Task task);
    void run(OutputFile& file, RecordingWriter::Settings settings);
    void stop();

    std::string last_path_;
    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Task> queue_;
    std::exception_ptr failure_;
    bool is_stopping_ = false;
    bool is_complete_ = false;
    std::thread thread_;
};

}  // namespace sonde::capture
