// Heaptrack's files: a letter, then fields, on each line. An interpreted file numbers each pair of
// a size and a stack ("a"), and its allocations ("+") and frees ("-") give only that number. A raw
// file, and one from before file version 1, gives the size, the stack and the block's address.
#include <fmt/core.h>

#include <algorithm>

#include "formats/import/heap/heaptrack_code.h"
#include "formats/import/heap/ledger.h"
#include "formats/import/heap/names.h"
#include "formats/import/readers.h"
#include "formats/import/scan.h"
#include "formats/import/source_dates.h"

namespace sonde::formats {
namespace {

// "v VERSION [FILE-VERSION]" or, in the oldest files, the command.
bool opens_heaptrack_file(std::string_view line) {
    return line.starts_with("X ") || (line.starts_with("v ") && line.size() > 2 &&
                                      line.find_first_not_of("0123456789abcdef ", 2) == line.npos);
}

class HeaptrackReader {
public:
    HeaptrackReader(Lines& lines, Binaries& binaries)
        : lines_(lines), binaries_(binaries), named_(builder_), heap_(builder_.profile()) {
        builder_.thread();
    }

    profile::Profile read() && {
        std::string_view line;
        bool has_line = lines_.next(line);
        while (has_line && !opens_heaptrack_file(line)) has_line = lines_.next(line);
        bool is_cut = false;
        try {
            for (; has_line; has_line = lines_.next(line)) {
                // A number that is cut short would be another block's.
                if (line.size() > 1 && line[0] != '#' && expects_ending() &&
                    lines_.is_unfinished()) {
                    break;
                }
                if (!line.empty() && !(has_ended_ && scan::is_chatter(line))) read_line(line);
            }
        } catch (const HeaptrackFault& fault) {
            if (!lines_.is_unfinished()) lines_.fail(fault.cause);
            is_cut = true;
        }
        if (is_cut || expects_ending()) {
            builder_.mark_cut(lines_.name(), fmt::format("line {}", lines_.number()));
        }
        finish();
        return std::move(builder_).finish();
    }

private:
    static constexpr uint32_t none = UINT32_MAX;
    // More than any address space holds, and little enough that sums do not overflow.
    static constexpr uint64_t largest_size = uint64_t{1} << 52;

    // The live blocks of one kind that were allocated at one time, and a link to older ones.
    struct Batch {
        uint64_t time = 0;
        uint32_t count = 0;
        uint32_t older = none;
    };
    struct Kind {
        uint64_t size = 0;
        uint32_t site = 0;
        Batch newest;
    };
    struct Block {
        uint32_t kind = 0;
        uint64_t time = 0;
    };

    bool has_addresses() const { return raw_ || version_ == 0; }
    // Interpreting ends with a count of the strings.
    bool expects_ending() const { return !has_addresses() && !has_ended_; }

    void read_line(std::string_view line) {
        HeaptrackFields fields(line.substr(1), version_ >= 3);
        switch (line[0]) {
            case '+':
                return has_addresses() ? allocate_at_address(fields) : allocate(take_kind(fields));
            case '-':
                return has_addresses() ? free_address(fields.number()) : free(take_kind(fields));
            case 'a': {
                const uint64_t size = fields.number();
                return add_kind(size, take_stack(fields));
            }
            case 't': {
                const uint64_t frame = fields.number();
                const profile::StackId caller = take_stack(fields);
                return stacks_.push_back(
                    builder_.stack(caller, raw_ ? raw_->frame(frame) : named_.frame(frame)));
            }
            case 's':
                return interpreted().add_string(fields);
            case 'i':
                return interpreted().add_frame(fields);
            case 'x':
                return raw().set_executable(fields);
            case 'm':
                return raw().add_module(fields);
            case 'c':
                time_ = std::max(time_, fields.number());
                if (time_ > INT64_MAX / millisecond - 1)
                    throw HeaptrackFault{"the time is too large"};
                return heap_.advance(now());
            case 'R':
                return add_resident(fields.number() * page_size_);
            default:
                return read_description(line, fields);
        }
    }

