// The agent's side of an attach. The recorder borrows a thread of the running process to call
// `sonde_control`, and cannot read any ring meanwhile: so nothing here waits for it.
#include "agent/dynamic_symbols.h"
#include "agent/new_threads.h"
#include "agent/pages.h"
#include "agent/redirection.h"
#include "agent/requests.h"
#include "agent/session.h"
#include "agent/start.h"
#include "agent/timer.h"

namespace sonde::agent {
namespace {

using wire::Command;
using wire::Obstacle;

// Libraries that use sonde.h were loaded with a null for its entry.
void bind_requests() {
    const Rebinding rebinding{"sonde_entry", nullptr, reinterpret_cast<void*>(sonde_entry)};
    rebind_references({&rebinding, 1});
}

void attach(int file) {
    const bool is_taken = check_recorder();
    if (is_taken || !connect(file)) return;
    Obstacle obstacle = prepare_session();
    // Its own calls would go unseen, and its libraries' would look like the whole heap.
    if (obstacle == Obstacle::none && session.has_own_malloc && session.settings.tracks_heap)
        obstacle = Obstacle::own_allocator;
    if (obstacle == Obstacle::none) {
        session.settings.tracks_heap ? redirect_allocator() : watch_loader_frees();
        if (session.settings.period != 0) {
            watch_new_threads();
            redirect_thread_creation();
            install_sample_handler();
        }
        bind_requests();
        watch_for_exit();
    }
    session.control->attach_result = obstacle;
}

struct Order {
    Command command;
    int file;
};

// As a callback of dl_iterate_phdr, whose lock keeps the list of modules still.
int obey(dl_phdr_info* /*object*/, size_t /*size*/, void* data) {
    const Order order = *static_cast<Order*>(data);
    if (order.command == Command::attach) attach(order.file);
    if (order.command == Command::detach && !check_recorder()) restore_allocator();
    return 1;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void sonde_control(Command command, int argument) {
    if (command == Command::hook_pages) {
        hook_pages();  // Every other thread is stopped, and may hold the loader's lock.
    } else if (command == Command::begin) {
        session.is_active = true;
        begin_epoch();
    } else if (command == Command::start_timer) {
        start_timer_of(argument);
    } else {
        Order order{command, argument};
        dl_iterate_phdr(obey, &order);
    }
}

}  // namespace sonde::agent
