#include "analysis/patterns.h"

#include <fnmatch.h>

#include <algorithm>

#include "analysis/executables.h"
#include "base/function_name.h"
#include "base/spelling.h"
#include "base/text.h"

namespace sonde::analysis {
namespace {

// Names such as "[kernel]" and "operator*" must also match as they are.
bool matches_glob(const std::string& pattern, const std::string& text) {
    return !text.empty() && (pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0);
}

class FunctionPattern {
public:
    explicit FunctionPattern(const std::string& text)
        : text_(text),
          typed_(text),
          has_wildcards_(text.find_first_of("*?[") != std::string::npos),
          start_(text.substr(0, text.find_first_of("*?[\\"))) {}

    bool matches(const profile::Function& function) const {
        if (matches_glob(text_, function.name) || function.symbol == text_) return true;
        if (function.name.find(typed_.plain()) != std::string::npos &&
            typed_.means(base::FunctionName(function.name))) {
            return true;
        }
        if (!has_wildcards_ || function.name.find(start_) == std::string::npos) return false;
        // A template's name starts with its return type, and most end with their parameters.
        const base::FunctionName parsed(function.name);
        return matches_glob(text_, parsed.qualified()) || matches_glob(text_, parsed.plain());
    }

private:
    std::string text_;
    base::FunctionName typed_;
    bool has_wildcards_;
    std::string start_;
};

bool is_shared_library(const profile::Module& module) {
    return module.kind != profile::ModuleKind::file ||
           base::file_name(module.path).find(".so") != std::string_view::npos;
}

}  // namespace

ModuleSet match_modules(const profile::Profile& profile, const std::string& pattern) {
    const auto labels = executable_labels(profile);
    const bool is_path = pattern.find('/') != std::string::npos;
    ModuleSet found;
    for (const profile::ModuleId id : profile.modules.ids()) {
        const std::string& path = profile.modules[id].path;
        const std::string name(base::file_name(path));
        found.add(is_path ? matches_glob(pattern, path)
                          : matches_glob(pattern, name) || matches_glob(pattern, labels[id]) ||
                                name.starts_with(pattern + ".so") ||
                                (pattern.ends_with(".so") && name.starts_with(pattern + '.')));
    }
    return found;
}

FunctionSet match_functions(const profile::Profile& profile, const std::string& pattern) {
    const FunctionPattern name(pattern);
    const auto labels = executable_labels(profile);
    FunctionSet found;
    bool has_named = false;
    for (const profile::Function& function : profile.functions) {
        const bool is_match = function.is_named
                                  ? name.matches(function)
                                  : matches_glob(pattern, function.name) ||
                                        pattern == labelled_name(profile, function, labels);
        found.add(is_match);
        has_named |= is_match && function.is_named;
    }

    const ModuleSet modules = match_modules(profile, pattern);
    base::Table<profile::FileId, bool> files;
    const bool is_path = pattern.find('/') != std::string::npos;
    for (const std::string& path : profile.files) {
        files.add(is_path
                      ? matches_glob(pattern, path)
                      : !has_named && matches_glob(pattern, std::string(base::file_name(path))));
    }
    for (const profile::FunctionId id : profile.functions.ids()) {
        const profile::Function& function = profile.functions[id];
        const bool in_module =
            modules[function.module] &&
            (is_path || !has_named || is_shared_library(profile.modules[function.module]));
        if (in_module || files[function.file]) found[id] = true;
    }
    return found;
}

std::string suggest_function(const profile::Profile& profile, const std::string& name) {
    std::vector<std::string> names;
    const bool is_qualified = name.find("::") != std::string::npos;
    for (const profile::Function& function : profile.functions) {
        const base::FunctionName parsed(function.name);
        names.push_back(is_qualified ? parsed.qualified() : parsed.plain());
    }
    return base::suggest(name, std::vector<std::string_view>(names.begin(), names.end()));
}

}  // namespace sonde::analysis
