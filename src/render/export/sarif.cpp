// Code scanning shows a result only at a file of the repository. So a result is placed at the
// user's innermost line beneath the source root, and all paths there are relative to that root.
#include "render/export/sarif.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>

#include "analysis/errors.h"
#include "analysis/leaks.h"
#include "analysis/warnings.h"
#include "base/error.h"
#include "base/text.h"
#include "render/check/phrases.h"
#include "render/export/sarif_rules.h"
#include "render/json_parts.h"
#include "render/names.h"

namespace sonde::render {
namespace {

using profile::SourceLine;

struct SarifStack {
    std::string text;
    std::vector<SourceLine> lines;  // Innermost first.
};

struct SarifResult {
    std::string_view kind;
    uint64_t count = 1;
    std::vector<SarifStack> stacks;  // Its own, and then those that explain it.
};

std::string uri_path(std::string_view path) {
    std::string uri;
    for (const char c : path) {
        const auto byte = static_cast<unsigned char>(c);
        const bool is_plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                              std::string_view("/-._~").find(c) != std::string_view::npos;
        uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
    }
    return uri;
}

// Braces would be placeholders, and brackets can make or break a link.
std::string as_message(std::string_view text, bool is_in_link = false) {
    const bool escapes_brackets = is_in_link || text.find("](") != text.npos;
    std::string escaped;
    for (const char c : text) {
        if (c == '{' || c == '}') escaped += c;
        if (escapes_brackets && (c == '[' || c == ']')) escaped += '\\';
        escaped += c;
    }
    return escaped;
}

std::string message_json(std::string_view text) {
    return fmt::format(R"({{"text": {}}})", json_string(as_message(text)));
}

std::string with_slash(std::string folder) {
    if (!folder.empty() && !folder.ends_with('/')) folder += '/';
    return folder;
}

class SarifPlaces {
public:
    SarifPlaces(const analysis::Origins& origins, const std::string& root)
        : origins_(origins), profile_(origins.profile()), root_(with_slash(root)) {
        // A recording from a container or another machine has other paths than this one's.
        const std::string recorded = with_slash(profile_.run.directory);
        if (!has_users_files(root_) && has_users_files(recorded)) root_ = recorded;
    }

    const std::string& root() const { return root_; }

    // The best line of a stack to show a reader.
    const SourceLine* choose(std::span<const SourceLine> lines) const {
        const auto rank = [&](const SourceLine& line) {
            const bool is_own = origins_.is_own(line.function);
            if (line.line == 0) return is_own ? 2 : 0;
            return !is_own ? 1 : relative(profile_.files[line.file], root_) ? 4 : 3;
        };
        return lines.empty() ? nullptr : &*std::ranges::max_element(lines, {}, rank);
    }

    // The keys of a location. Code without a line is placed at its module.
    std::string keys(const SourceLine& line) const {
        const profile::Function& function = profile_.functions[line.function];
        const std::string& path = line.line != 0 && line.file != profile::FileId::unknown
                                      ? profile_.files[line.file]
                                      : profile_.modules[function.module].path;
        return fmt::format(
            R"({}, "logicalLocations": [{{"fullyQualifiedName": {}, "kind": "function"}}])",
            physical(path, line.line, origins_.is_own(line.function)), json_string(function.name));
    }

    // For a result without a stack.
    std::string program_keys() const {
        const std::vector<std::string>& command = profile_.run.command;
        return physical(command.empty() ? "unknown" : command.front(), 0, true);
    }

private:
    static std::optional<std::string> relative(const std::string& path, const std::string& root) {
        std::string normal = std::filesystem::path(path).lexically_normal();
        if (!normal.starts_with('/')) {
            return normal.starts_with("../") ? std::nullopt : std::optional(normal);
        }
        if (root.empty() || !normal.starts_with(root)) return std::nullopt;
        return normal.substr(root.size());
    }

    bool has_users_files(const std::string& root) const {
        return root.size() > 1 && std::ranges::any_of(profile_.lines, [&](const SourceLine& line) {
                   const std::string& path = profile_.files[line.file];
                   return origins_.is_own(line) && path.starts_with('/') && relative(path, root);
               });
    }

    // A library's relative path is from wherever that was built.
    std::string physical(const std::string& path, uint32_t line, bool is_own) const {
        const auto inside = is_own || path.starts_with('/') ? relative(path, root_) : std::nullopt;
        const std::string normal = std::filesystem::path(path).lexically_normal();
        const std::string artifact =
            inside ? fmt::format(R"("{}", "uriBaseId": "%SRCROOT%")", uri_path(*inside))
                   : fmt::format(R"("{}{}")", path.starts_with('/') ? "file://" : "",
                                 uri_path(normal));
        return fmt::format(
            R"("physicalLocation": {{"artifactLocation": {{"uri": {}}}, "region": {{"startLine": {}}}}})",
            artifact, std::max<uint32_t>(line, 1));
    }