    void read_description(std::string_view line, HeaptrackFields& fields) {
        profile::Run& run = builder_.profile().run;
        switch (line[0]) {
            case 'v':
                return read_version(fields);
            case 'X':
                run.command = scan::split_words(fields.rest());
                return;
            case 'I':
                page_size_ = fields.number();
                return;
            case 'A':
                run.is_attached = true;
                return;
            case 'S':
                if (constexpr std::string_view leak = "leak:"; fields.rest().starts_with(leak)) {
                    builder_.profile().import.suppressions.emplace_back(
                        fields.rest().substr(leak.size()));
                }
                return;
            case '#':
                has_ended_ |= line.starts_with("# strings:");
                return;
            default:
                throw HeaptrackFault{"this is no line of a Heaptrack file"};
        }
    }

    void read_version(HeaptrackFields& fields) {
        // Before there was a file version, this one of Heaptrack's stood for the first.
        constexpr uint64_t first_numbered = 0x010200;
        constexpr uint64_t latest = 3;
        if (stacks_.size() > 1) throw HeaptrackFault{"another recording starts here"};
        const uint64_t program = fields.number();
        version_ = !fields.at_end() ? fields.number() : program == first_numbered ? 1 : 0;
        if (version_ > latest)
            throw HeaptrackFault{"its file version is above 3, the last that Sonde knows"};
    }

    InterpretedFrames& interpreted() {
        if (raw_) throw HeaptrackFault{"a raw file has a line of an interpreted one"};
        return named_;
    }

    RawFrames& raw() {
        if (raw_) return *raw_;
        if (!builder_.profile().modules.empty()) {
            throw HeaptrackFault{"an interpreted file has a line of a raw one"};
        }
        return raw_.emplace(builder_, binaries_, written_unix_ns(lines_.name()));
    }

    profile::StackId take_stack(HeaptrackFields& fields) const {
        const uint64_t number = fields.number();
        if (number >= stacks_.size())
            throw HeaptrackFault{"it refers to a stack that is not defined"};
        return stacks_[number];
    }

    uint32_t take_kind(HeaptrackFields& fields) const {
        const uint64_t number = fields.number();
        if (number >= kinds_.size()) {
            throw HeaptrackFault{"it refers to an allocation that is not defined"};
        }
        return static_cast<uint32_t>(number);
    }

    void add_kind(uint64_t size, profile::StackId stack) {
        if (size > largest_size) throw HeaptrackFault{"the size is too large"};
        kinds_.push_back({size, heap_.site(stack, size)});
    }

    void allocate(uint32_t number) {
        Kind& kind = kinds_[number];
        Batch& newest = kind.newest;
        if (newest.count != 0 && (newest.time != time_ || newest.count == UINT32_MAX)) {
            if (spare_ == none) {
                spare_ = static_cast<uint32_t>(batches_.size());
                batches_.emplace_back();
            }
            const uint32_t slot = std::exchange(spare_, batches_[spare_].older);
            batches_[slot] = std::exchange(newest, {.older = slot});
        }
        newest.time = time_;
        ++newest.count;
        heap_.allocate(kind.site, kind.size);
        last_allocated_ = number;
    }

    // The file does not say which block of the kind is freed. The newest is the likeliest.
    void free(uint32_t number) {
        Batch& newest = kinds_[number].newest;
        if (newest.count == 0) return count_unknown_free();
        count_free(number, newest.time);
        if (--newest.count != 0 || newest.older == none) return;
        const uint32_t slot = newest.older;
        newest = batches_[slot];
        batches_[slot].older = std::exchange(spare_, slot);
    }

