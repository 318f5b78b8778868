// The files are dealt into shares, by a rule that knows nothing of the cores. Workers sum one share
// each, and their sums are added up in order. A rotated run that is too long for a share has a
// share for each part, and is joined as those arrive.
#include "cli/summing.h"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <span>

#include "analysis/estimated_stacks.h"
#include "base/error.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/in_order.h"
#include "formats/builds.h"
#include "formats/join.h"
#include "formats/late_names.h"
#include "formats/load.h"
#include "formats/merge.h"
#include "formats/pool.h"
#include "formats/times.h"
#include "store/reader.h"

namespace sonde::cli {
namespace {

using profile::Profile;

constexpr size_t usual_shares = 64;
constexpr size_t most_files_in_share = 32;
constexpr size_t most_like_warnings = 4;

// Page faults are nearly half of the time that a large recording takes to read and sum. So malloc
// gets one stretch of huge pages, and keeps what is freed. All of this is advice, and may fail.
void make_room_for(const std::string& path) {
    std::error_code error;
    const size_t file_size = std::filesystem::file_size(path, error);
    constexpr size_t smallest_file = size_t{128} << 10;
    constexpr size_t expansion = 512;  // Tables reserve far more than they touch.
    constexpr int most = 1 << 30;
    if (error || !path.ends_with(".sonde") || file_size < smallest_file) return;
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 2 * (most - 1));
    const size_t size = std::min<size_t>(file_size * expansion, most);
    char* room = static_cast<char*>(std::malloc(size));
    if (!room) return;
    const size_t before = reinterpret_cast<uintptr_t>(room) % getpagesize();
    madvise(room - before, size + before, MADV_HUGEPAGE);
    std::free(room);
}

Profile read_alone(const std::string& path, const Summing& summing) {
    if (is_main_thread()) make_room_for(path);
    ProgressLine progress;
    const auto show = [&](std::string_view text) {
        if (is_main_thread()) progress.show(text);
        return true;
    };
    formats::Binaries binaries = summing.binaries;
    binaries.debug.progress = show;
    formats::Input input(path, [&](uint64_t done, uint64_t total) {
        show(
            fmt::format("Reading {}: {}{}", base::file_name(path),
                        base::format_bytes(static_cast<double>(done)),
                        total == 0 ? "" : " of " + base::format_bytes(static_cast<double>(total))));
    });
    return formats::parse(input, binaries, summing.needs_only_stacks);
}

struct SummedFile {
    std::string path;
    uint32_t part = 0;              // 0 unless the run was rotated.
    std::unique_ptr<Profile> read;  // Of a pipe, which can be read only once.
};

using FilesOfRun = std::vector<SummedFile>;

struct Share {
    std::vector<std::span<SummedFile>> runs;
    bool is_part = false;  // It has one part of a longer run.
    bool ends_run = false;
};

// What some files came to.
struct Subtotal {
    std::optional<Profile> profile;  // Empty if all were skipped.
    std::string first_path;
    size_t files = 0;
    std::vector<std::string> skipped;  // Why each was.
};

// Adds up subtotals, and pools them often enough to stay small.
class RunningTotal {
public:
    explicit RunningTotal(bool pools) : pools_(pools) {}

    void add(Subtotal more) {
        total_.files += more.files;
        total_.skipped.insert(total_.skipped.end(), more.skipped.begin(), more.skipped.end());
        if (!more.profile) return;
        if (!sum_) total_.first_path = more.first_path;
        try {
            add_profile(std::move(*more.profile));
        } catch (const base::Error& error) {
            base::fail("{} ({} and {})", error.what(), total_.first_path, more.first_path);
        }
        if (budget_.is_spent(sum_->profile())) pool();
    }

    Subtotal take() && {
        if (sum_) {
            pool();
            total_.profile = std::move(sum_->profile());
        }
        return std::move(total_);
    }

private:
    void add_profile(Profile other) {
        if (!sum_) return void(sum_.emplace(std::move(other)));
        // Arcs and stacks cannot be summed, so the arcs give way.
        if (sum_->profile().import.callers != other.import.callers) {
            Profile sum = std::move(sum_->profile());
            for (Profile* side : {&sum, &other}) {
                formats::name_frames(*side);
                analysis::estimate_stacks(*side);
            }
            sum_.emplace(std::move(sum));
        }
        sum_->add(std::move(other));
    }

