#include "capture/memory/remote_memory.h"

#include <unistd.h>

#include <algorithm>

#include "capture/process/page_map.h"
#include "wire/session.h"

namespace sonde::capture {
namespace {

using wire::page_size;

// In /proc/PID/pagemap, which has a word for each page.
constexpr uint64_t present_bit = uint64_t{1} << 63;
constexpr uint64_t swapped_bit = uint64_t{1} << 62;

}  // namespace

RemoteMemory::Words RemoteMemory::read(uint64_t start, uint64_t end) {
    bytes_since_keep_up_ += std::max(end - start, page_size);
    if (bytes_since_keep_up_ > 4 * most_bytes && keep_up_) {
        bytes_since_keep_up_ = 0;
        keep_up_();
    }
    const size_t count = (end - start) / sizeof(uint64_t);
    if (words_.size() < count) words_.resize(count);
    const auto bytes = std::as_writable_bytes(std::span(words_).first(count));
    for (size_t done = 0; done < bytes.size();) {
        done += read_memory(pid_, start + done, bytes.subspan(done));
        const size_t hole = std::min(bytes.size() - done, page_size - (start + done) % page_size);
        std::ranges::fill(bytes.subspan(done, hole), std::byte{});
        done += hole;
    }
    return Words(words_).first(count);
}

void RemoteMemory::for_each_piece(uint64_t start, uint64_t end,
                                  const std::function<void(uint64_t, Words)>& visit) {
    start = (start + 7) & ~uint64_t{7};
    const auto read_run = [&](uint64_t from, uint64_t to) {
        to = std::min(to, end);
        for (from = std::max(from, start); from + 8 <= to; from += most_bytes) {
            visit(from, read(from, std::min(to, from + most_bytes)));
        }
    };
    if (start >= end) return;
    if (end - start <= 4 * page_size) return read_run(start, end);
    for_each_run(start, end, present_bit | swapped_bit, read_run);
}

uint64_t RemoteMemory::count_resident(uint64_t start, uint64_t end) {
    uint64_t bytes = 0;
    for_each_run(start, end, present_bit, [&](uint64_t from, uint64_t to) { bytes += to - from; });
    return bytes;
}

// A block's size is the target's word, and could span the whole address space.
void RemoteMemory::for_each_run(uint64_t start, uint64_t end, uint64_t wanted_bits,
                                const std::function<void(uint64_t, uint64_t)>& visit) {
    constexpr uint64_t longest_trusted = 4 << 20;
    if (end - start <= longest_trusted) return ask_for_runs(start, end, wanted_bits, visit);
    if (!maps_) maps_ = read_maps(pid_);
    for (auto entry = std::ranges::upper_bound(*maps_, start, {}, &MapEntry::end);
         entry != maps_->end() && entry->start < end; ++entry) {
        ask_for_runs(std::max(start, entry->start), std::min(end, entry->end), wanted_bits, visit);
    }
}

// Where the map cannot be read, every page counts.
void RemoteMemory::ask_for_runs(uint64_t start, uint64_t end, uint64_t wanted_bits,
                                const std::function<void(uint64_t, uint64_t)>& visit) {
    constexpr uint64_t most_pages = 8192;
    if (!page_map_) page_map_ = base::open_for_reading(proc_path(pid_, "pagemap"));
    const uint64_t last = (end + page_size - 1) / page_size;
    const uint64_t kinds =
        page_is_present | ((wanted_bits & swapped_bit) != 0 ? page_is_swapped : 0);
    start = scan_page_map(page_map_.get(), start / page_size * page_size, last * page_size, kinds,
                          visit);
    std::vector<uint64_t> entries;
    for (uint64_t first = start / page_size; first < last; first += most_pages) {
        entries.assign(std::min(last - first, most_pages), wanted_bits);
        std::ignore = pread(page_map_.get(), entries.data(), entries.size() * sizeof(uint64_t),
                            static_cast<off_t>(first * sizeof(uint64_t)));
        const auto is_wanted = [&](uint64_t entry) { return (entry & wanted_bits) != 0; };
        for (auto run = entries.begin();
             (run = std::find_if(run, entries.end(), is_wanted)) != entries.end();) {
            const auto run_end = std::find_if_not(run, entries.end(), is_wanted);
            visit((first + (run - entries.begin())) * page_size,
                  (first + (run_end - entries.begin())) * page_size);
            run = run_end;
        }
    }
}

}  // namespace sonde::capture