    void allocate_at_address(HeaptrackFields& fields) {
        const uint64_t size = fields.number();
        const profile::StackId stack = take_stack(fields);
        const uint64_t address = fields.number();
        const auto [entry, is_new] = kind_numbers_.try_emplace({size, stack}, kinds_.size());
        if (is_new) add_kind(size, stack);
        blocks_[address] = {entry->second, time_};
        heap_.allocate(kinds_[entry->second].site, size);
        last_allocated_ = entry->second;
    }

    void free_address(uint64_t address) {
        const auto block = blocks_.find(address);
        if (block == blocks_.end()) return count_unknown_free();
        count_free(block->second.kind, block->second.time);
        blocks_.erase(block);
    }

    void count_free(uint32_t number, uint64_t allocated_at) {
        const bool is_temporary = std::exchange(last_allocated_, none) == number;
        heap_.free(kinds_[number].site, kinds_[number].size, time_ - allocated_at, is_temporary);
    }

    // Without an attach, it is one of the few blocks from before Heaptrack was ready.
    void count_unknown_free() {
        profile::Profile& profile = builder_.profile();
        if (profile.run.is_attached) ++profile.processes.front().unknown_frees;
    }

    // There is a measurement every 10 ms. Those that change little are left out.
    void add_resident(uint64_t bytes) {
        std::vector<profile::Usage>& usage = builder_.profile().usage;
        bytes = std::min(bytes, largest_size);
        const profile::Usage last = usage.empty() ? profile::Usage() : usage.back();
        const uint64_t change =
            std::max(bytes, last.resident_anonymous) - std::min(bytes, last.resident_anonymous);
        if (change <= last.resident_highest / 200 && bytes <= last.resident_highest) return;
        usage.push_back({.time = now(),
                         .resident_anonymous = bytes,
                         .resident_highest = std::max(bytes, last.resident_highest)});
    }

    void finish() {
        heap_.close_step();
        if (raw_) raw_->name_frames();
        profile::Profile& profile = builder_.profile();
        describe_heap_process(profile);
        profile.run.duration = now() + millisecond;
        profile::Process& process = profile.processes.front();
        if (profile.complete && !profile.run.is_attached) process.ending = profile::Ending::exit;
        process.end = profile.run.duration;
    }

    static constexpr profile::Time millisecond = 1'000'000;
    profile::Time now() const { return static_cast<profile::Time>(time_) * millisecond; }

    Lines& lines_;
    Binaries& binaries_;
    Builder builder_{"heaptrack", profile::Clock::nanoseconds};
    InterpretedFrames named_;
    std::optional<RawFrames> raw_;
    ImportedHeap heap_;
    uint64_t version_ = 0;
    uint64_t page_size_ = 4096;
    uint64_t time_ = 0;  // In ms.
    bool has_ended_ = false;
    std::vector<profile::StackId> stacks_ = {profile::StackId::empty};
    std::vector<Kind> kinds_;
    uint32_t last_allocated_ = none;  // Its kind, unless a free has followed.
    std::vector<Batch> batches_;
    uint32_t spare_ = none;  // The first of the unused batches, which link to one another.
    absl::flat_hash_map<std::pair<uint64_t, profile::StackId>, uint32_t> kind_numbers_;
    absl::flat_hash_map<uint64_t, Block> blocks_;
};

}  // namespace

// Folded stacks can start as such a file does, but do not go on so.
bool is_heaptrack(std::string_view head) {
    bool follows_opening = false;
    while (!head.empty()) {
        const std::string_view line = scan::take_until(head, '\n');
        const bool has_letter = line.size() > 2 && line[1] == ' ';
        if (follows_opening && line == "A") return true;
        if (follows_opening && has_letter && std::string_view("XxIsm").find(line[0]) != line.npos) {
            return true;
        }
        follows_opening = opens_heaptrack_file(line);
    }
    return false;
}

profile::Profile read_heaptrack(Lines& lines, Binaries& binaries) {
    return HeaptrackReader(lines, binaries).read();
}

}  // namespace sonde::formats