    const analysis::Origins& origins_;
    const profile::Profile& profile_;
    std::string root_;
};

class SarifResults {
public:
    SarifResults(const analysis::Origins& origins, const SarifPlaces& places)
        : origins_(origins), profile_(origins.profile()), places_(places) {}

    const std::vector<SarifRule>& rules() const { return rules_; }

    std::string json(const SarifResult& result) {
        const SarifStack& own = result.stacks.front();
        const SourceLine* place = places_.choose(own.lines);
        std::string message = as_message(own.text);
        if (place != nullptr) {
            message += ", in " + as_message(short_name(profile_.functions[place->function]));
        }
        std::vector<std::string> related;
        for (const SarifStack& stack : std::span(result.stacks).subspan(1)) {
            const SourceLine* line = places_.choose(stack.lines);
            message += ". ";
            if (line == nullptr) {
                message += as_message(stack.text);
                continue;
            }
            related.push_back(fmt::format(R"({{"id": {}, {}, "message": {}}})", related.size() + 1,
                                          places_.keys(*line), message_json(stack.text)));
            message += fmt::format("[{}]({})", as_message(stack.text, /*is_in_link=*/true),
                                   related.size());
        }
        std::vector<SarifStack> stacks = result.stacks;
        std::erase_if(stacks, [](const SarifStack& stack) { return stack.lines.empty(); });
        const size_t rule = rule_index(result.kind);
        return fmt::format(
            R"({{"ruleId": {}, "ruleIndex": {}, "level": "{}", "message": {{"text": {}}}, )"
            R"("locations": [{{{}}}], "relatedLocations": [{}], "occurrenceCount": {}, )"
            R"("partialFingerprints": {{"sondeStack/v1": "{}"}}, "stacks": [{}], "codeFlows": [{}]}})",
            json_string(result.kind), rule, rules_[rule].level, json_string(message + '.'),
            place != nullptr ? places_.keys(*place) : places_.program_keys(),
            joined(related, std::identity()), std::max<uint64_t>(result.count, 1),
            fingerprint(result), joined(stacks, [&](auto& stack) { return stack_object(stack); }),
            joined(stacks, [&](auto& stack) { return flow_object(stack); }));
    }

private:
    size_t rule_index(std::string_view kind) {
        const size_t index = std::ranges::find(rules_, kind, &SarifRule::id) - rules_.begin();
        if (index == rules_.size()) rules_.push_back(sarif_rule(kind));
        return index;
    }

    // It has the user's functions but no lines or addresses, so it outlasts edits and rebuilds.
    // Results that agree in all that are told apart by their order.
    std::string fingerprint(const SarifResult& result) {
        uint64_t hash = 0xcbf29ce484222325;  // FNV-1a.
        const auto mix = [&](std::string_view text) {
            for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
            hash *= 0x100000001b3;
        };
        mix(result.kind);
        for (const SourceLine& line : result.stacks.front().lines) {
            const profile::Function& function = profile_.functions[line.function];
            if (!origins_.is_own(line.function) || !function.is_named) continue;
            mix(function.symbol);
            mix(base::file_name(profile_.files[line.file]));
        }
        return fmt::format("{:016x}:{}", hash, ++fingerprints_[hash]);
    }

    std::string step_object(const SourceLine& line) const {
        return fmt::format(R"({{"location": {{{}, "message": {}}}}})", places_.keys(line),
                           message_json(short_name(profile_.functions[line.function])));
    }

    std::string stack_object(const SarifStack& stack) const {
        return fmt::format(R"({{"message": {}, "frames": [{}]}})", message_json(stack.text),
                           joined(stack.lines, [&](auto& line) { return step_object(line); }));
    }

    // Code scanning shows no stacks, but it does show paths. They run from the outermost call.
    std::string flow_object(const SarifStack& stack) const {
        const std::vector<SourceLine> path(stack.lines.rbegin(), stack.lines.rend());
        return fmt::format(R"({{"message": {}, "threadFlows": [{{"locations": [{}]}}]}})",
                           message_json(stack.text),
                           joined(path, [&](auto& line) { return step_object(line); }));
    }

