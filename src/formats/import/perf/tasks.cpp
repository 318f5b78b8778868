#include "formats/import/perf/tasks.h"

#include <sys/sysmacros.h>

#include <algorithm>

#include "base/text.h"

namespace sonde::formats::perf {
namespace {

bool is_generated_code(std::string_view path) {
    constexpr std::array<std::string_view, 5> prefixes = {"//anon", "/dev/zero", "/anon_hugepage",
                                                          "/memfd:", "/SYSV"};
    return path != "[vdso]" &&
           (!path.starts_with('/') ||
            std::ranges::any_of(prefixes, [&](auto prefix) { return path.starts_with(prefix); }));
}

Sighting take_sighting(const Record& record, symbols::ByteReader& reader) {
    Sighting sighting;
    if (record.head.type == PERF_RECORD_MMAP2) {
        symbols::ByteReader identity(reader.take(24));
        if ((record.head.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
            sighting.build_id =
                base::to_hex(symbols::as_text(identity.take(identity.read<uint32_t>() & 0xff)));
        } else {
            const auto major = identity.read<uint32_t>();
            sighting.device = makedev(major, identity.read<uint32_t>());
            sighting.inode = identity.read<uint64_t>();
            sighting.generation = identity.read<uint64_t>();
        }
        reader.read<uint64_t>();  // The protection and flags.
    }
    std::string_view path = padded_text(reader.rest());
    constexpr std::string_view deleted = " (deleted)";
    if (path.ends_with(deleted)) path.remove_suffix(deleted.size());
    sighting.path = path;
    return sighting;
}

}  // namespace

bool Tasks::map(const Record& record) {
    symbols::ByteReader reader(record.body);
    const auto pid = reader.read<uint32_t>();
    reader.read<uint32_t>();  // The thread.
    const auto start = reader.read<uint64_t>();
    const auto size = reader.read<uint64_t>();
    uint64_t offset = reader.read<uint64_t>();
    Sighting sighting = take_sighting(record, reader);
    if (reader.failed()) return false;
    const unsigned mode = record.head.misc & PERF_RECORD_MISC_CPUMODE_MASK;
    constexpr std::string_view kernel = "[kernel.kallsyms]";
    if (mode == PERF_RECORD_MISC_KERNEL && sighting.path.starts_with(kernel)) {
        modules_.kernel().place(std::string_view(sighting.path).substr(kernel.size()), offset);
    }
    if (mode != PERF_RECORD_MISC_USER) return true;

    std::shared_ptr<Code>& code = images_[pid].code;
    if (code.use_count() > 1) code = std::make_shared<Code>(Code{code->mappings});
    bool replaces = false;
    if ((record.head.misc & PERF_RECORD_MISC_MMAP_DATA) != 0) {
        replaces = code->mappings.erase(start, start + size);
    } else {
        if (is_generated_code(sighting.path)) {
            sighting = {.pid = pid};
            offset = start;
        }
        Binary& binary = modules_.find(std::move(sighting));
        binary.offset = offset;
        binary.size = size;
        replaces = code->mappings.assign(start, start + size, {&binary, start - offset});
    }
    if (replaces) code->frames.clear();
    return true;
}

bool Tasks::rename(const Record& record, profile::Time time) {
    symbols::ByteReader reader(record.body);
    const auto pid = reader.read<uint32_t>();
    const auto tid = reader.read<uint32_t>();
    const std::string name(padded_text(reader.rest()));
    if (reader.failed()) return false;
    Image& image = images_[pid];
    if ((record.head.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
        row_of(image).ending = profile::Ending::exec;
        row_of(image).end = time;
        image = {.row = {.parent = as_parent(image), .start = time}};
        if (first_program_.empty()) first_program_ = name;
    }
    Task& task = image.threads[tid];
    task.name = name;
    if (task.id) profile_.threads[*task.id].name = name;
    if (pid == tid || row_of(image).name.empty()) row_of(image).name = name;
    return true;
}

bool Tasks::fork_or_exit(const Record& record, profile::Time time) {
    symbols::ByteReader reader(record.body);
    const auto pid = reader.read<uint32_t>();
    const auto parent_pid = reader.read<uint32_t>();
    const auto tid = reader.read<uint32_t>();
    const auto parent_tid = reader.read<uint32_t>();
    if (reader.failed()) return false;
    if (record.head.type == PERF_RECORD_EXIT) {
        // The image stays, for the samples of its last moments in the kernel.
        profile::Process& row = row_of(images_[pid]);
        if (pid == tid) row.ending = profile::Ending::exit;
        row.end = time;
        return true;
    }
    Image& parent = images_[parent_pid];
    const std::string name = parent.threads[parent_tid].name;
    if (pid != parent_pid) {
        Image child{.row = {.parent = as_parent(parent), .name = name, .start = time}};
        // perf sets this where it describes a process that was running already.
        if ((record.head.misc & PERF_RECORD_MISC_FORK_EXEC) == 0) child.code = parent.code;
        images_[pid] = std::move(child);
    }
    images_[pid].threads[tid] = {name};
    return true;
}

Tasks::Sampled Tasks::find(uint32_t pid, uint32_t tid) {
    Image& image = images_[pid];
    if (!image.id) {
        image.row.pid = pid;
        image.id = profile_.processes.add(image.row);
    }
    Task& task = image.threads[tid];
    if (!task.id) {
        task.id =
            profile_.threads.add({*image.id, tid, task.name.empty() ? image.row.name : task.name});
    }
    return {*task.id, *image.code};
}

}  // namespace sonde::formats::perf
