#include <exception>
#include <new>

#include "base/error.h"
#include "cli/console.h"
#include "cli/flags/command_line.h"
#include "cli/valgrind/main.h"

int main(int argc, char** argv) {
    using namespace sonde;
    try {
        if (cli::is_run_as_valgrind(argc, argv)) return cli::run_as_valgrind(argc, argv);
        return cli::run(argc, argv);
    } catch (const base::Error& error) {
        cli::print_error(error.what());
        return error.status();
    } catch (const std::bad_alloc&) {
        cli::print_error("out of memory");
    } catch (const std::exception& error) {
        cli::print_error(error.what());
    }
    return base::status_bad_input;
}
