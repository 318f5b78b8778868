// What /proc says of a process. Any process can end at any moment, so every answer may be empty.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sonde::capture {

// "/proc/PID/LEAF" and "/proc/PID/task/TID/LEAF".
std::string proc_path(pid_t pid, std::string_view leaf);
std::string task_path(pid_t pid, pid_t tid, std::string_view leaf);

// The entries of a directory whose names are numbers.
std::vector<int> numbered_entries(const std::string& directory);

// A line of /proc/PID/maps.
struct MapEntry {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t offset = 0;
    uint64_t inode = 0;
    bool is_readable = false;
    bool is_writable = false;
    bool is_executable = false;
    bool is_shared = false;
    std::string path;  // Without " (deleted)". Empty for anonymous memory.
    // From /proc/PID/smaps. Sizes are in bytes.
    uint64_t resident = 0;
    uint64_t anonymous = 0;  // The part of `resident` that no file backs.
    uint64_t swapped = 0;
    uint64_t huge = 0;
    bool is_unreserved = false;  // MAP_NORESERVE.

    uint64_t size() const { return end - start; }
    bool contains(uint64_t address) const { return address - start < size(); }
};

std::optional<MapEntry> parse_map_entry(std::string_view line);
std::vector<MapEntry> parse_maps(std::string_view file);
std::vector<MapEntry> read_maps(pid_t pid);
// With the sizes, for which the kernel walks the process's page tables.
std::vector<MapEntry> read_smaps(pid_t pid);

// Null if nothing is mapped there.
const MapEntry* entry_at(std::span<const MapEntry> maps, uint64_t address);

// The kernel appends " (deleted)" to the path of a file that has been unlinked.
std::string_view without_deleted_mark(std::string_view path);

// The text after "KEY:" and its spaces, in a file such as /proc/PID/status or /proc/cpuinfo.
std::string_view field_text(std::string_view file, std::string_view key);
std::optional<uint64_t> field_number(std::string_view file, std::string_view key);

// The file `status` of a thread or a process.
std::string read_status(pid_t tid);
// Whether one of its sets, such as "SigCgt", has a signal.
bool lists_signal(std::string_view status, std::string_view key, int signal);

// In the kernel's sets.
constexpr uint64_t signal_bit(int signal) { return uint64_t{1} << (signal - 1); }

struct TaskStat {
    std::string name;
    char state = 0;
    pid_t parent = 0;
    int64_t system_time = 0;  // Nanoseconds, at the resolution of the kernel's tick.
    int64_t threads = 0;      // In the whole process, an exited main thread included.
    int64_t user_time = 0;
    int64_t start_time = 0;  // Since the machine started.
    uint64_t minor_faults = 0;
    uint64_t major_faults = 0;
    // Of the children that the process has waited for.
    int64_t reaped_user_time = 0;
    int64_t reaped_system_time = 0;
    uint64_t reaped_minor_faults = 0;
    uint64_t reaped_major_faults = 0;
};

std::optional<TaskStat> read_task_stat(pid_t pid, pid_t tid);
// Times and faults are then those of all its threads, living or not.
std::optional<TaskStat> read_process_stat(pid_t pid);

std::string read_task_name(pid_t tid);
char read_task_state(pid_t tid);  // 'X' once it has gone.
bool has_exited(pid_t tid);

// The process that a thread belongs to, or 0.
pid_t read_process_id(pid_t tid);

// For -p: the running process that has this id, or a thread of this id. Throws base::Error if there
// is none.
pid_t process_of(pid_t id);
[[noreturn]] void fail_to_attach(pid_t pid, std::string_view cause);

// The process's own id, or another thread's if the main one has exited, and with it the process's
// entries in /proc.
pid_t live_thread(pid_t pid);

// False for a zombie too.
bool is_running(pid_t pid);

bool has_thread(pid_t pid, pid_t tid);

std::vector<std::string> read_command(pid_t pid);
std::vector<pid_t> read_threads(pid_t pid);
std::vector<pid_t> read_children(pid_t pid);
std::vector<pid_t> read_descendants(std::vector<pid_t> roots);  // The roots included.
bool is_descendant(pid_t pid, pid_t ancestor);                  // Not of itself.

// A thread's id in its own PID namespace, or 0.
pid_t read_inner_id(pid_t pid, pid_t tid);

// Whether /proc/kallsyms shows this user the addresses of the kernel's functions.
bool can_name_kernel_code();

// Copies from another process. Returns how many leading bytes could be read.
size_t read_memory(pid_t pid, uint64_t address, std::span<std::byte> bytes);

template <class Value>
std::optional<Value> read_value(pid_t pid, uint64_t address) {
    Value value{};
    const size_t size = read_memory(pid, address, std::as_writable_bytes(std::span(&value, 1)));
    return size == sizeof value ? std::optional(value) : std::nullopt;
}

}  // namespace sonde::capture
