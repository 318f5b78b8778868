// perf.data, as a file or as perf writes it to a pipe. The parts are in perf/.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "formats/import/perf/record_stream.h"
#include "formats/import/perf/run.h"
#include "formats/import/readers.h"
#include "symbols/mapped_file.h"

namespace sonde::formats {
namespace {

// A file has its build ids after its samples, which cannot be unwound without them. So one that is
// compressed or piped is first copied to a file without a name.
base::Descriptor spool_perf_data(Input& input) {
    const char* const chosen = std::getenv("TMPDIR");
    const std::string folder = chosen != nullptr && *chosen != '\0' ? chosen : "/tmp";
    std::string path = folder + "/sonde-XXXXXX";
    base::Descriptor copy(mkostemp(path.data(), O_CLOEXEC));
    bool is_written = copy && unlink(path.c_str()) == 0;
    for (std::string_view piece; is_written && !(piece = input.read()).empty();) {
        is_written = base::write_all(copy.get(), piece);
    }
    if (!is_written) {
        base::fail("cannot read {}: a copy cannot be written in {}: {}. TMPDIR chooses the folder.",
                   input.name(), folder, base::describe_errno(errno));
    }
    return copy;
}

perf::DataSection read_perf_sections(const std::string& path, const std::string& name,
                                     perf::Header& header) {
    std::optional<symbols::MappedFile> file;
    try {
        file.emplace(base::open_for_reading(path));
    } catch (const base::Error& error) {
        base::fail("cannot read {}: {}", name, error.what());
    }
    return perf::read_file_header(file->bytes(), name, header);
}

profile::Profile read_perf_records(Input& input, const std::string& name, perf::Header& header,
                                   const perf::DataSection& data, Binaries& binaries) {
    Builder builder("perf-data", profile::Clock::nanoseconds);
    perf::Run run(name, builder, binaries, header);
    perf::RecordStream records(name, data.start, header,
                               [&](const perf::Record& record) { run.add(record); });
    uint64_t position = 0;
    for (std::string_view piece; position < data.end && !(piece = input.read()).empty();) {
        const uint64_t start = std::exchange(position, position + piece.size());
        piece = piece.substr(0, data.end - start);
        if (position > data.start) records.add(piece.substr(std::max(start, data.start) - start));
    }
    const bool is_whole = records.finish();
    if (header.events.empty()) perf::fail_at(name, records.offset(), "it ends before any event");
    if (data.is_unfinished) {
        builder.profile().complete = false;
        builder.warn("cut-file", fmt::format("perf did not finish {}: it was killed, or is still "
                                             "running. This is what the file holds.",
                                             name));
    } else if (data.is_cut || !is_whole) {
        builder.mark_cut(name, fmt::format("offset {}", records.offset()));
    }
    run.finish(records.unknown_samples());
    return std::move(builder).finish();
}

}  // namespace

bool is_perf_data(std::string_view head) {
    return head.starts_with("PERFILE2") || head.starts_with("2ELIFREP") ||
           head.starts_with("PERFFILE");
}

profile::Profile read_perf_data(Input& input, Binaries& binaries) {
    const std::string_view start = input.peek(perf::pipe_header_size);
    if (!start.starts_with("PERFILE2")) {
        base::fail(
            "cannot read {}: it is from a big-endian machine or a perf older than 3.4. Give the "
            "output of `perf script` instead",
            input.name());
    }
    perf::Header header;
    const auto header_size =
        symbols::read_at<uint64_t>(symbols::as_region(start), sizeof(uint64_t));
    if (header_size == perf::pipe_header_size) {
        return read_perf_records(input, input.name(), header,
                                 {.start = perf::pipe_header_size, .end = UINT64_MAX}, binaries);
    }
    if (!input.plain_path().empty()) {
        const auto data = read_perf_sections(input.plain_path(), input.name(), header);
        return read_perf_records(input, input.name(), header, data, binaries);
    }
    const base::Descriptor copy = spool_perf_data(input);
    const std::string path = fmt::format("/proc/self/fd/{}", copy.get());
    const auto data = read_perf_sections(path, input.name(), header);
    Input plain(path);
    return read_perf_records(plain, input.name(), header, data, binaries);
}

}  // namespace sonde::formats