    void pool() {
        if (!pools_ || !formats::can_pool(sum_->profile())) return;
        formats::pool(sum_->profile());
        budget_.renew(sum_->profile());
    }

    bool pools_;
    std::optional<formats::Sum> sum_;
    formats::RowBudget budget_;
    Subtotal total_;
};

// Joins the subtotals of one run's parts.
class RunningJoin {
public:
    explicit RunningJoin(bool pools) : run_(pools) {}

    void add(Subtotal part) {
        total_.files += part.files;
        total_.skipped.insert(total_.skipped.end(), part.skipped.begin(), part.skipped.end());
        if (!part.profile) return;
        if (total_.first_path.empty()) total_.first_path = part.first_path;
        try {
            run_.add(std::move(*part.profile));
        } catch (const base::Error& error) {
            base::fail("{}: {}", error.what(), part.first_path);
        }
    }

    Subtotal take() && {
        if (!total_.first_path.empty()) total_.profile = std::move(run_).take();
        return std::move(total_);
    }

private:
    formats::JoinedRun run_;
    Subtotal total_;
};

// A thousand files can each have a warning with figures of its own.
void shorten_warnings(std::vector<profile::Warning>& warnings) {
    std::map<std::string, size_t> counts;
    for (const profile::Warning& warning : warnings) ++counts[warning.id];
    std::map<std::string, size_t> seen;
    for (profile::Warning& warning : std::exchange(warnings, {})) {
        const size_t number = ++seen[warning.id];
        const size_t rest = counts[warning.id] - number;
        if (number > most_like_warnings) continue;
        if (number == most_like_warnings && rest != 0) {
            warning.text += fmt::format(" There are {} more like this.",
                                        base::format_count(static_cast<int64_t>(rest)));
        }
        warnings.push_back(std::move(warning));
    }
}

class Summer {
public:
    Summer(const std::vector<std::string>& paths, const Summing& summing)
        : paths_(paths), summing_(summing) {}

    Profile run() && {
        find_runs();
        const bool has_many = paths_.size() > most_unpooled_files && runs_.size() > 1;
        pools_ =
            summing_.pooling == Pooling::if_many ? has_many : summing_.pooling == Pooling::always;
        Subtotal total = sum_shares(deal_shares());
        if (!total.profile) base::fail("no file can be read. The first: {}", total.skipped.front());
        Profile& sum = *total.profile;
        if (pools_ && formats::can_pool(sum))
            finish_pooled(sum, total.files - total.skipped.size());
        for (const std::string& cause : total.skipped) {
            sum.complete = false;
            sum.warnings.push_back({"skipped-file", "a file is left out: " + cause +
                                                        (cause.ends_with('.') ? "" : ".")});
        }
        shorten_warnings(sum.warnings);
        return std::move(sum);
    }

private:
    void find_runs() {
        std::map<uint64_t, size_t> places;
        const auto look = [&](size_t i) { return peek_at_run(paths_[i]); };
        in_order(paths_.size(), look, [&](size_t i, std::optional<profile::Run> run) {
            SummedFile file{paths_[i]};
            std::error_code error;
            if (file.path == "-" || std::filesystem::is_other(file.path, error)) {
                file.read = std::make_unique<Profile>(read_alone(file.path, summing_));
                run = file.read->run;
            }
            size_t place = runs_.size();
            if (run && run->part != 0) {
                file.part = run->part;
                place = places.try_emplace(run->id, place).first->second;
            }
            if (place == runs_.size()) runs_.emplace_back();
            runs_[place].push_back(std::move(file));
        });
        for (FilesOfRun& run : runs_) std::ranges::stable_sort(run, {}, &SummedFile::part);
    }

    std::vector<Share> deal_shares() {
        const size_t size =
            pools_ ? std::clamp<size_t>(paths_.size() / usual_shares, 1, most_files_in_share) : 1;
        std::vector<Share> shares;
        size_t room = 0;
        for (FilesOfRun& run : runs_) {
            if (run.size() > size) {
                for (SummedFile& file : run) {
                    shares.push_back({{std::span(&file, 1)}, true, &file == &run.back()});
                }
                room = 0;
                continue;
            }
            if (run.size() > room) {
                shares.emplace_back();
                room = size;
            }
            shares.back().runs.emplace_back(run);
            room -= run.size();
        }
        return shares;
    }

