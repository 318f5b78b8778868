#include "cli/valgrind/profile_files.h"

#include "base/error.h"
#include "cli/check/choosing.h"
#include "cli/output_file.h"

namespace sonde::cli {

ProfileFiles::ProfileFiles(const Choices& choices, Voice& voice)
    : option_(fmt::format("--{}-out-file", name_of(choices.tool))),
      pattern_(option_, choices.profile_file.empty()
                            ? fmt::format("{}.out.%p", name_of(choices.tool))
                            : choices.profile_file),
      voice_(voice) {}

void ProfileFiles::test_at_launch(capture::Options& options) {
    options.on_launch = [this, earlier = options.on_launch](pid_t pid) {
        numbers_[pid] = 1;
        const OutputFile never_committed(pattern_.path(pid, 1));
        earlier(pid);
    };
}

bool ProfileFiles::has_file_for(uint32_t pid) {
    if (pattern_.is_per_process() || pid == voice_.first_pid()) return true;
    if (!std::exchange(has_dropped_child_, true)) {
        voice_.insist(voice_.first_pid(),
                      "Warning: child processes get no file, since " + option_ + " has no %p.");
    }
    return false;
}

void ProfileFiles::write(uint32_t pid, std::string_view suffix,
                         const std::function<void(const render::Sink&)>& write_text) {
    const size_t number = numbers_.try_emplace(pid, numbers_.size() + 1).first->second;
    try {
        OutputFile file(pattern_.path(pid, number).append(suffix));
        write_text([&](std::string_view piece) { file.write(piece); });
        file.commit();
    } catch (const base::Error& error) {
        voice_.insist(pid, fmt::format("Error: {}", error.what()));
        has_failed_ = true;
    }
}

}  // namespace sonde::cli
