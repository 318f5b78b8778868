// Follows the images and threads of a translated process tree: answers their messages, notices
// their ends, and frees their areas. It distrusts all that it reads.
#pragma once

#include <map>
#include <set>

#include "capture/options.h"
#include "capture/translation/function_finder.h"
#include "capture/translation/tool.h"

namespace sonde::capture {

class Follower {
public:
    // `command` is the first process, and `program` the path that it runs.
    Follower(const ToolContext& context, Tool& tool, std::vector<std::string> selected_names,
             pid_t command, const std::string& program,
             decltype(Options::follows_exec) follows_exec = {});

    // Reads what is new.
    void follow();
    // Also looks for the processes that were killed, and for new names of threads.
    void poll();
    // For the end of the recording. The tool hears of every end, but no area is freed.
    void finish();

    // Whether any process is translated, or is about to be.
    bool is_any_translated() const;

    // Some can be known only once it has finished.
    std::vector<profile::Warning> warnings() const;

private:
    using Image = TranslatedImage;
    using Thread = TranslatedThread;

    // A process's last words.
    struct Parting {
        std::string program;  // That it is about to execute, or empty if it exits.
        wire::Obstacle obstacle = wire::Obstacle::none;
    };

    SharedDamage& damage() const { return context_.session.damage(); }
    void read_news();
    void give_up_if_damaged();
    void end_all();

    Image& add_image(uint32_t area, const Image* parent);
    void find_images();
    void find_threads();

    // In follower_messages.cpp.
    void read_messages(Image& image);
    bool read(Image& image, Message message);
    bool read_hello(Image& image, Message message);
    bool read_forking(const Image& image, Message message);
    bool read_code(Image& image, Message message);
    bool read_crash(const Image& image, Message message);
    bool read_asking(const Image& image, Message message);
    bool read_parting(const Image& image, Message message);
    bool read_failed_exec(const Image& image, Message message);

    std::optional<pid_t> outer_pid(pid_t inner_pid, bool is_new) const;
    ProcessPointer sender(const Image& image, pid_t inner_pid) const;
    void note_end(const Process& process, std::optional<profile::Time> time);
    void read_name(const Thread& thread);
    void end_thread(uint32_t area);
    void free_spent_areas();
    void retire(const ProcessPointer& process);
    void end_if_gone(pid_t pid);
    void end_unused_images();

    ToolContext context_;
    Tool& tool_;
    pid_t command_;
    FunctionFinder functions_;
    decltype(Options::follows_exec) follows_exec_;
    std::map<uint32_t, Image> images_;
    std::map<uint32_t, Thread> threads_;
    std::map<uint32_t, uint32_t> spent_areas_;  // Of threads that have ended, with their images.
    std::map<pid_t, Parting> partings_;
    std::set<const Process*> crashed_;
    std::map<wire::Obstacle, std::map<std::string, int64_t>> untranslated_;  // Runs, by name.
    std::optional<std::string> failure_;
    bool is_finishing_ = false;
};

}  // namespace sonde::capture
