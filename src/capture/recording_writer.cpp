#include "capture/recording_writer.h"

#include <unistd.h>

#include "base/text.h"

namespace sonde::capture {

RecordingWriter::RecordingWriter(OutputFile& first, Settings settings)
    : settings_(std::move(settings)), path_(first.path()) {
    writer_.emplace(first.claim(), path_, settings_.is_counted);
}

void RecordingWriter::attempt(const std::function<void()>& step) {
    if (failure_) return;
    try {
        step();
    } catch (const base::Error& error) {
        if (!settings_.parts) throw;
        failure_ = error;
        if (lost_periods_++ != 0) return;
        settings_.say(fmt::format("{}\nThe rest of this period is lost. Sonde tries again with "
                                  "each new one.",
                                  error.what()),
                      true);
    }
}

void RecordingWriter::append(store::Batch batch, const store::Names& names) {
    if (settings_.parts) {
        batch = rotation_.translate(std::move(batch));
        rotation_.remember(names);
    }
    attempt([&] {
        writer_.value().append(batch);
        writer_.value().append(names);
    });
}

void RecordingWriter::rotate() {
    close_file();
    failure_.reset();
    attempt([&] { open_part(); });
}

// A file that cannot even be begun is removed, so that it does not push out a good one.
void RecordingWriter::open_part() {
    const store::Batch opening = rotation_.open_next_part();
    OutputFile file(path_ = settings_.parts.value().next_path());
    try {
        writer_.emplace(file.claim(), path_, settings_.is_counted);
        writer_->append(opening);
        writer_->append(rotation_.names());
    } catch (const base::Error&) {
        writer_.reset();
        unlink(path_.c_str());
        throw;
    }
}

void RecordingWriter::close_file() {
    if (!writer_) return;
    attempt([&] { writer_.value().finish(); });
    writer_.reset();
    if (!failure_ && settings_.on_finished) settings_.on_finished(path_);
    if (settings_.parts) settings_.parts->keep(path_);
    if (failure_ || lost_periods_ == 0) return;
    settings_.say(fmt::format("{} is whole again. Periods that were lost or cut short: {}.", path_,
                              std::exchange(lost_periods_, 0)),
                  true);
}

std::string RecordingWriter::finish() {
    close_file();
    if (failure_) throw base::Error(*failure_);
    return path_;
}

}  // namespace sonde::capture
