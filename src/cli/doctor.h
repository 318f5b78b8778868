#pragma once

namespace CLI {
class App;
}

namespace sonde::cli {

struct DoctorOptions {
    bool json = false;
};

CLI::App* add_doctor(CLI::App& app, DoctorOptions& options);

int doctor(const DoctorOptions& options);

}  // namespace sonde::cli