    Subtotal sum_shares(const std::vector<Share>& shares) const {
        RunningTotal total(pools_);
        std::optional<RunningJoin> join;
        ProgressLine progress;
        size_t done = 0;
        const auto sum = [&](size_t i) { return sum_share(shares[i]); };
        in_order(shares.size(), sum, [&](size_t i, Subtotal subtotal) {
            done += subtotal.files;
            if (is_main_thread())
                progress.show(fmt::format("Read {} of {} files", done, paths_.size()));
            if (!shares[i].is_part) return total.add(std::move(subtotal));
            if (!join) join.emplace(pools_);
            join->add(std::move(subtotal));
            if (!shares[i].ends_run) return;
            total.add(std::move(*join).take());
            join.reset();
        });
        return std::move(total).take();
    }

    Subtotal sum_share(const Share& share) const {
        if (share.is_part) return read(share.runs.front().front());
        RunningTotal total(pools_);
        for (const std::span<SummedFile> run : share.runs) {
            if (run.size() == 1) {
                total.add(read(run.front()));
                continue;
            }
            RunningJoin join(pools_);
            for (SummedFile& file : run) join.add(read(file));
            total.add(std::move(join).take());
        }
        return std::move(total).take();
    }

    Subtotal read(SummedFile& file) const {
        Subtotal subtotal{.first_path = file.path, .files = 1};
        try {
            subtotal.profile = file.read ? std::move(*file.read) : parse(file.path);
        } catch (const base::Error& error) {
            if (!summing_.skips_bad_files) {
                const bool has_many = pools_ && summing_.pooling == Pooling::if_many;
                base::fail(
                    "{}{}", error.what(),
                    has_many ? "\n--skip-bad leaves out the files that cannot be read." : "");
            }
            subtotal.skipped.emplace_back(error.what());
            return subtotal;
        }
        for (profile::Warning& warning : subtotal.profile->warnings) {
            if (warning.id.ends_with("-recording"))
                warning.text.insert(0, "in " + file.path + ", ");
        }
        return subtotal;
    }

    Profile parse(const std::string& path) const {
        formats::Binaries binaries = summing_.binaries;
        formats::Input input(path);
        if (!pools_) return formats::parse(input, binaries, summing_.needs_only_stacks);
        // Debug information is read once for a pooled sum, and not for each of its files.
        Profile profile = formats::parse_as_written(input, binaries, summing_.needs_only_stacks);
        if (profile.import.format.empty() && !formats::can_pool(profile)) {
            formats::name_late(profile, binaries);
        }
        return profile;
    }

    void finish_pooled(Profile& sum, size_t files) const {
        formats::Binaries binaries = summing_.binaries;
        if (sum.import.format.empty()) formats::name_late(sum, binaries);
        if (!summing_.keeps_builds_apart) formats::unite_builds(sum);
        if (summing_.pooling == Pooling::always) return;
        sum.warnings.push_back(
            {"pooled-sum",
             fmt::format("the {} files are pooled: processes of one name are one, and there is no "
                         "timeline.",
                         base::format_count(static_cast<int64_t>(files))),
             "--no-pool keeps both, in more memory. --pool drops this warning."});
    }

    const std::vector<std::string>& paths_;
    const Summing& summing_;
    std::vector<FilesOfRun> runs_;
    bool pools_ = false;
};

}  // namespace

Profile read_and_sum(const std::vector<std::string>& files, const Summing& summing) {
    if (files.size() == 1 && summing.pooling != Pooling::always) {
        return read_alone(files.front(), summing);
    }
    return Summer(files, summing).run();
}

std::optional<profile::Run> peek_at_run(const std::string& path) {
    std::error_code error;
    if (path == "-" || !std::filesystem::is_regular_file(path, error)) return std::nullopt;
    try {
        formats::Input input(path);
        for (size_t size = 64 << 10;; size *= 4) {
            const std::string_view head = input.peek(size);
            if (!store::is_recording(head)) break;
            if (auto run = store::read_first_run(head)) return run;
            if (head.size() < size) break;
        }
    } catch (const base::Error&) {
    }
    return std::nullopt;
}

}  // namespace sonde::cli
