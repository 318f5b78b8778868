// The seam between following translated programs and what is measured in them.
#pragma once

#include "capture/processes.h"
#include "capture/translation/message_reader.h"
#include "capture/translation/translation_session.h"

namespace sonde::capture {

// An address space that the translator runs.
struct TranslatedImage {
    uint32_t area = 0;
    MessageReader messages;
    AddressSpace code;
    Module* anonymous = nullptr;  // For the addresses that `code` lacks.
    ProcessPointer process;       // Null until it says hello.
    pid_t inner_pid = 0;          // As it sees itself.

    Place place_of(uint64_t address) const {
        return code.find(address).value_or(Place{anonymous, address});
    }
};

struct TranslatedThread {
    uint32_t area = 0;
    TranslatedImage& image;
    ProcessPointer process;  // Not the image's, for a child of vfork.
    pid_t inner_pid = 0;
    pid_t tid = 0;
    std::optional<profile::Time> end;  // Once it is known to end: when it last ran for certain.
};

// What a tool writes with.
struct ToolContext {
    TranslationSession& session;
    Journal& journal;
    ModuleCatalog& catalog;
    ProcessTable& processes;
    // The time since the recording began. Each call gives a later one.
    std::function<profile::Time()> now;
    // Hands the namer what the journal has for it, without waiting for the end of the round.
    std::function<void()> start_naming = [] {};
};

// Images and threads stay where they are from their `begin` to their `end`. An image ends after its
// threads.
class Tool {
public:
    virtual ~Tool() = default;

    // `parent` is the image that it is forked from, or null.
    virtual void begin(const TranslatedImage& image, const TranslatedImage* parent) = 0;
    virtual void end(const TranslatedImage& image) = 0;
    virtual void begin(const TranslatedThread& thread) = 0;
    virtual void end(const TranslatedThread& thread) = 0;

    // Whether much of the code that runs will need names.
    virtual bool names_all_code() const { return true; }

    // The sender of each of these waits. The first comes once the image has its process.
    virtual void greet(const TranslatedImage& /*image*/, bool /*is_fork*/) {}
    // `module` is null for code that no file backs. `image.code` is not yet changed.
    virtual void add_code(const TranslatedImage& /*image*/, Module* /*module*/,
                          const wire::CodeMessage& /*code*/) {}
    virtual void note_exit(const TranslatedImage& /*image*/, const Process& /*process*/) {}
    virtual void note_crash(const TranslatedThread& /*thread*/,
                            const wire::CrashMessage& /*crash*/) {}
    // The user has asked the program to end.
    virtual void interrupt() {}
    // For the end of the recording, when the images that are left get no `end`.
    virtual void finish() {}

    // For the kinds of message that are the tool's own. False if it makes no sense.
    virtual bool read(const TranslatedImage& image, Message message) = 0;

    // Does what a thread may be waiting for. It is called whenever the doorbell has rung.
    virtual void keep_up() = 0;
    // Writes all that has been measured so far to the journal.
    virtual void collect() = 0;

    // The stack of a thread that stands still at this address.
    virtual profile::StackId stack_at(const TranslatedThread& thread, uint64_t address) = 0;

    virtual std::vector<profile::Warning> warnings() const = 0;
};

}  // namespace sonde::capture
