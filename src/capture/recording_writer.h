// Writes a recording to its file or, if it is rotated, to a file for each period.
#pragma once

#include <functional>
#include <optional>

#include "base/error.h"
#include "capture/output_file.h"
#include "capture/part_files.h"
#include "store/rotation.h"
#include "store/writer.h"

namespace sonde::capture {

// A failed write throws base::Error. A service outlasts a disk that is full for a while, so with
// rotation it costs only the rest of its period, and is thrown only if that was the last.
class RecordingWriter {
public:
    struct Settings {
        bool is_counted = false;
        std::optional<PartFiles> parts;  // It has given the first file's path.
        // Is given each file, a whole run's too, once it is complete. It can be empty.
        std::function<void(const std::string& path)> on_finished;
        std::function<void(std::string_view line, bool is_vital)> say;  // Needed with `parts`.
    };

    RecordingWriter(OutputFile& first, Settings settings);

    void append(store::Batch batch, const store::Names& names);
    void rotate();
    // Marks the file complete, and returns its path.
    std::string finish();

private:
    void attempt(const std::function<void()>& step);
    void open_part();
    void close_file();

    Settings settings_;
    store::Rotation rotation_;
    std::string path_;
    std::optional<store::Writer> writer_;
    std::optional<base::Error> failure_;  // Of this period.
    uint64_t lost_periods_ = 0;           // In a row.
};

}  // namespace sonde::capture
