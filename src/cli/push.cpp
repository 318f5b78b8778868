#include "cli/push.h"

#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "base/descriptor.h"
#include "base/error.h"
#include "cli/console.h"
#include "cli/input.h"
#include "cli/input_files.h"
#include "push/back_off.h"
#include "push/client.h"
#include "push/requests.h"
#include "render/text.h"

namespace sonde::cli {
namespace {

constexpr int status_not_pushed = 1;
constexpr std::chrono::seconds usual_retrying{30};

// A recorder locks its file before the first byte, and would fail if it then found it locked.
bool is_being_recorded(const std::string& path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    const base::Descriptor file = base::open_for_reading(path);
    return file && flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

class FilePusher {
public:
    explicit FilePusher(const PushCommandOptions& options)
        : options_(options),
          labels_(push::parse_labels(options.push.labels)),
          patience_(patience_of(options.push, "--wait", usual_retrying)),
          client_(open_client(options.push)) {}

    // Returns false if no other file would fare better.
    bool push(const std::string& path) {
        std::vector<std::string> requests;
        try {
            requests = requests_for(path);
        } catch (const base::Error& error) {
            print_error(error.what());
            status_ = base::status_bad_input;
        }
        size_t accepted = 0;
        for (const std::string& request : requests) {
            const push::Answer answer = send_patiently(request);
            if (answer.kind == push::Answer::accepted) {
                ++accepted;
                ++profiles_;
                continue;
            }
            print_error(fmt::format("cannot push {} to {}: {}", path, url(), answer.cause));
            status_ = std::max(status_, status_not_pushed);
            if (answer.kind != push::Answer::refused) return false;
        }
        if (accepted != 0 && accepted == requests.size()) ++files_;
        return true;
    }

    int finish(size_t files_given) const {
        if (!options_.quiet || status_ != 0) {
            print_error(
                fmt::format("pushed {} of {} to {}, as {}", files_,
                            render::format_plural(static_cast<int64_t>(files_given), "file"), url(),
                            render::format_plural(profiles_, "profile")));
        }
        return status_;
    }

private:
    const std::string& url() const { return client_.server().url; }

    std::vector<std::string> requests_for(const std::string& path) {
        if (is_being_recorded(path)) {
            print_error(fmt::format("warning: {} is still being recorded, and is left out", path));
            return {};
        }
        const profile::Profile profile =
            read_input({path}, {}, Names::demangled, Needs::stacks).profile;
        const profile::Run& run = profile.run;
        const bool is_recorded = !run.is_checked && (run.tracks_heap || !run.sampler.empty());
        if (!profile.complete) {
            print_error(fmt::format("warning: {} is incomplete: only its start is pushed", path));
        }
        auto requests =
            push::make_requests(profile, push::complete_labels(labels_, profile), date_of(profile));
        if (requests.empty() && !(is_recorded && profile.import.format.empty())) {
            base::fail("cannot push {}: it has neither CPU time nor allocations", path);
        }
        if (requests.empty()) ++files_;  // An idle period.
        return requests;
    }

    // The server keeps one profile of a series for each millisecond.
    int64_t date_of(const profile::Profile& profile) {
        const int64_t own = push::start_of_period(profile);
        if (own != 0 && !options_.now) return own;
        const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
        last_date_ = std::max(now, last_date_ + std::chrono::milliseconds(1));
        return last_date_.count();
    }

    push::Answer send_patiently(const std::string& request) {
        const auto deadline = std::chrono::steady_clock::now() + patience_;
        for (push::BackOff back_off;;) {
            push::Answer answer = client_.send(request, [] { return false; });
            const auto due = std::chrono::steady_clock::now() + back_off.next(answer.retry_after);
            if (answer.kind != push::Answer::busy || due > deadline) return answer;
            if (!options_.quiet && !std::exchange(has_told_of_retry_, true)) {
                print_error(fmt::format("{}: {}. Trying again.", url(), answer.cause));
            }
            std::this_thread::sleep_until(due);
        }
    }

    const PushCommandOptions& options_;
    push::Labels labels_;
    std::chrono::nanoseconds patience_;
    push::Client client_;
    std::chrono::nanoseconds last_date_{};
    bool has_told_of_retry_ = false;
    size_t files_ = 0;
    int64_t profiles_ = 0;
    int status_ = 0;
};

}  // namespace

int push_files(const PushCommandOptions& options) {
    if (options.push.url.empty()) base::fail("name the Pyroscope server with --url");
    if (options.files.empty()) base::fail("name the recordings to push, or their folder");
    std::signal(SIGPIPE, SIG_IGN);
    FilePusher pusher(options);
    const std::vector<std::string> files = expand_files(options.files);
    for (const std::string& path : files) {
        if (!pusher.push(path)) break;
    }
    return pusher.finish(files.size());
}

}  // namespace sonde::cli
