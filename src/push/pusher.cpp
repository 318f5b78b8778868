#include "push/pusher.h"

#include <unistd.h>

#include <cerrno>
#include <tuple>

#include "base/error.h"
#include "formats/heap_stacks.h"
#include "formats/load.h"
#include "push/digest.h"
#include "push/requests.h"
#include "store/reader.h"

namespace sonde::push {
namespace {

constexpr size_t most_open_files = 256;
constexpr int niceness = 10;

// Only the names that the recorder found: looking for more could mean a download.
profile::Profile read_period(int file, const std::string& path) {
    const std::optional<std::string> bytes = base::read_all(file);
    if (!bytes) base::fail("cannot read {}: {}", path, base::describe_errno(errno));
    profile::Profile profile = store::read_recording(*bytes, path);
    formats::name_frames(profile);
    formats::demangle_names(profile);
    formats::trim_heap_stacks(profile);
    return profile;
}

// A recorder takes over what an earlier one left only if it goes to the same place.
std::string spool_key(const Server& server, const Labels& labels) {
    return digest_of(fmt::format("{}\n{}\n{}\n{}", server.url, server.tenant, server.user,
                                 labels.at(service_label)));
}

}  // namespace

Pusher::Pusher(Client client, Spool spool, Labels labels, const Say& say)
    : client_(std::move(client)),
      spool_(std::move(spool)),
      say_(say),
      labels_(std::move(labels)),
      unspooled_(say, "periods that could not be spooled"),
      dropped_(say, "old profiles that were dropped") {}

Pusher::~Pusher() { stop(); }

void Pusher::submit(const std::string& path) {
    Finished period{.path = path, .file = base::open_for_reading(path)};
    if (!period.file) period.problem = base::describe_errno(errno);
    const std::lock_guard lock(mutex_);
    if (queue_.size() >= most_open_files) {
        period = {.path = path, .problem = "periods end faster than they can be read"};
    }
    queue_.push_back(std::move(period));
    if (!thread_.joinable()) thread_ = std::thread([this] { run(); });
    changed_.notify_all();
}

void Pusher::run() {
    std::ignore = nice(niceness);  // On Linux, for this thread and the sender's alone.
    std::unique_lock lock(mutex_);
    while (true) {
        changed_.wait(lock, [&] { return is_stopping_ || !queue_.empty(); });
        if (queue_.empty()) return;
        const Finished period = std::move(queue_.front());
        queue_.pop_front();
        lock.unlock();
        try {
            spool_period(period);
        } catch (const std::exception& error) {
            unspooled_.add(1, error.what());
        }
        lock.lock();
    }
}

void Pusher::spool_period(const Finished& period) {
    if (!period.file) base::fail("cannot read {}: {}", period.path, period.problem);
    const profile::Profile profile = read_period(period.file.get(), period.path);
    if (!sender_) {
        labels_ = complete_labels(labels_, profile);
        sender_.emplace(client_, spool_, spool_key(client_.server(), labels_), say_);
    }
    for (const std::string& request : make_requests(profile, labels_, start_of_period(profile))) {
        dropped_.add(
            spool_.add(sender_->key(), request),
            fmt::format("the spool {} is full. --spool-size enlarges it.", spool_.folder()));
        sender_->wake();
    }
}

void Pusher::stop() {
    {
        const std::lock_guard lock(mutex_);
        is_stopping_ = true;
        changed_.notify_all();
    }
    if (thread_.joinable()) thread_.join();
}

void Pusher::finish(std::chrono::nanoseconds patience) {
    stop();
    unspooled_.tell();
    dropped_.tell();
    if (sender_) sender_->finish(patience);
}

}  // namespace sonde::push
