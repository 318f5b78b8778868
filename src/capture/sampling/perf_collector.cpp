#include "capture/sampling/perf_collector.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "base/text.h"
#include "capture/process/loaded_modules.h"
#include "capture/process/proc.h"
#include "unwind/stack_copy.h"

namespace sonde::capture {
namespace {

using profile::Time;

unwind::Registers take_registers(RecordFields& fields) {
    // DWARF's number for each of `sampled_registers`.
    constexpr std::array<unsigned, 17> numbers = {0, 3, 2,  1,  4,  5,  6,  7, 16,
                                                  8, 9, 10, 11, 12, 13, 14, 15};
    unwind::Registers registers;
    for (const unsigned number : numbers) registers.set(number, fields.take<uint64_t>());
    return registers;
}

}  // namespace

PerfCollector::PerfCollector(PerfStream& stream, Journal& journal, ModuleCatalog& catalog,
                             ProcessTable& processes, CpuSamples& samples, const Clock& clock)
    : stream_(stream),
      journal_(journal),
      catalog_(catalog),
      processes_(processes),
      samples_(samples),
      clock_(clock),
      walker_(journal, catalog),
      deep_stacks_(stream.period()) {
    for (const EventKind& event : stream.further_events())
        further_metrics_.push_back(journal.metric(event.name, event.unit));
}

// A thread that starts meanwhile either inherits the events, and is then reported, or is listed.
void PerfCollector::attach(pid_t pid) {
    const ProcessPointer process = processes_.find_or_add(pid, 0);
    for (bool has_new = true; std::exchange(has_new, false);) {
        const std::vector<pid_t> threads = read_threads(pid);
        drain();
        for (const pid_t tid : threads) {
            if (accounts_.contains(tid)) continue;
            const TaskStat stat = read_task_stat(pid, tid).value_or(TaskStat());
            accounts_[tid] = {.process = process, .system_time = stat.system_time};
            process->threads[tid].name = stat.name;
            if (stream_.follow(tid)) process->running.insert(tid);
            has_new = true;
        }
        if (has_new) process->code = read_address_space(pid, catalog_);
    }
}

void PerfCollector::drain() {
    stream_.drain([&](const PerfRecord& record, int64_t time, int source) {
        read(record, clock_.from_monotonic(time), source);
    });
}

void PerfCollector::read(const PerfRecord& record, Time time, int source) {
    switch (record.header.type) {
        case PERF_RECORD_SAMPLE:
            return read_sample(record, time, source);
        case PERF_RECORD_MMAP2:
            return read_mapping(record, time);
        case PERF_RECORD_COMM:
            return read_name(record, time);
        case PERF_RECORD_FORK:
        case PERF_RECORD_EXIT:
            return read_task(record, time);
        case PERF_RECORD_READ:
            return read_total(record);
        case PERF_RECORD_LOST:
            (source != PerfStream::news ? lost_samples_ : lost_news_) +=
                RecordFields(record.body.substr(sizeof(uint64_t))).take<uint64_t>();
            return;
        case PERF_RECORD_THROTTLE:
            was_throttled_ = true;
            return;
        default:
            return;
    }
}

void PerfCollector::read_sample(const PerfRecord& record, Time time, int source) {
    RecordFields fields(record.body);
    const auto pid = fields.take<pid_t>();
    const auto tid = fields.take<pid_t>();
    fields.take<uint64_t>();  // The time.
    const auto period = fields.take<int64_t>();
    const std::string_view kernel_chain =
        fields.take_bytes(fields.take<uint64_t>() * sizeof(uint64_t));
    const bool is_in_kernel =
        (record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (pid <= 0 || tid <= 0) return;  // It has been reaped already.
    Account& account = accounts_[tid];
    if (!account.process || !account.exit) account.process = processes_.find_or_add(pid, time);
    const bool is_cpu_time = source == PerfStream::cpu_time;
    if (is_cpu_time) account.charged += period;
    if (samples_.is_paused() || (is_cpu_time && !is_in_kernel && deep_stacks_.replaces_sample(tid)))
        return;

    const StackWalker::Walk walk = walk_user_stack(fields, *account.process, tid, is_in_kernel);
    if (walk.is_in_agent) return samples_.add_profiler_time(is_cpu_time ? period : 0);
    const profile::StackId stack =
        is_in_kernel ? under_kernel(walk.stack, kernel_chain) : walk.stack;
    if (is_cpu_time) return samples_.add({*account.process, tid}, time, stack, period);
    samples_.add(
        {*account.process, tid},
        {.time = time, .stack = stack, .metric = further_metrics_[source], .value = period});
}

StackWalker::Walk PerfCollector::walk_user_stack(RecordFields& fields, const Process& process,
                                                 pid_t tid, bool is_in_kernel) {
    const auto abi = fields.take<uint64_t>();
    if (abi == PERF_SAMPLE_REGS_ABI_NONE) return {};
    const unwind::Registers registers = take_registers(fields);
    const std::string_view room = fields.take_bytes(fields.take<uint64_t>());
    const size_t used = abi == PERF_SAMPLE_REGS_ABI_64 ? fields.take<uint64_t>() : 0;
    // Within exec and exit, the registers belong to memory that is gone.
    if (is_in_kernel && (used == 0 || !process.code.find(registers.pc()))) return {};
    unwind::StackCopy copy(registers.sp(), room.substr(0, used));
    const StackWalker::Walk walk = walker_.walk(registers, copy, process.code);
    // The copy also stops at a page of the stack that was never touched.
    if (walk.is_cut && copy.was_too_short()) deep_stacks_.note_overflow(process, tid);
    return walk;
}

void PerfCollector::read_mapping(const PerfRecord& record, Time time) {
    RecordFields fields(record.body);
    ModuleSighting sighting{.pid = fields.take<pid_t>(), .unix_time = clock_.to_unix(time)};
    fields.take<pid_t>();
    sighting.address = fields.take<uint64_t>();
    const uint64_t end = sighting.address + fields.take<uint64_t>();
    const auto offset = fields.take<uint64_t>();
    RecordFields identity(fields.take_bytes(24));
    if ((record.header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
        sighting.build_id = base::to_hex(identity.take_bytes(identity.take<uint32_t>() & 0xff));
    } else {
        identity.take<uint64_t>();  // The device.
        sighting.inode = identity.take<uint64_t>();
    }
    fields.take<uint64_t>();  // The protection and flags.
    sighting.path = without_deleted_mark(fields.take_text());

    AddressSpace& code = processes_.find_or_add(sighting.pid, time)->code;
    if (sighting.path == "[vdso]" ||
        (sighting.path.starts_with('/') && sighting.path != "//anon")) {
        code.map(sighting.address, end, catalog_.find(sighting), offset);
    } else {
        code.map(sighting.address, end, catalog_.code_made_by(sighting.pid), sighting.address);
    }
}

void PerfCollector::read_name(const PerfRecord& record, Time time) {
    RecordFields fields(record.body);
    const auto pid = fields.take<pid_t>();
    const auto tid = fields.take<pid_t>();
    std::string name(fields.take_text());
    if ((record.header.misc & PERF_RECORD_MISC_COMM_EXEC) == 0) {
        return processes_.on_rename(pid, tid, std::move(name));
    }
    Account& account = accounts_[tid];
    account.process = processes_.on_exec(pid, std::move(name), time);
    account.exit.reset();
    deep_stacks_.forget(tid);
}

void PerfCollector::read_task(const PerfRecord& record, Time time) {
    RecordFields fields(record.body);
    const auto pid = fields.take<pid_t>();
    const auto parent_pid = fields.take<pid_t>();
    const auto tid = fields.take<pid_t>();
    const auto parent_tid = fields.take<pid_t>();
    if (record.header.type == PERF_RECORD_FORK) {
        processes_.on_fork(parent_pid, parent_tid, pid, tid, time);
        Account& account = accounts_[tid];
        if (account.exit) settle(tid, account);
        account = {.process = processes_.find(pid), .starter = parent_tid};
        return;
    }
    // Exec of a program that may not be traced ends its events as an exit would, before any
    // mapping.
    const ProcessPointer process = processes_.find(pid);
    if (process && stream_.period() != 0 && process->code.is_empty())
        hidden_program_ = process->row.name;
    deep_stacks_.forget(tid);
    processes_.on_exit(pid, tid, time);
    if (const auto account = accounts_.find(tid); account != accounts_.end()) {
        account->second.exit = time;
        note_ended_child(account->second.starter);
    }
    kept_originals_.erase(tid);
}

// A thread that starts a child for each request would lose most of its samples. Others are left
// with the swap, which makes their switches cheaper.
void PerfCollector::note_ended_child(pid_t tid) {
    constexpr uint32_t telling_children = 2;
    constexpr size_t most_descriptors = 256;
    const auto found = accounts_.find(tid);
    if (stream_.period() == 0 || found == accounts_.end() || found->second.exit) return;
    if (++found->second.ended_children >= telling_children && !kept_originals_.contains(tid) &&
        kept_originals_.size() < most_descriptors) {
        kept_originals_[tid] = keep_originals_with(tid);
    }
}

// A thread that exits reports its time on each CPU.
void PerfCollector::read_total(const PerfRecord& record) {
    RecordFields fields(record.body);
    fields.take<pid_t>();
    const auto found = accounts_.find(fields.take<pid_t>());
    if (found == accounts_.end()) return;
    const auto total = fields.take<int64_t>();
    found->second.counted += total;
    found->second.remainder += total % stream_.period();
}

// The timer fires after each whole period on a CPU, and gives no sample if it finds the thread in
// a kernel that may not be sampled.
void PerfCollector::settle(pid_t tid, Account& account) {
    const int64_t missing = account.counted - account.charged;
    const int64_t remainder = std::min(missing, account.remainder);
    const Time time = account.exit.value_or(0);
    samples_.add_remainder({*account.process, tid}, time, remainder);
    if (missing > remainder && !stream_.samples_kernel())
        charge_to_kernel(tid, account, missing - remainder, time);
}

void PerfCollector::flush(bool is_last) {
    const Time settled = clock_.now() - 50 * millisecond;  // Totals follow the news of an exit.
    absl::erase_if(accounts_, [&](auto& entry) {
        const bool is_over = entry.second.exit && (is_last || *entry.second.exit < settled);
        if (is_over) settle(entry.first, entry.second);
        return is_over;
    });
    if (stream_.period() == 0 || stream_.samples_kernel()) return;
    for (auto& [tid, account] : accounts_) {
        if (account.exit) continue;
        const auto stat = read_task_stat(account.process->pid(), tid);
        if (!stat || stat->system_time <= account.system_time) continue;
        charge_to_kernel(tid, account, stat->system_time - account.system_time, clock_.now());
        account.system_time = stat->system_time;
    }
}

void PerfCollector::charge_to_kernel(pid_t tid, Account& account, int64_t value, Time time) {
    account.charged += value;
    samples_.add({*account.process, tid}, time, under_kernel(profile::StackId::empty), value, 0);
}

// The chain's addresses are innermost first, among markers.
profile::StackId PerfCollector::under_kernel(profile::StackId stack, std::string_view chain) {
    stack = journal_.stack(stack, journal_.frame({&catalog_.kernel()}));
    if (!chain.empty() && !can_name_kernel_) can_name_kernel_ = can_name_kernel_code();
    for (; chain.size() >= sizeof(uint64_t) && can_name_kernel_ == true;
         chain.remove_suffix(sizeof(uint64_t))) {
        const auto address =
            RecordFields(chain.substr(chain.size() - sizeof(uint64_t))).take<uint64_t>();
        const bool is_caller = chain.size() > 2 * sizeof(uint64_t);
        if (address < PERF_CONTEXT_MAX)
            stack = journal_.stack(
                stack, journal_.frame({&catalog_.kernel(), address - (is_caller ? 1 : 0)}));
    }
    return stack;
}

std::vector<profile::Warning> PerfCollector::warnings() const {
    std::vector<profile::Warning> warnings;
    const auto count = [](uint64_t number) {
        return base::format_count(static_cast<int64_t>(number));
    };
    if (lost_samples_ != 0) {
        warnings.push_back(
            {"lost-events",
             fmt::format("{} samples were lost, because Sonde fell behind.", count(lost_samples_)),
             "Record again with a lower -F, or a higher limit on locked memory (ulimit -l)."});
    }
    if (lost_news_ != 0) {
        warnings.push_back({"lost-events",
                            fmt::format("{} reports of processes and libraries were lost, so some "
                                        "samples may lack names.",
                                        count(lost_news_)),
                            "Record again on a less busy machine."});
    }
    if (was_throttled_) {
        warnings.push_back({"lost-events",
                            "the kernel limited the rate of samples, so CPU times are too low.",
                            "Record again with a lower -F."});
    }
    if (!hidden_program_.empty()) {
        warnings.push_back({"cpu-not-sampled",
                            fmt::format("the CPU time of {} and its children is not in this "
                                        "recording: it is setuid or unreadable.",
                                        hidden_program_),
                            "Record a plain, readable copy of it."});
    }
    return warnings;
}

}  // namespace sonde::capture
