#include "push/sender.h"

#include <algorithm>
#include <utility>

#include "render/text.h"

namespace sonde::push {
namespace {

// A request that has broken the server so often goes last, or it might hold up the rest for good.
constexpr int suspect_errors = 3;

}  // namespace

Sender::Sender(Client& client, const Spool& spool, std::string key, const Say& say)
    : client_(client),
      spool_(spool),
      key_(std::move(key)),
      say_(say),
      refusals_(say, "profiles that the server refused") {
    thread_ = std::thread([this] {
        try {
            run();
        } catch (const std::exception& error) {
            say_(fmt::format("warning: nothing more is pushed: {}", error.what()), true);
        }
    });
}

Sender::~Sender() { stop({}); }

void Sender::wake() {
    const std::lock_guard lock(mutex_);
    has_news_ = true;
    changed_.notify_all();
}

void Sender::stop(std::chrono::nanoseconds patience) {
    {
        const std::lock_guard lock(mutex_);
        deadline_ = Clock::now() + patience;
        changed_.notify_all();
    }
    if (thread_.joinable()) thread_.join();
}

void Sender::finish(std::chrono::nanoseconds patience) {
    stop(patience);
    refusals_.tell();
    const auto profiles = [](size_t count) {
        return render::format_plural(static_cast<int64_t>(count), "profile");
    };
    say_(fmt::format("pushed {} to {}", profiles(sent_), client_.server().url), false);
    // Those that another recorder is sending are its to speak of.
    const auto left = std::ranges::count_if(spool_.waiting(key_), [&](const std::string& name) {
        return spool_.take(name).has_value();
    });
    if (left == 0) return;
    say_(fmt::format("warning: {} left in {}, for this service's next recorder to push",
                     profiles(left), spool_.folder()),
         true);
}

void Sender::run() {
    while (await_news()) {
        while (const std::optional<Answer> failure = send_waiting()) {
            if (!await_next_try(*failure)) return;
        }
    }
}

// Returns the answer that stopped it, if one did.
std::optional<Answer> Sender::send_waiting() {
    std::vector<std::string> names = spool_.waiting(key_);
    std::erase_if(internal_errors_, [&](const auto& entry) {
        return !std::ranges::binary_search(names, entry.first);
    });
    std::stable_partition(names.begin(), names.end(), [&](const std::string& name) {
        const auto errors = internal_errors_.find(name);
        return errors == internal_errors_.end() || errors->second < suspect_errors;
    });
    for (const std::string& name : names) {
        if (is_overdue()) break;
        const std::optional<Spool::Taken> taken = spool_.take(name);
        if (!taken) continue;
        Answer answer = client_.send(taken->request, [this] { return is_overdue(); });
        if (answer.kind == Answer::busy || answer.kind == Answer::shut_out) {
            note_failure(name, answer);
            return answer;
        }
        spool_.remove(*taken);
        back_off_.reset();
        if (std::exchange(failure_, std::nullopt)) {
            say_(fmt::format("{} answers again", client_.server().url), true);
        }
        answer.kind == Answer::accepted ? void(++sent_) : refusals_.add(1, answer.cause);
    }
    return std::nullopt;
}

void Sender::note_failure(const std::string& name, const Answer& answer) {
    if (answer.is_internal_error) ++internal_errors_[name];
    if (!failure_ || failure_->kind != answer.kind) {
        say_(fmt::format("warning: cannot push to {}: {}. Profiles wait in {}.",
                         client_.server().url, answer.cause, spool_.folder()),
             true);
    }
    failure_ = answer;
}

bool Sender::await_news() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_news_ || deadline_; });
    return std::exchange(has_news_, false);
}

// Returns false if the recorder ends before that.
bool Sender::await_next_try(const Answer& failure) {
    std::unique_lock lock(mutex_);
    const Clock::time_point due = Clock::now() + back_off_.next(failure.retry_after);
    const bool ends_meanwhile =
        !deadline_ && changed_.wait_until(lock, due, [&] { return deadline_.has_value(); });
    // The end is worth a fresh try, unless the server asked to be left alone.
    if (ends_meanwhile && failure.retry_after.count() <= 0) {
        back_off_.reset();
        return true;
    }
    if (!deadline_) return true;
    if (due >= *deadline_ || failure.kind == Answer::shut_out) return false;
    lock.unlock();
    std::this_thread::sleep_until(due);
    return true;
}

bool Sender::is_overdue() {
    const std::lock_guard lock(mutex_);
    return deadline_ && Clock::now() >= *deadline_;
}

}  // namespace sonde::push
