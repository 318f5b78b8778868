#pragma once

namespace sonde::cli {

struct DoctorOptions {
    bool json = false;
};

int doctor(const DoctorOptions& options);

}  // namespace sonde::cli
