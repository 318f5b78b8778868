#include "agent/shell_command.h"

#include "agent/memory.h"

namespace sonde::agent {

ShellCommand::ShellCommand(const wire::Preload& preload, std::string_view command)
    : text_(static_cast<char*>(allocate_own(capacity))) {
    if (text_ == nullptr) return;
    append("export LD_PRELOAD=\"");
    append(preload.agent_path.data());
    append("${LD_PRELOAD+:$LD_PRELOAD}\" ");
    append(preload.session_variable.data());
    append("; exec ");
    append(shell_path);
    append(" -c -- '");
    for (const char& letter : command)
        append(letter == '\'' ? "'\\''" : std::string_view(&letter, 1));
    append("' sh");
}

ShellCommand::~ShellCommand() {
    if (text_ != nullptr) free_own(text_);
}

void ShellCommand::append(std::string_view piece) {
    for (const char letter : piece) {
        if (size_ < capacity) text_[size_++] = letter;
    }
}

}  // namespace sonde::agent
