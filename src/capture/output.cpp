#include "capture/output.h"

namespace sonde::capture {
namespace {

constexpr size_t longest_queue = 16;

}  // namespace

Output::Output(OutputFile& file) {
    thread_ = std::thread([this, &file] {
        try {
            run(file);
        } catch (...) {
            const std::lock_guard lock(mutex_);
            failure_ = std::current_exception();
            changed_.notify_all();
        }
    });
}

Output::~Output() { stop(); }

void Output::append(store::Batch batch, store::Names names) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || queue_.size() < longest_queue; });
    if (failure_) std::rethrow_exception(failure_);
    queue_.emplace_back(std::move(batch), std::move(names));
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

void Output::run(OutputFile& file) {
    store::Writer writer(file.claim(), file.path());
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return is_stopping_ || !queue_.empty(); });
        if (queue_.empty()) break;
        const auto [batch, names] = std::move(queue_.front());
        queue_.pop_front();
        changed_.notify_all();
        lock.unlock();
        writer.append(batch);
        writer.append(names);
        lock.lock();
    }
    if (is_complete_) writer.finish();
}

}  // namespace sonde::capture
