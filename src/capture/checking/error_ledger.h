// One image's errors. The translator numbers each fault by its whole stack; here those that are one
// error for the user are merged, and those that are suppressed are set apart.
#pragma once

#include <map>

#include "capture/checking/check_context.h"

namespace sonde::capture {

// The thread that has sent a message, and waits.
struct Sender {
    profile::Speaker speaker;
    Process& process;
    pid_t tid = 0;
};

class ErrorLedger {
public:
    ErrorLedger(CheckContext& context, const ImageStacks& stacks, const wire::ImageChecks& shared)
        : context_(context), stacks_(stacks), shared_(shared) {}

    // Whether it is new, and was reported. `stack_owner` is as for Explainer.
    bool add(const wire::ErrorMessage& error, const std::string& text, const Sender& sender,
             uint32_t stack_owner);

    bool has(uint32_t number) const { return by_number_.contains(number); }

    // For loss records. Only the latest search counts towards a suppression's bytes.
    void begin_leak_search();
    void add_leak() { ++leak_errors_; }
    void add_suppressed_leak(const Suppression& suppression, profile::LeakAmount amount,
                             bool is_error);

    // Reads how often each has been made by now, and records what has changed.
    void recount();
    // As last counted, and without its findings.
    profile::ErrorSummary totals() const;
    std::vector<profile::Finding> findings() const;
    size_t reported_count() const { return reported_count_; }

private:
    // One error, as the user sees it.
    struct Context {
        std::optional<profile::Finding> finding;   // If it was reported.
        const Suppression* suppression = nullptr;  // With neither, it came after the limit.
        uint64_t count = 1;
    };

    bool is_ignored(const wire::ErrorMessage& error) const;
    const Suppression* find_suppression(const profile::Finding& finding,
                                        const wire::ErrorMessage& error);
    uint64_t read_count(const std::atomic<uint64_t>& count);
    std::vector<std::string> keys_of(const wire::ErrorMessage& error, const std::string& text);
    void report(Context& context, profile::Finding finding, const wire::ErrorMessage& error,
                const Sender& sender, uint32_t stack_owner);

    CheckContext& context_;
    const ImageStacks& stacks_;
    const wire::ImageChecks& shared_;
    std::vector<Context> contexts_;
    absl::flat_hash_map<std::pair<const Suppression*, std::string>, uint32_t> by_key_;
    absl::flat_hash_map<uint32_t, uint32_t> by_number_;  // The translator's, to contexts.
    std::map<const Suppression*, profile::SuppressionUse> leak_uses_;
    size_t reported_count_ = 0;
    bool has_met_limit_ = false;
    bool is_damaged_ = false;
    uint64_t leak_errors_ = 0;
    uint64_t suppressed_leak_errors_ = 0;
    uint64_t numberless_ = 0;
};

}  // namespace sonde::capture
