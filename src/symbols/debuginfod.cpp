#include "symbols/debuginfod.h"

#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"

namespace sonde::symbols {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

// libdebuginfod brings in curl and some thirty other libraries, so it is loaded only when needed.
struct Library {
    struct Client;
    using Progress = int (*)(Client*, long, long);

    Library() {
        void* const handle = ::dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_LOCAL);
        const auto bind = [&]<class Function>(Function& function, const char* name) {
            function = reinterpret_cast<Function>(::dlsym(handle, name));
            return function != nullptr;
        };
        is_loaded = handle != nullptr && bind(begin, "debuginfod_begin") &&
                    bind(end, "debuginfod_end") &&
                    bind(set_progress, "debuginfod_set_progressfn") &&
                    bind(find, "debuginfod_find_debuginfo");
    }

    bool is_loaded = false;
    Client* (*begin)() = nullptr;
    void (*end)(Client*) = nullptr;
    void (*set_progress)(Client*, Progress) = nullptr;
    int (*find)(Client*, const char* id, int id_size, char** path) = nullptr;
};

struct Transfer {
    const DebugSearch& search;
    std::string_view subject;
    Clock::time_point start = Clock::now();
    Clock::time_point next_report = start + 500ms;  // Quick answers need no message.
    std::string problem;
};

thread_local Transfer* current_transfer = nullptr;

// The library calls this at least once a second, and stops if it returns other than 0.
int on_progress(Library::Client* /*client*/, long done, long total) {
    Transfer& transfer = *current_transfer;
    const auto now = Clock::now();
    if (std::chrono::ceil<std::chrono::milliseconds>(now - transfer.start) >
        transfer.search.download_limit) {
        transfer.problem = "the time limit for downloads from debuginfod ran out";
    } else if (transfer.search.progress && now >= transfer.next_report) {
        transfer.next_report = now + 900ms;
        std::string text = fmt::format("downloading debug information for {}", transfer.subject);
        if (total > 0) {
            text += fmt::format(": {} of {}", base::format_bytes(static_cast<double>(done)),
                                base::format_bytes(static_cast<double>(total)));
        }
        if (!transfer.search.progress(text))
            transfer.problem = "the download from debuginfod was given up";
    }
    return transfer.problem.empty() ? 0 : 1;
}

std::string cache_directory() {
    const auto variable = [](const char* name) -> std::string {
        const char* const value = std::getenv(name);
        return value != nullptr ? value : "";
    };
    if (auto chosen = variable("DEBUGINFOD_CACHE_PATH"); !chosen.empty()) return chosen;
    std::string old = variable("HOME") + "/.debuginfod_client_cache";
    if (::access(old.c_str(), F_OK) == 0) return old;
    const std::string caches = variable("XDG_CACHE_HOME");
    return (caches.empty() ? variable("HOME") + "/.cache" : caches) + "/debuginfod_client";
}

// libdebuginfod 0.188 takes a download that was stopped for one that no server has, and leaves an
// empty file that would keep every tool from asking again for a while.
void forget_stopped_download(const std::string& build_id) {
    const std::string marker = fmt::format("{}/{}/debuginfo", cache_directory(), build_id);
    struct stat status {};
    if (::stat(marker.c_str(), &status) == 0 && status.st_size == 0) ::unlink(marker.c_str());
}

}  // namespace

Download download_debug_file(const std::string& build_id, std::string_view subject,
                             DebugSearch& search) {
    const char* const servers = std::getenv("DEBUGINFOD_URLS");
    if (servers == nullptr || *servers == '\0' || build_id.empty()) return {};
    if (search.download_limit <= 0ms)
        return {.problem = "the time limit for downloads from debuginfod ran out"};
    static const Library library;
    Library::Client* const client = library.is_loaded ? library.begin() : nullptr;
    if (client == nullptr)
        return {.problem = "DEBUGINFOD_URLS is set, but libdebuginfod.so.1 cannot be loaded"};

    Transfer transfer{search, subject};
    current_transfer = &transfer;
    library.set_progress(client, on_progress);
    char* path = nullptr;
    const int result = library.find(client, build_id.c_str(), 0, &path);  // Size 0: hexadecimal.
    const std::unique_ptr<char, decltype(&std::free)> owned_path(path, std::free);
    library.end(client);
    current_transfer = nullptr;
    const auto spent = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - transfer.start);
    search.download_limit -= std::min(spent, search.download_limit);

    if (result >= 0) {
        const base::Descriptor file(result);
        return {.path = path != nullptr ? path : ""};
    }
    if (!transfer.problem.empty()) forget_stopped_download(build_id);
    if (!transfer.problem.empty() || result == -ENOENT) return {.problem = transfer.problem};
    return {.problem = fmt::format("debuginfod failed: {}", base::describe_errno(-result))};
}

}  // namespace sonde::symbols
