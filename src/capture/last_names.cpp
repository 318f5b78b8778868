#include "capture/last_names.h"

#include <utility>

#include "capture/clock.h"

namespace sonde::capture {

void write_last_names(Namer& namer, const Options& options, const std::function<bool()>& is_hurried,
                      const std::function<void()>& write) {
    const Clock clock;
    bool has_spoken = false;
    while (!namer.wait_until_done(100 * millisecond)) {
        if (is_hurried()) namer.give_up_downloads();
        if (clock.now() > 2 * second && !std::exchange(has_spoken, true)) {
            options.say("still reading debug information", false);
        }
        write();
    }
    write();
}

}  // namespace sonde::capture
