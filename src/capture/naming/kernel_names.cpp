#include "capture/naming/kernel_names.h"

#include <unistd.h>

#include <array>

namespace sonde::capture {
namespace {

constexpr size_t piece_size = size_t{64} << 10;

}  // namespace

void KernelNames::add(const UnnamedFrame& frame) {
    waiting_.emplace(frame.offset, frame);
    frames_.insert(frame.frame);
    name_waiting();
}

void KernelNames::add(const CostRows& costs) {
    for (const profile::Stack& stack : costs.stacks) {
        ends_in_kernel_.add(frames_.contains(stack.frame));
    }
    for (const profile::Sample& sample : costs.samples) {
        samples_ += sample.count;
        if (ends_in_kernel_[sample.stack]) kernel_samples_ += sample.count;
    }
}

bool KernelNames::is_hot() const {
    constexpr uint64_t fewest_samples = 20;
    return kernel_samples_ >= fewest_samples && 4 * kernel_samples_ >= samples_;
}

void KernelNames::read_more() {
    if (is_whole_) return;
    if (!file_) file_ = base::open_for_reading(path_);
    std::array<char, 4096> buffer{};
    ssize_t size = 0;
    for (size_t total = 0;
         total < piece_size && (size = read(file_.get(), buffer.data(), buffer.size())) > 0;
         total += size) {
        unparsed_.append(buffer.data(), size);
    }
    unparsed_ = std::string(symbols_.add_lines(unparsed_));
    // Without the right to see them, every address is 0.
    if (size <= 0 || symbols_.is_empty()) {
        is_whole_ = true;
        file_.close();
        symbols_.finish();
    }
    name_waiting();
}

void KernelNames::name_waiting() {
    for (auto next = waiting_.begin(); next != waiting_.end(); next = waiting_.erase(next)) {
        const auto& [address, frame] = *next;
        if (!symbols_.knows(address)) return;
        const symbols::Symbol symbol{symbols_.name_at(address)};
        if (!symbol.symbol.empty()) book_.name(frame.frame, frame.module->id.value(), {&symbol, 1});
    }
}

}  // namespace sonde::capture
