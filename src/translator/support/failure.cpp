#include "translator/support/failure.h"

#include <utility>

#include "wire/system_call.h"

namespace sonde::translator {
namespace {

void (*failure_listener)(std::string_view) = nullptr;

}  // namespace

void report_failures_to(void (*listener)(std::string_view)) { failure_listener = listener; }

void fail_with(std::string_view text, int status) {
    const Text line("sonde: ", text, "\n");
    wire::system_call(SYS_write, 2, line.c_str(), line.view().size());
    if (auto* listener = std::exchange(failure_listener, nullptr)) listener(text);
    for (;;) wire::system_call(SYS_exit_group, status);
}

}  // namespace sonde::translator
