#include "capture/process/proc.h"

#include <fmt/core.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>

#include "base/descriptor.h"
#include "base/error.h"
#include "capture/clock.h"

namespace sonde::capture {
namespace {

// Removes and returns the text up to the next separator.
std::string_view take_until(std::string_view& text, char separator) {
    const std::string_view piece = text.substr(0, text.find(separator));
    text.remove_prefix(std::min(text.size(), piece.size() + 1));
    return piece;
}

std::optional<uint64_t> to_number(std::string_view text, int base = 10) {
    uint64_t number = 0;
    const auto result = std::from_chars(text.data(), text.data() + text.size(), number, base);
    return result.ec == std::errc() ? std::optional(number) : std::nullopt;
}

std::string_view skip_blanks(std::string_view text) {
    return text.substr(std::min(text.size(), text.find_first_not_of(" \t")));
}

std::string read_or_empty(const std::string& path) { return base::read_file(path).value_or(""); }

std::optional<TaskStat> read_stat(const std::string& path) {
    const std::string file = read_or_empty(path);
    const size_t open = file.find('(');
    const size_t close = file.rfind(") ");
    if (open == std::string::npos || close == std::string::npos || close < open) {
        return std::nullopt;
    }
    // Numbered as in proc(5).
    std::vector<std::string_view> fields(3);
    for (std::string_view rest = std::string_view(file).substr(close + 2); fields.size() <= 22;) {
        fields.push_back(take_until(rest, ' '));
    }
    const auto number = [&](size_t field) { return to_number(fields[field]).value_or(0); };
    const int64_t tick = second / sysconf(_SC_CLK_TCK);
    const auto time = [&](size_t field) { return static_cast<int64_t>(number(field)) * tick; };
    return TaskStat{.name = file.substr(open + 1, close - open - 1),
                    .state = fields[3].empty() ? '?' : fields[3][0],
                    .parent = static_cast<pid_t>(number(4)),
                    .system_time = time(15),
                    .threads = static_cast<int64_t>(number(20)),
                    .user_time = time(14),
                    .start_time = time(22),
                    .minor_faults = number(10),
                    .major_faults = number(12),
                    .reaped_user_time = time(16),
                    .reaped_system_time = time(17),
                    .reaped_minor_faults = number(11),
                    .reaped_major_faults = number(13)};
}

bool is_dead(char state) { return state == 'Z' || state == 'X'; }

}  // namespace

std::vector<int> numbered_entries(const std::string& directory) {
    std::vector<int> numbers;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(directory, error), end; !error && entry != end;
         entry.increment(error)) {
        if (const auto number = to_number(entry->path().filename().native())) {
            numbers.push_back(static_cast<int>(*number));
        }
    }
    return numbers;
}

std::string proc_path(pid_t pid, std::string_view leaf) {
    return fmt::format("/proc/{}/{}", pid, leaf);
}

std::string task_path(pid_t pid, pid_t tid, std::string_view leaf) {
    return fmt::format("/proc/{}/task/{}/{}", pid, tid, leaf);
}

std::string_view without_deleted_mark(std::string_view path) {
    constexpr std::string_view mark = " (deleted)";
    return path.ends_with(mark) ? path.substr(0, path.size() - mark.size()) : path;
}

std::optional<MapEntry> parse_map_entry(std::string_view line) {
    const auto start = to_number(take_until(line, '-'), 16);
    const auto end = to_number(take_until(line, ' '), 16);
    const std::string_view flags = take_until(line, ' ');
    const auto offset = to_number(take_until(line, ' '), 16);
    take_until(line, ' ');  // The device.
    const auto inode = to_number(take_until(line, ' '));
    if (!start || !end || flags.size() != 4 || !offset || !inode) return std::nullopt;
    return MapEntry{.start = *start,
                    .end = *end,
                    .offset = *offset,
                    .inode = *inode,
                    .is_readable = flags[0] == 'r',
                    .is_writable = flags[1] == 'w',
                    .is_executable = flags[2] == 'x',
                    .is_shared = flags[3] == 's',
                    .path = std::string(without_deleted_mark(skip_blanks(line)))};
}

std::vector<MapEntry> parse_maps(std::string_view file) {
    std::vector<MapEntry> entries;
    while (!file.empty()) {
        std::string_view line = take_until(file, '\n');
        if (line.empty() || std::isupper(static_cast<unsigned char>(line[0])) == 0) {
            if (auto entry = parse_map_entry(line)) entries.push_back(std::move(*entry));
            continue;
        }
        if (entries.empty()) continue;
        const std::string_view key = take_until(line, ':');
        const auto bytes = [&] { return 1024 * to_number(skip_blanks(line)).value_or(0); };
        MapEntry& entry = entries.back();
        if (key == "Rss") entry.resident = bytes();
        if (key == "Anonymous") entry.anonymous = bytes();
        if (key == "Swap") entry.swapped = bytes();
        // Explicit huge pages are not in Rss, but may hold pointers.
        if (key == "Private_Hugetlb" || key == "Shared_Hugetlb") entry.huge += bytes();
        if (key == "VmFlags") entry.is_unreserved = line.find(" nr") != std::string_view::npos;
    }
    return entries;
}

std::vector<MapEntry> read_maps(pid_t pid) {
    return parse_maps(read_or_empty(proc_path(pid, "maps")));
}

std::vector<MapEntry> read_smaps(pid_t pid) {
    return parse_maps(read_or_empty(proc_path(pid, "smaps")));
}

const MapEntry* entry_at(std::span<const MapEntry> maps, uint64_t address) {
    const auto next = std::ranges::upper_bound(maps, address, {}, &MapEntry::end);
    return next != maps.end() && next->contains(address) ? &*next : nullptr;
}

