// All that the recorder keeps of one checked image, and its answers to the image's messages.
#pragma once

#include "capture/checking/loss_records.h"

namespace sonde::capture {

class CheckedImage {
public:
    // `parent` is the image that it is forked from, or null.
    CheckedImage(CheckContext& context, const TranslatedImage& task, const CheckedImage* parent);
    CheckedImage(const CheckedImage&) = delete;
    CheckedImage& operator=(const CheckedImage&) = delete;

    pid_t pid() const { return task_.process ? task_.process->pid() : 0; }

    void greet(bool is_fork);
    void add_code(const Module* module, const wire::CodeMessage& code);
    void begin(const TranslatedThread& thread);
    void end(const TranslatedThread& thread);
    // False if it makes no sense.
    bool read(Message message);
    void note_crash(const TranslatedThread& thread, const wire::CrashMessage& crash);
    profile::StackId stack_at(uint64_t address);

    // One that an error has left stopped would not notice a request to end.
    void kill_if_stopped() const;

    // Records the counts so far.
    void collect();

    struct Result {
        uint64_t errors = 0;
        bool is_replaced = false;  // By `exec`.
        bool was_killed_for_error = false;
        bool has_used_undefined_data = false;
        std::optional<profile::Warning> unseen_heap;
    };
    // Sends the summaries. Empty after the first call, and for a fork that failed.
    std::optional<Result> conclude();
    // As in a Result, so far.
    std::optional<profile::Warning> unseen_heap() const;

private:
    struct Thread {
        const TranslatedThread& task;
        uint32_t number = 0;
    };

    Sender sender_in(uint32_t thread_area) const;
    void answer(uint32_t thread_area, std::span<const uint64_t> words);
    bool read_error(Message message);
    bool read_scan(Message message);
    bool read_service(Message message);
    void react_to_report(const Sender& sender, uint32_t thread_area);
    std::optional<profile::LeakCheck> scan(const wire::ScanMessage& message, const Sender& sender);
    profile::DescriptorSummary sum_descriptors(const wire::ScanMessage& message,
                                               const Sender& sender);
    void note_heap_sight();
    std::span<const SpotId> stack_of_crash(uint64_t address);

    CheckContext& context_;
    const TranslatedImage& task_;
    wire::ImageChecks& shared_;
    ImageHooks hooks_;
    ImageStacks stacks_;
    ErrorLedger errors_;
    LossRecords losses_;
    std::unique_ptr<HeapWatcher> watcher_;
    absl::node_hash_map<wire::StackNumber, profile::NamedStack> watched_stacks_;
    std::map<uint32_t, Thread> threads_;  // By area.
    profile::CheckEnd end_;
    profile::CheckTotals totals_;    // As far as scans have told them.
    profile::CheckTotals recorded_;  // The last row, without its time.
    wire::StackNumber crash_stack_ = 0;
    SpotId crash_spot_{};
    pid_t stopped_ = 0;  // The process that an error has stopped, if any.
    bool has_last_scan_ = false;
    bool has_used_undefined_data_ = false;
    bool was_killed_for_error_ = false;
    bool is_concluded_ = false;
};

}  // namespace sonde::capture
