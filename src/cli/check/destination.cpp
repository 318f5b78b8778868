#include "cli/check/destination.h"

#include <arpa/inet.h>

#include <climits>

namespace sonde::cli {
namespace {

constexpr uint16_t usual_log_port = 1500;  // That of valgrind-listener.

std::string as_given(const OptionValue& value) { return "--" + value.name + '=' + value.text; }

}  // namespace

Destination Destination::descriptor(const OptionValue& value) {
    return {as_given(value), value.text == "-1" ? -1 : static_cast<int>(value.number(0, INT_MAX))};
}

Destination Destination::file(const OptionValue& value) {
    return {.option = as_given(value), .pattern = FilePattern("--" + value.name, value.word())};
}

Destination Destination::socket(const OptionValue& value) {
    const size_t colon = value.text.find(':');
    Listener listener{.port = usual_log_port};
    if (inet_pton(AF_INET, value.text.substr(0, colon).c_str(), &listener.address) != 1) {
        value.fail("an IPv4 address and a port, such as 127.0.0.1:1500");
    }
    if (colon != value.text.npos) {
        listener.port = OptionValue{value.name, value.text.substr(colon + 1)}.number(1, 65535);
    }
    return {.option = as_given(value), .listener = listener};
}

}  // namespace sonde::cli