std::string_view field_text(std::string_view file, std::string_view key) {
    while (!file.empty()) {
        std::string_view line = take_until(file, '\n');
        if (!line.starts_with(key)) continue;
        line = skip_blanks(line.substr(key.size()));
        if (line.starts_with(':')) return skip_blanks(line.substr(1));
    }
    return {};
}

std::optional<uint64_t> field_number(std::string_view file, std::string_view key) {
    return to_number(field_text(file, key));
}

std::string read_status(pid_t tid) { return read_or_empty(proc_path(tid, "status")); }

bool lists_signal(std::string_view status, std::string_view key, int signal) {
    return (to_number(field_text(status, key), 16).value_or(0) & signal_bit(signal)) != 0;
}

std::optional<TaskStat> read_task_stat(pid_t pid, pid_t tid) {
    return read_stat(task_path(pid, tid, "stat"));
}

std::optional<TaskStat> read_process_stat(pid_t pid) { return read_stat(proc_path(pid, "stat")); }

std::string read_task_name(pid_t tid) { return read_task_stat(tid, tid).value_or(TaskStat()).name; }

char read_task_state(pid_t tid) {
    return read_task_stat(tid, tid).value_or(TaskStat{.state = 'X'}).state;
}

bool has_exited(pid_t tid) { return is_dead(read_task_state(tid)); }

pid_t read_process_id(pid_t tid) {
    return static_cast<pid_t>(field_number(read_status(tid), "Tgid").value_or(0));
}

pid_t process_of(pid_t id) {
    const pid_t pid = read_process_id(id);
    if (pid != 0 && pid != getpid() && is_running(pid)) return pid;
    fail_to_attach(id, "there is no such process");
}

void fail_to_attach(pid_t pid, std::string_view cause) {
    throw base::Error(fmt::format("cannot attach to process {}: {}", pid, cause),
                      base::status_recording_failed);
}

pid_t live_thread(pid_t pid) {
    const auto has_memory = [](pid_t tid) {
        return access(proc_path(tid, "exe").c_str(), F_OK) == 0;
    };
    if (has_memory(pid)) return pid;
    const std::vector<pid_t> threads = read_threads(pid);
    const auto found = std::ranges::find_if(threads, has_memory);
    return found != threads.end() ? *found : pid;
}

bool is_running(pid_t pid) {
    const auto stat = read_task_stat(pid, pid);
    return stat && (!is_dead(stat->state) || stat->threads > 1);
}

bool has_thread(pid_t pid, pid_t tid) { return access(task_path(pid, tid, "").c_str(), F_OK) == 0; }

std::vector<std::string> read_command(pid_t pid) {
    const std::string file = read_or_empty(proc_path(pid, "cmdline"));
    std::vector<std::string> words;
    for (std::string_view rest = file; !rest.empty();) words.emplace_back(take_until(rest, '\0'));
    // A server that sets its title pads it with nulls.
    while (!words.empty() && words.back().empty()) words.pop_back();
    return words;
}

std::vector<pid_t> read_threads(pid_t pid) { return numbered_entries(proc_path(pid, "task")); }

std::vector<pid_t> read_children(pid_t pid) {
    std::vector<pid_t> children;
    // That file depends on the kernel's configuration.
    if (access("/proc/thread-self/children", R_OK) != 0) {
        for (const pid_t other : numbered_entries("/proc")) {
            const auto stat = read_task_stat(other, other);
            if (stat && stat->parent == pid) children.push_back(other);
        }
        return children;
    }
    for (const pid_t tid : read_threads(pid)) {
        const std::string file = read_or_empty(task_path(pid, tid, "children"));
        for (std::string_view rest = file; !rest.empty();) {
            if (const auto child = to_number(take_until(rest, ' '))) {
                children.push_back(static_cast<pid_t>(*child));
            }
        }
    }
    return children;
}

std::vector<pid_t> read_descendants(std::vector<pid_t> roots) {
    for (size_t i = 0; i < roots.size(); ++i) {
        std::ranges::copy(read_children(roots[i]), std::back_inserter(roots));
    }
    return roots;
}

bool is_descendant(pid_t pid, pid_t ancestor) {
    // If a process between the two ends meanwhile, its children have a new parent to try.
    constexpr int most_tries = 8;
    for (int tries = 0; tries < most_tries; ++tries) {
        std::optional<TaskStat> stat = read_task_stat(pid, pid);
        if (!stat) return false;
        while (stat && stat->parent != ancestor && stat->parent != 0) {
            stat = read_task_stat(stat->parent, stat->parent);
        }
        if (stat) return stat->parent == ancestor;
    }
    return false;
}

pid_t read_inner_id(pid_t pid, pid_t tid) {
    const std::string status = read_or_empty(task_path(pid, tid, "status"));
    const std::string_view ids = field_text(status, "NSpid");
    return static_cast<pid_t>(to_number(ids.substr(ids.find_last_of(" \t") + 1)).value_or(0));
}

// Where addresses are hidden, they read as zeros. So do some true ones, of per-CPU variables.
bool can_name_kernel_code() {
    std::ifstream symbols("/proc/kallsyms");
    for (std::string line; std::getline(symbols, line);) {
        const size_t mark = line.find(" T ");
        if (mark != std::string::npos) return line.find_first_not_of('0') < mark;
    }
    return false;
}

size_t read_memory(pid_t pid, uint64_t address, std::span<std::byte> bytes) {
    const iovec local{bytes.data(), bytes.size()};
    const iovec remote{reinterpret_cast<void*>(address), bytes.size()};
    return std::max<ssize_t>(process_vm_readv(pid, &local, 1, &remote, 1, 0), 0);
}

}  // namespace sonde::capture
