#include "capture/output.h"

#include <unistd.h>

namespace sonde::capture {
namespace {

constexpr size_t longest_queue = 16;

}  // namespace

Output::Output(OutputFile& file, Parts parts, bool is_counted)
    : parts_(std::move(parts)), is_counted_(is_counted), paths_{file.path()} {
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

void Output::run(OutputFile& file) {
    writer_.emplace(file.claim(), file.path(), is_counted_);
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return is_stopping_ || !queue_.empty(); });
        if (queue_.empty()) break;
        Task task = std::move(queue_.front());
        queue_.pop_front();
        changed_.notify_all();
        lock.unlock();
        if (task.rotates) {
            finish_file();
            open_next_part();
        } else {
            writer_->append(parts_.path_of ? rotation_.translate(std::move(task.batch))
                                           : std::move(task.batch));
            writer_->append(task.names);
            if (parts_.path_of) rotation_.remember(task.names);
        }
        lock.lock();
    }
    if (is_complete_) finish_file();
}

void Output::finish_file() {
    writer_->finish();
    writer_.reset();
    if (parts_.on_finished) parts_.on_finished(paths_.back());
    for (; parts_.kept != 0 && paths_.size() > parts_.kept; paths_.pop_front())
        unlink(paths_.front().c_str());
}

void Output::open_next_part() {
    OutputFile file(paths_.emplace_back(parts_.path_of(++part_)));
    writer_.emplace(file.claim(), file.path(), is_counted_);
    writer_->append(rotation_.open_next_part());
    writer_->append(rotation_.names());
}

}  // namespace sonde::capture
