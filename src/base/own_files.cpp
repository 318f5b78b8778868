#include "base/own_files.h"

#include <dlfcn.h>

#include <filesystem>

#include "base/error.h"

namespace sonde::base {

std::string own_file_path(std::string_view name) {
    std::error_code error;
    const auto program = std::filesystem::read_symlink("/proc/self/exe", error);
    return program.parent_path().parent_path() / "lib/sonde" / name;
}

void* load_own_function(std::string_view library, const char* function, std::string_view remedy) {
    void* handle = dlopen(own_file_path(library).c_str(), RTLD_NOW | RTLD_LOCAL);
    void* address = handle != nullptr ? dlsym(handle, function) : nullptr;
    if (address == nullptr) {
        fail("cannot load {}: {}. Keep Sonde's bin and lib folders together, and {}", library,
             dlerror(), remedy);
    }
    return address;
}

}  // namespace sonde::base