    const analysis::Origins& origins_;
    const profile::Profile& profile_;
    const SarifPlaces& places_;
    std::vector<SarifRule> rules_;
    std::map<uint64_t, size_t> fingerprints_;
};

void add_error_results(const analysis::Selection& selection, std::vector<SarifResult>& results) {
    const profile::Profile& profile = selection.profile();
    for (const analysis::DistinctError& error : analysis::distinct_errors(selection)) {
        const profile::Error& first = error.first();
        SarifResult& result = results.emplace_back(
            SarifResult{first.kind,
                        error.count,
                        {{first.text, analysis::program_stack(profile, first.stack)}}});
        for (const profile::Error::Related& related : first.related) {
            result.stacks.push_back(
                {related.text, analysis::program_stack(profile, related.stack)});
        }
    }
    for (const profile::UnclosedDescriptor* row : analysis::unclosed_descriptors(selection)) {
        results.push_back(
            {.kind = "open-descriptor",
             .stacks = {{fmt::format("Open file descriptor {}: {}", row->number, row->name),
                         analysis::program_stack(profile, row->stack)}}});
    }
}

void add_leak_results(const analysis::Selection& selection, const analysis::Origins& origins,
                      profile::LeakKind kind, std::vector<SarifResult>& results) {
    const analysis::Leaks leaks =
        analysis::leaks(selection, origins, kind, {.most_sources = SIZE_MAX, .most_stacks = 1});
    for (size_t i = 0; i < leaks.rows.size(); ++i) {
        const analysis::Source& source = leaks.sources.top()[i];
        const analysis::Leak& leak = leaks.rows[i];
        const auto phrase = [](const analysis::Amount& amount) {
            return bytes_in_blocks(
                {static_cast<uint64_t>(amount.bytes), static_cast<uint64_t>(amount.blocks)});
        };
        std::string text = fmt::format("{} are {}", phrase(leak.direct), leak_phrase(kind));
        if (leak.indirect.blocks != 0) text += ", and with them " + phrase(leak.indirect);
        SarifResult& result = results.emplace_back(SarifResult{
            .kind = kind == profile::LeakKind::definite ? "definitely-lost" : "possibly-lost",
            .stacks = {{text, source.stacks.empty() ? std::vector{source.place}
                                                    : source.stacks.front().lines}}});
        for (const analysis::Dependent& dependent : leak.dependents) {
            result.stacks.push_back(
                {phrase(dependent.amount) + " are indirectly lost", {dependent.place}});
        }
    }
}

std::string invocation_json(const analysis::Selection& selection) {
    const std::string notes = joined(analysis::warnings(selection), [](auto& warning) {
        return fmt::format(
            R"({{"level": "warning", "descriptor": {{"id": {}}}, "message": {}}})",
            json_string(warning.id),
            message_json(warning.text + (warning.remedy.empty() ? "" : " ") + warning.remedy));
    });
    return fmt::format(R"([{{"executionSuccessful": {}, "toolExecutionNotifications": [{}]}}])",
                       selection.profile().complete, notes);
}

}  // namespace

void write_sarif(const analysis::Selection& selection, const ViewOptions& options,
                 const Sink& sink) {
    const profile::Profile& profile = selection.profile();
    if (!profile.run.is_checked && profile.leak_scans.empty() && profile.errors.empty()) {
        base::fail(
            "--format sarif lists errors and leaks, and this run looked for neither. Use "
            "`sonde check`, or `sonde record --heap` for leaks.");
    }
    const analysis::Origins origins(profile);
    std::vector<SarifResult> found;
    add_error_results(selection, found);
    if (selection.find("definite") != nullptr) {
        add_leak_results(selection, origins, profile::LeakKind::definite, found);
        add_leak_results(selection, origins, profile::LeakKind::possible, found);
    }

    const SarifPlaces places(origins, options.source_root);
    SarifResults results(origins, places);
    sink(
        "{\n  \"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\",\n"
        "  \"version\": \"2.1.0\",\n  \"runs\": [{\n    \"results\": ");
    sink(json_array(
        found, [&](const SarifResult& result) { return results.json(result); }, 2));
    const std::string rules = json_array(
        results.rules(), [](const SarifRule& rule) { return rule.json(); }, 2);
    sink(json_key("tool",
                  fmt::format(R"({{"driver": {{"name": "Sonde", "version": {}, "rules": {}}}}})",
                              json_string(profile.run.sonde_version), rules),
                  2));
    if (places.root().starts_with('/')) {
        sink(json_key(
            "originalUriBaseIds",
            fmt::format(R"({{"%SRCROOT%": {{"uri": "file://{}"}}}})", uri_path(places.root())), 2));
    }
    sink(json_key("invocations", invocation_json(selection), 2) + "\n  }]\n}\n");
}

}  // namespace sonde::render
