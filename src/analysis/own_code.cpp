#include "analysis/own_code.h"

#include <algorithm>
#include <initializer_list>

#include "analysis/c_library.h"
#include "base/function_name.h"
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

// Another tool may give a name that is demangled already, and no module to judge by.
bool has_imported_library_name(const profile::Function& function, bool has_module) {
    const std::string_view name = function.name;
    if (has_library_name(function) || name.starts_with('[') || name.starts_with("0x") ||
        name.starts_with("???") || enters_kernel(name) ||
        starts_with_any(
            name, {"operator new", "operator delete", "(below main)", "hashbrown::", "runtime.",
                   "runtime/", "syscall.", "java/", "Ljava/", "java.", "sun/", "Lsun/"})) {
        return true;
    }
    if (contains_any(name, {" std::", " __gnu_cxx::"})) {
        return starts_with_any(base::FunctionName(name).qualified(), {"std::", "__gnu_cxx::"});
    }
    return !has_module && is_c_library_function(c_name(name));
}

// Massif gives files without their folders. These names are unlikely in a user's project.
bool is_bare_library_file(std::string_view name) {
    if (name.empty() || name.find('/') != name.npos) return false;
    // libstdc++, then glibc.
    static constexpr std::string_view known =
        " basic_string.h new_allocator.h alloc_traits.h allocator.h allocated_ptr.h unique_ptr.h "
        "shared_ptr.h shared_ptr_base.h hashtable.h hashtable_policy.h unordered_map.h "
        "unordered_set.h forward_list.h invoke.h char_traits.h ostream_insert.h regex.h "
        "regex_automaton.h regex_compiler.h regex_executor.h fs_path.h ranges_algo.h "
        "basic_string.tcc vector.tcc deque.tcc list.tcc sstream.tcc fstream.tcc istream.tcc "
        "ostream.tcc regex.tcc regex_compiler.tcc regex_executor.tcc regex_automaton.tcc "
        "std_function.h std_thread.h std_mutex.h "
        "rtld.c rtld-malloc.h allocatestack.c pthread_create.c filedoalloc.c genops.c fileops.c "
        "iofopen.c libc-start.c libc_start_call_main.h clone.S clone3.S ";
    const bool is_standard_header = name.find('.') == name.npos;  // Such as <vector>.
    return is_standard_header || starts_with_any(name, {"stl_", "dl-"}) ||
           known.find(std::string(" ").append(name).append(" ")) != known.npos;
}

// Without modules, the kernel's functions are known by being called from its entries.
void disown_kernel_functions(const profile::Profile& profile,
                             base::Table<profile::FunctionId, bool>& own) {
    base::Table<profile::FunctionId, bool> entries;
    for (const profile::Function& function : profile.functions) {
        entries.add(enters_kernel(function.name));
    }
    if (std::find(entries.begin(), entries.end(), true) == entries.end()) return;
    base::Table<profile::StackId, bool> in_kernel(profile.stacks.size());
    for (uint32_t i = 1; i < profile.stacks.size(); ++i) {
        const profile::Stack& stack = profile.stacks[profile::StackId{i}];
        const profile::FunctionId function = profile.lines_of(stack.frame).front().function;
        if (!in_kernel[stack.caller] && !entries[function]) continue;
        in_kernel[profile::StackId{i}] = true;
        own[function] = false;
    }
}

}  // namespace

bool is_runtime_module(const profile::Module& module) {
    return module.kind != profile::ModuleKind::file ||
           starts_with_any(
               base::file_name(module.path),
               {"[",           "linux-vdso",     "ld-linux",      "ld-musl",     "libc.so",
                "libm.so",     "libpthread.so",  "libstdc++.so",  "libc++.so",   "libc++abi.so",
                "libgcc_s.so", "libjemalloc.so", "libtcmalloc",   "libmimalloc", "libunwind.so",
                "libc-2.",     "libm-2.",        "libpthread-2.", "ld-2.",       "vmlinux",
                "vgpreload_",  "libheaptrack_",  "libsystem_",    "libdyld",     "libc++.1",
                "libobjc"}) ||
           module.path == "dyld";
}

bool is_own_module(const profile::Module& module) {
    return !is_runtime_module(module) &&
           !starts_with_any(module.path,
                            {"/usr/lib/", "/usr/lib32/", "/usr/lib64/", "/usr/libexec/",
                             "/usr/bin/", "/usr/sbin/", "/lib/", "/lib32/", "/lib64/", "/bin/",
                             "/sbin/", "/nix/store/", "/opt/rh/", "/System/Library/"}) &&
           !contains_any(module.path, {"/.rustup/", "/site-packages/"});
}

bool is_library_source(std::string_view path) {
    return starts_with_any(path, {"/usr/include/", "/usr/lib/", "/usr/lib64/", "/usr/bin/../",
                                  "/usr/local/include/", "/nix/store/", "/rustc/", "/rust/deps/",
                                  "/usr/src/rustc-", "/usr/local/go/src/", "/usr/src/debug/glibc",
                                  "/build/glibc-"}) ||
           contains_any(path, {"/include/c++/", "/lib/gcc/", "/lib/clang/", "cargo/registry/",
                               "cargo/git/", "/lib/rustlib/", "/vcpkg_installed/", "/.conan2/",
                               "/sysdeps/", "/go/pkg/mod/"});
}

base::Table<profile::FunctionId, bool> own_functions(const profile::Profile& profile) {
    base::Table<profile::ModuleId, bool> own_modules;
    for (const profile::Module& module : profile.modules) own_modules.add(is_own_module(module));
    base::Table<profile::FileId, bool> library_files;
    for (const std::string& path : profile.files) library_files.add(is_library_source(path));

    // Debian builds glibc with paths such as "./malloc/./malloc/malloc.c".
    const bool is_import = !profile.import.format.empty();
    for (const profile::FileId id : profile.files.ids()) {
        const std::string_view path = profile.files[id];
        if (profile.import.has_only_snapshots && is_bare_library_file(path))
            library_files[id] = true;
        if (!is_import || !path.starts_with("./")) continue;
        const std::string_view folder = path.substr(0, path.find('/', 2));
        if (path.substr(folder.size()).starts_with(std::string("/").append(folder)))
            library_files[id] = true;
    }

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
        const bool has_module = !profile.modules[function.module].path.empty();
        if (function.file == profile::FileId::unknown) {
            // The module that a source does not name can be several.
            own[id] =
                (!has_own_lines[function.module] || !has_module) && !has_library_name(function);
        } else {
            own[id] = !library_files[function.file];
        }
        // A file's name without its folder says nothing.
        const bool has_folder = profile.files[function.file].find('/') != std::string::npos;
        if (is_import && own[id] && !(has_folder && has_module)) {
            own[id] = !has_imported_library_name(function, has_module);
        }
    }
    if (is_import) disown_kernel_functions(profile, own);
    return own;
}

}  // namespace sonde::analysis
