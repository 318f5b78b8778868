#include "analysis/own_code.h"

#include <algorithm>
#include <initializer_list>

#include "base/text.h"

namespace sonde::analysis {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words prefixes) {
    return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

bool contains_any(std::string_view text, Words parts) {
    return std::ranges::any_of(parts, [&](auto part) { return text.find(part) != text.npos; });
}

// For code without a source file. Mangled names are tested because a demangled template starts
// with its return type.
bool has_library_name(const profile::Function& function) {
    return starts_with_any(function.symbol,
                           {"_ZSt", "_ZNS", "_ZNKS", "_ZZNS", "_ZN9__gnu_cxx", "_ZNK9__gnu_cxx",
                            "_Znw", "_Zna", "_Zdl", "_Zda", "__", "_IO_", "_dl_", "_int_"}) ||
           starts_with_any(
               function.name,
               {"std::", "core::", "alloc::", "<std::", "<core::", "<alloc::", "__rustc::"}) ||
           function.symbol == "_start" || function.symbol.ends_with("@plt");
}

}  // namespace

bool is_runtime_module(const profile::Module& module) {
    return module.kind != profile::ModuleKind::file ||
           starts_with_any(base::file_name(module.path),
                           {"[", "linux-vdso", "ld-linux", "ld-musl", "libc.so", "libm.so",
                            "libpthread.so", "libstdc++.so", "libc++.so", "libc++abi.so",
                            "libgcc_s.so", "libjemalloc.so", "libtcmalloc", "libmimalloc"});
}

bool is_own_module(const profile::Module& module) {
    return !is_runtime_module(module) &&
           !starts_with_any(module.path,
                            {"/usr/lib/", "/usr/lib32/", "/usr/lib64/", "/usr/libexec/",
                             "/usr/bin/", "/usr/sbin/", "/lib/", "/lib32/", "/lib64/", "/bin/",
                             "/sbin/", "/nix/store/", "/opt/rh/"}) &&
           !contains_any(module.path, {"/.rustup/", "/site-packages/"});
}

bool is_library_source(std::string_view path) {
    return starts_with_any(path, {"/usr/include/", "/usr/lib/", "/usr/lib64/", "/usr/bin/../",
                                  "/usr/local/include/", "/nix/store/", "/rustc/", "/rust/deps/",
                                  "/usr/src/rustc-"}) ||
           contains_any(path, {"/include/c++/", "/lib/gcc/", "/lib/clang/", "cargo/registry/",
                               "cargo/git/", "/lib/rustlib/", "/vcpkg_installed/", "/.conan2/"});
}

base::Table<profile::FunctionId, bool> own_functions(const profile::Profile& profile) {
    base::Table<profile::ModuleId, bool> own_modules;
    for (const profile::Module& module : profile.modules) own_modules.add(is_own_module(module));
    base::Table<profile::FileId, bool> library_files;
    for (const std::string& path : profile.files) library_files.add(is_library_source(path));

    // Where a module has lines of the user's, code without any was linked in from a library. Rust's
    // own library brings lines to programs that have none.
    base::Table<profile::ModuleId, bool> has_own_lines(profile.modules.size());
    for (const profile::Function& function : profile.functions) {
        if (function.file != profile::FileId::unknown && !library_files[function.file]) {
            has_own_lines[function.module] = true;
        }
    }

    base::Table<profile::FunctionId, bool> own(profile.functions.size());
    for (const profile::FunctionId id : profile.functions.ids()) {
        const profile::Function& function = profile.functions[id];
        if (!own_modules[function.module]) continue;
        own[id] = function.file != profile::FileId::unknown
                      ? !library_files[function.file]
                      : !has_own_lines[function.module] && !has_library_name(function);
    }
    return own;
}

}  // namespace sonde::analysis
