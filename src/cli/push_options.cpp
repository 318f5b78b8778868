#include "cli/push_options.h"

#include <algorithm>

#include "base/quantity.h"
#include "cli/console.h"
#include "push/client.h"
#include "version.h"

namespace sonde::cli {

push::Client open_client(const PushOptions& options) {
    push::Client client({.url = options.url,
                         .tenant = options.tenant,
                         .user = options.user,
                         .token_file = options.token_file,
                         .ca_file = options.ca_file,
                         .version = SONDE_VERSION});
    if (client.exposes_token()) {
        print_error("warning: with http://, the token crosses the network unencrypted");
    }
    return client;
}

std::chrono::nanoseconds patience_of(const PushOptions& options, std::string_view option,
                                     std::chrono::seconds usual) {
    if (options.wait.empty()) return usual;
    // Any longer could overflow a deadline.
    constexpr std::chrono::nanoseconds longest = std::chrono::years(1);
    return std::min(std::chrono::nanoseconds(base::parse_duration(option, options.wait)), longest);
}

}  // namespace sonde::cli
