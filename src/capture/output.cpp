#include "capture/output.h"

namespace sonde::capture {
namespace {

constexpr size_t longest_queue = 16;

}  // namespace

Output::Output(OutputFile& file, RecordingWriter::Settings settings) {
    thread_ = std::thread([this, &file, settings = std::move(settings)]() mutable {
        try {
            run(file, std::move(settings));
        } catch (...) {
            const std::lock_guard lock(mutex_);
            failure_ = std::current_exception();
            changed_.notify_all();
        }
    });
}

Output::~Output() { stop(); }

void Output::append(store::Batch batch, store::Names names) {
    enqueue({std::move(batch), std::move(names)});
}

void Output::rotate() { enqueue({.rotates = true}); }

void Output::enqueue(Task task) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || queue_.size() < longest_queue; });
    if (failure_) std::rethrow_exception(failure_);
    queue_.push_back(std::move(task));
    changed_.notify_all();
}

void Output::finish() {
    {
        const std::lock_guard lock(mutex_);
        is_complete_ = true;
    }
    stop();
    if (failure_) std::rethrow_exception(failure_);
}

void Output::stop() {
    {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
    }
    changed_.notify_all();
    if (thread_.joinable()) thread_.join();
}

void Output::run(OutputFile& file, RecordingWriter::Settings settings) {
    RecordingWriter writer(file, std::move(settings));
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return is_stopping_ || !queue_.empty(); });
        if (queue_.empty()) break;
        Task task = std::move(queue_.front());
        queue_.pop_front();
        changed_.notify_all();
        lock.unlock();
        if (task.rotates) {
            writer.rotate();
        } else {
            writer.append(std::move(task.batch), task.names);
        }
        lock.lock();
    }
    if (is_complete_) last_path_ = writer.finish();
}

}  // namespace sonde::capture
