#include "cli/flags/config.h"

#include <toml++/toml.h>

#include <algorithm>
#include <cerrno>
#include <sstream>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/spelling.h"
#include "cli/output_file.h"

namespace sonde::cli {
namespace {

std::optional<std::string> typed_value(const TypedWords& typed, const std::string& name) {
    for (const TypedOption& each : typed.options) {
        if (each.option->check_lname(name)) return each.value;
    }
    return std::nullopt;
}

bool is_kept_in_files(const CLI::Option& option) {
    return !option.get_lnames().empty() && !option.check_lname("config") &&
           !option.check_lname("save-config") && !option.check_lname("help");
}

// The option that a key stands for, which is "command" for a program's words.
const CLI::Option* option_for_key(const CLI::App& command, std::string key) {
    if (key == "command") return command.get_option_no_throw(key);
    std::ranges::replace(key, '_', '-');
    const CLI::Option* option = command.get_option_no_throw("--" + key);
    return option && is_kept_in_files(*option) ? option : nullptr;
}

toml::table parse_config(const std::string& text, const std::string& path) {
    try {
        return toml::parse(text);
    } catch (const toml::parse_error& error) {
        base::fail("cannot read {}: line {} is not TOML. {}", path, error.source().begin.line,
                   error.description());
    }
}

class ConfigReader {
public:
    ConfigReader(const CLI::App& app, const CLI::App& command, std::string path, TypedWords& typed)
        : commands_(app.get_subcommands({})),
          command_(command),
          path_(std::move(path)),
          typed_(typed) {}

    void read(const toml::table& file) {
        for (const auto& [key, node] : file) {
            if (!node.is_table()) continue;
            const CLI::App& owner = find_command(key.str(), node);
            for (const auto& [name, value] : *node.as_table()) take(name.str(), value, {&owner});
        }
        for (const auto& [key, node] : file) {
            if (!node.is_table()) take(key.str(), node, commands_);
        }
        typed_.words.insert(typed_.words.begin(), words_.begin(), words_.end());
    }

private:
    [[noreturn]] void fail_at(const toml::node& node, const std::string& cause) const {
        base::fail("{}, line {}: {}", path_, node.source().begin.line, cause);
    }

    const CLI::App& find_command(std::string_view name, const toml::node& node) const {
        std::vector<std::string_view> names;
        for (const CLI::App* command : commands_) {
            if (command->get_name() == name) return *command;
            names.emplace_back(command->get_name());
        }
        fail_at(node, fmt::format("there is no command '{}'.{}", name, base::suggest(name, names)));
    }

    void require_known(const std::string& key, const toml::node& node,
                       const std::vector<const CLI::App*>& owners) const {
        std::vector<std::string_view> names;
        for (const CLI::App* owner : owners) {
            if (option_for_key(*owner, key)) return;
            for (const CLI::Option* option : owner->get_options()) {
                if (is_kept_in_files(*option)) names.emplace_back(option->get_lnames().front());
            }
        }
        std::ranges::sort(names);
        names.erase(std::unique(names.begin(), names.end()), names.end());
        fail_at(node,
                fmt::format("{} option '{}'.{}",
                            owners.size() == 1 ? owners[0]->get_name() + " has no" : "there is no",
                            key, base::suggest(key, names)));
    }

    std::vector<std::string> texts_of(const std::string& key, const toml::node& node) const {
        const auto text_of = [&](const toml::node& item) {
            if (item.is_string()) return item.as_string()->get();
            if (item.is_integer()) return std::to_string(item.as_integer()->get());
            if (item.is_floating_point()) return fmt::format("{}", item.as_floating_point()->get());
            fail_at(item, fmt::format("'{}' takes text or a number", key));
        };
        if (!node.is_array()) return {text_of(node)};
        std::vector<std::string> texts;
        for (const toml::node& item : *node.as_array()) texts.push_back(text_of(item));
        return texts;
    }

