// Compresses and writes on a thread of its own, so that a slow disk does not hold up the program.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

#include "capture/output_file.h"
#include "store/writer.h"

namespace sonde::capture {

// A failed write is thrown by the next call.
class Output {
public:
    explicit Output(OutputFile& file);
    Output(const Output&) = delete;
    Output& operator=(const Output&) = delete;
    ~Output();

    // Waits only if the disk is many batches behind.
    void append(store::Batch batch, store::Names names);

    // Writes what is queued, and marks the file complete.
    void finish();

private:
    void run(OutputFile& file);
    void stop();

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::pair<store::Batch, store::Names>> queue_;
    std::exception_ptr failure_;
    bool is_stopping_ = false;
    bool is_complete_ = false;
    std::thread thread_;
};

}  // namespace sonde::capture
