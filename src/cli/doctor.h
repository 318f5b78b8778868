#pragma once

namespace CLI {  // NOLINT(readability-identifier-naming): the library's.
class App;
}

namespace sonde::cli {

struct DoctorOptions {
    bool json = false;
};

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options);

int doctor(const DoctorOptions& options);

}  // namespace sonde::cli