    void take(std::string_view name, const toml::node& node,
              const std::vector<const CLI::App*>& owners) {
        const std::string key(name);
        require_known(key, node, owners);
        const CLI::Option* option = option_for_key(command_, key);
        if (!option || std::ranges::find(owners, &command_) == owners.end() ||
            std::ranges::find(typed_.options, option, &TypedOption::option) !=
                typed_.options.end()) {
            return;
        }
        if (key == "command") {
            if (!node.is_array())
                fail_at(node, R"('command' takes a list, such as ["make", "all"])");
            if (typed_.program.empty() && !typed_value(typed_, "pid"))
                typed_.program = texts_of(key, node);
            return;
        }
        const std::string flag = "--" + option->get_lnames().front();
        if (!takes_value(*option)) {
            if (!node.is_boolean()) fail_at(node, fmt::format("'{}' takes true or false", key));
            const bool is_on = node.as_boolean()->get();
            typed_.options.push_back({option, is_on ? "true" : "false"});
            if (is_on) words_.push_back(flag);
            return;
        }
        const std::vector<std::string> texts =
            is_switch(*option) && node.is_boolean()
                ? std::vector<std::string>{node.as_boolean()->get() ? "yes" : "no"}
                : texts_of(key, node);
        for (const std::string& text : texts) {
            typed_.options.push_back({option, text});
            if (text.empty()) fail_at(node, fmt::format("'{}' is empty", key));
            words_.push_back(flag + '=' + text);
        }
    }

    std::vector<const CLI::App*> commands_;
    const CLI::App& command_;
    std::string path_;
    TypedWords& typed_;
    std::vector<std::string> words_;
};

toml::table table_of(const TypedWords& typed) {
    toml::table table;
    for (const auto& [option, value] : typed.options) {
        // A process id is of no use another time.
        if (!is_kept_in_files(*option) || option->check_lname("pid")) continue;
        const std::string& key = option->get_lnames().front();
        if (!takes_value(*option)) {
            table.insert_or_assign(key, option->as<bool>());
        } else if (const toml::node* earlier = table.get(key); !earlier) {
            table.insert(key, value.value_or(""));
        } else {
            if (!earlier->is_array())
                table.insert_or_assign(key, toml::array(*earlier->as_string()));
            table[key].as_array()->push_back(value.value_or(""));
        }
    }
    return table;
}

}  // namespace

void add_config_options(CLI::App& command, const char* heading) {
    command.add_option("--config", "Read options from this TOML file")
        ->type_name("FILE")
        ->group(heading);
    command.add_option("--save-config", "Add these options to a TOML file, for --config")
        ->type_name("FILE")
        ->group(heading);
}

void apply_config(const CLI::App& app, const CLI::App& command, TypedWords& typed) {
    const auto path = typed_value(typed, "config");
    if (!path) return;
    const auto text = base::read_file(*path);
    if (!text) base::fail("cannot read {}: {}", *path, base::describe_errno(errno));
    ConfigReader(app, command, *path, typed).read(parse_config(*text, *path));
}

void save_config(const CLI::App& command, const TypedWords& typed) {
    const auto path = typed_value(typed, "save-config");
    if (!path) return;
    const auto before = base::read_file(*path);
    if (!before && errno != ENOENT)
        base::fail("cannot read {}: {}", *path, base::describe_errno(errno));
    // Writing the old part anew would lose its comments.
    if (before && parse_config(*before, *path).contains(command.get_name())) {
        base::fail("{} has options for {} already. Edit it, or give --save-config another name.",
                   *path, command.get_name());
    }
    std::ostringstream text;
    if (before && !before->empty()) text << *before << (before->ends_with('\n') ? "\n" : "\n\n");
    text << '[' << command.get_name() << "]\n" << table_of(typed) << '\n';
    OutputFile file(*path);
    file.write(text.str());
    file.commit();
}

}  // namespace sonde::cli
