#include "capture/checking/checking_tool.h"

#include <algorithm>

namespace sonde::capture {
namespace {

void add_once(std::vector<profile::Warning>& warnings, std::optional<profile::Warning> warning) {
    constexpr size_t most = 20;
    if (warning && warnings.size() < most && std::ranges::count(warnings, *warning) == 0) {
        warnings.push_back(std::move(*warning));
    }
}

}  // namespace

void CheckingTool::begin(const TranslatedImage& image, const TranslatedImage* parent) {
    images_.try_emplace(image.area, context_, image,
                        parent != nullptr ? &images_.at(parent->area) : nullptr);
}

void CheckingTool::end(const TranslatedImage& image) {
    conclude(image.area);
    images_.erase(image.area);
}

void CheckingTool::begin(const TranslatedThread& thread) {
    images_.at(thread.image.area).begin(thread);
}

void CheckingTool::end(const TranslatedThread& thread) {
    images_.at(thread.image.area).end(thread);
}

void CheckingTool::greet(const TranslatedImage& image, bool is_fork) {
    if (command_ == 0) command_ = image.process->pid();
    // An image that `exec` has replaced is done with before its successor speaks.
    for (auto& [area, earlier] : images_) {
        if (area != image.area && earlier.pid() == image.process->pid()) conclude(area);
    }
    images_.at(image.area).greet(is_fork);
}

void CheckingTool::add_code(const TranslatedImage& image, Module* module,
                            const wire::CodeMessage& code) {
    images_.at(image.area).add_code(module, code);
}

// The summaries are sent while the process waits, so they come before what its parent does next.
void CheckingTool::note_exit(const TranslatedImage& image, const Process& process) {
    if (&process == image.process.get()) conclude(image.area);
}

void CheckingTool::note_crash(const TranslatedThread& thread, const wire::CrashMessage& crash) {
    images_.at(thread.image.area).note_crash(thread, crash);
    note_exit(thread.image, *thread.process);
}

void CheckingTool::interrupt() {
    for (auto& [area, image] : images_) image.kill_if_stopped();
}

void CheckingTool::finish() {
    for (const auto& [area, image] : images_) conclude(area);
    // A write into Sonde's memory is an error, and may have hidden others.
    if (context_.tool.session.damage().places() == 0) return;
    tally_.errors = std::max<uint64_t>(tally_.errors, 1);
    tally_.command_errors = std::max<uint64_t>(tally_.command_errors, 1);
}

void CheckingTool::conclude(uint32_t area) {
    CheckedImage& image = images_.at(area);
    std::optional<CheckedImage::Result> result = image.conclude();
    if (!result) return;
    tally_.errors += result->errors;
    if (image.pid() == command_) {
        tally_.command_errors = result->is_replaced ? 0 : result->errors;
        tally_.has_killed_command = result->was_killed_for_error;
        if (!result->is_replaced) command_ = -1;  // Its id may be used again.
    }
    has_used_undefined_data_ |= result->has_used_undefined_data;
    if (context_.checking.settings.mode == wire::CheckMode::definedness) {
        imprecise_rules_.add(context_.tool.session.image(area).checks);
    }
    add_once(unseen_heaps_, std::move(result->unseen_heap));
}

bool CheckingTool::read(const TranslatedImage& image, Message message) {
    return images_.at(image.area).read(message);
}

void CheckingTool::collect() {
    for (auto& [area, image] : images_) image.collect();
}

profile::StackId CheckingTool::stack_at(const TranslatedThread& thread, uint64_t address) {
    return images_.at(thread.image.area).stack_at(address);
}

std::vector<profile::Warning> CheckingTool::warnings() const {
    std::vector<profile::Warning> warnings = unseen_heaps_;
    for (const auto& [area, image] : images_) add_once(warnings, image.unseen_heap());
    if (has_used_undefined_data_ || context_.checking.lists_imprecise_rules) {
        if (auto warning = imprecise_rules_.warning()) warnings.push_back(std::move(*warning));
    }
    return warnings;
}

}  // namespace sonde::capture
