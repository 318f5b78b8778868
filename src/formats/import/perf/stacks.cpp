#include "formats/import/perf/stacks.h"

#include <fmt/core.h>

#include <array>

#include "formats/import/gaps.h"
#include "symbols/elf_image.h"
#include "unwind/cursor.h"
#include "unwind/stack_copy.h"

namespace sonde::formats::perf {
namespace {

// The addresses that follow a marker such as PERF_CONTEXT_USER. Those before any marker are the
// sample's own context's.
symbols::Region part_of_chain(const Sample& sample, uint64_t context) {
    uint64_t current =
        sample.mode == PERF_RECORD_MISC_KERNEL ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER;
    size_t start = 0;
    size_t end = 0;
    for (; const auto word = symbols::read_at<uint64_t>(sample.chain, end); end += sizeof *word) {
        if (*word < PERF_CONTEXT_MAX) continue;
        if (current == context && end > start) break;
        current = *word;
        start = end + sizeof *word;
    }
    return current == context ? symbols::slice(sample.chain, start, end - start)
                              : symbols::Region();
}

unwind::Registers registers_of(uint64_t mask, const Sample& sample) {
    // DWARF's number for each register of <asm/perf_regs.h>. Flags and segments have none.
    constexpr std::array<int, 24> numbers = {0,  3,  2,  1,  4, 5, 6,  7,  16, -1, -1, -1,
                                             -1, -1, -1, -1, 8, 9, 10, 11, 12, 13, 14, 15};
    unwind::Registers registers;
    symbols::ByteReader reader(sample.registers);
    for (size_t bit = 0; bit < numbers.size(); ++bit) {
        if ((mask >> bit & 1) == 0) continue;
        const auto value = reader.read<uint64_t>();
        if (numbers[bit] >= 0) registers.set(numbers[bit], value);
    }
    return registers;
}

}  // namespace

profile::StackId Stacks::of(const perf_event_attr& attributes, const Sample& sample, Code& code) {
    frames_.clear();
    ++samples_;
    if ((attributes.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) == 0) {
        ++without_callers_;
    }
    if (sample.mode == PERF_RECORD_MISC_KERNEL) add_kernel_frames(sample);
    // A hypervisor's and a guest's addresses mean nothing here.
    if (sample.mode != PERF_RECORD_MISC_USER) frames_.push_back(modules_.kernel().root());
    add_user_frames(attributes, sample, code);
    if (frames_.empty()) frames_.push_back(frame_at(sample.ip, code).value_or(modules_.unknown()));
    return intern();
}

void Stacks::add_kernel_frames(const Sample& sample) {
    symbols::ByteReader chain(part_of_chain(sample, PERF_CONTEXT_KERNEL));
    Kernel& kernel = modules_.kernel();
    frames_.push_back(kernel.frame(chain.at_end() ? sample.ip : chain.read<uint64_t>()));
    while (!chain.at_end()) frames_.push_back(kernel.frame(chain.read<uint64_t>() - 1));
}

void Stacks::add_user_frames(const perf_event_attr& attributes, const Sample& sample, Code& code) {
    const symbols::Region chain = part_of_chain(sample, PERF_CONTEXT_USER);
    const bool is_x86 = header_.architecture.empty() || header_.architecture == "x86_64";
    if (is_x86 && sample.registers.size != 0 && sample.stack.size != 0) {
        unwind(attributes.sample_regs_user, sample, code);
    } else if (sample.calls.size != 0) {
        const uint64_t innermost = symbols::read_at<uint64_t>(chain, 0).value_or(sample.ip);
        if (const auto frame = frame_at(innermost, code)) frames_.push_back(*frame);
        for (symbols::ByteReader calls(sample.calls); !calls.at_end();) {
            const auto frame = frame_at(calls.read<perf_branch_entry>().from, code);
            if (frame) frames_.push_back(*frame);
        }
    } else if (chain.size != 0) {
        // The limit is on the kernel's frames and the user's together.
        const size_t limit =
            attributes.sample_max_stack != 0 ? attributes.sample_max_stack : PERF_MAX_STACK_DEPTH;
        const size_t used = part_of_chain(sample, PERF_CONTEXT_KERNEL).size / sizeof(uint64_t);
        follow_chain(chain, limit - std::min(used, limit), code);
    } else if (sample.mode == PERF_RECORD_MISC_USER &&
               (attributes.sample_type & PERF_SAMPLE_STACK_USER) != 0) {
        frames_ = {frame_at(sample.ip, code).value_or(modules_.unknown()), modules_.truncated()};
    }
}

void Stacks::unwind(uint64_t register_mask, const Sample& sample, Code& code) {
    // More than the largest copy has words.
    constexpr size_t most_frames = 10'000;
    const unwind::Registers registers = registers_of(register_mask, sample);
    // Within exec and exit, the registers belong to memory that is gone.
    if (sample.mode != PERF_RECORD_MISC_USER && !frame_at(registers.pc(), code)) return;
    unwind::StackCopy memory(registers.sp(), symbols::as_text(sample.stack));
    unwind::Cursor cursor(registers);
    unwind::Step step = unwind::Step::caller;
    const size_t first = frames_.size();
    while (step == unwind::Step::caller && frames_.size() < most_frames) {
        const std::optional<profile::FrameId> frame = frame_at(cursor.pc(), code);
        const unwind::FrameRow* row = frame ? row_of(*frame) : nullptr;
        const bool is_planted = row != nullptr && row->kind == unwind::FrameRow::Kind::planted;
        if (frames_.size() == first || (frame && !is_planted)) {
            frames_.push_back(frame.value_or(modules_.unknown()));
        }
        step = row != nullptr ? cursor.step(*row, memory) : unwind::Step::cut;
    }
    if (step != unwind::Step::end) frames_.push_back(modules_.truncated());
}

// In code without frame pointers the kernel follows whatever rbp holds, so the chain ends at the
// first word that is no address of code.
void Stacks::follow_chain(symbols::Region chain, size_t most_frames, Code& code) {
    symbols::ByteReader reader(chain);
    frames_.push_back(frame_at(reader.read<uint64_t>(), code).value_or(modules_.unknown()));
    size_t count = 1;
    for (; !reader.at_end(); ++count) {
        const auto frame = frame_at(reader.read<uint64_t>() - 1, code);
        if (!frame) break;
        frames_.push_back(*frame);
    }
    if (count >= most_frames) frames_.push_back(modules_.truncated());
    ++chains_;
    if (count == 1) ++broken_chains_;
}

std::optional<profile::FrameId> Stacks::frame_at(uint64_t address, Code& code) {
    if (const auto known = code.frames.find(address); known != code.frames.end()) {
        return known->second;
    }
    const Code::Mapping* mapping = code.mappings.find(address);
    if (mapping == nullptr) return std::nullopt;
    return code.frames[address] = modules_.frame(*mapping->binary, address - mapping->bias);
}

// Null where the module's code is missing: rbp is then too likely to lead to a wrong caller.
const unwind::FrameRow* Stacks::row_of(profile::FrameId frame) {
    if (rows_.has(frame) && rows_[frame]) return rows_[frame].get();
    const profile::Profile& profile = builder_.profile();
    const profile::Frame& place = profile.frames[frame];
    const symbols::ElfFile* file = modules_.file_of(place.module);
    const bool is_file = profile.modules[place.module].kind == profile::ModuleKind::file;
    if (is_file && (file == nullptr || file->image().is_debug_only())) return nullptr;
    const auto address = is_file ? file->address_of(place.offset) : std::nullopt;
    rows_.resize(profile.frames.size());
    rows_[frame] = std::make_unique<unwind::FrameRow>(
        address ? unwind::find_row(file->frame_table(), *address) : unwind::FrameRow());
    return rows_[frame].get();
}

// A stack shares most of its callers with the one before.
profile::StackId Stacks::intern() {
    const auto& stacks = builder_.profile().stacks;
    auto frame = frames_.rbegin();
    size_t shared = 0;
    for (;
         shared < last_.size() && frame != frames_.rend() && stacks[last_[shared]].frame == *frame;
         ++frame) {
        ++shared;
    }
    last_.resize(shared);
    for (; frame != frames_.rend(); ++frame) {
        last_.push_back(
            builder_.stack(last_.empty() ? profile::StackId::empty : last_.back(), *frame));
    }
    return last_.back();
}

void Stacks::add_warnings() const {
    if (samples_ != 0 && without_callers_ == samples_) warn_of_no_callers(builder_);
    constexpr uint64_t enough_chains = 10;
    if (chains_ >= enough_chains && broken_chains_ * 10 >= chains_) {
        builder_.warn(
            "frame-pointers",
            fmt::format("{}% of the stacks have no callers, as happens in code without frame "
                        "pointers. Totals are too low.",
                        100 * broken_chains_ / chains_),
            "Record with `perf record --call-graph dwarf`, or with `sonde record`.");
    }
}

}  // namespace sonde::formats::perf
