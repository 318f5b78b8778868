// The names behind the other answers' indices.
#include "analysis/executables.h"
#include "analysis/own_code.h"
#include "base/text.h"
#include "render/names.h"
#include "server/answers.h"
#include "server/parts.h"

namespace sonde::server {
namespace {

using profile::FunctionId;

// In stripped code, the start-up is known only by what it calls.
void mark_stripped_startup(const profile::Profile& profile,
                           base::Table<FunctionId, Provenance>& provenances) {
    base::Table<profile::FrameId, uint8_t> is_started;
    for (const profile::FrameId id : profile.frames.ids()) {
        const FunctionId outermost = profile.lines_of(id).back().function;
        is_started.add(provenances[outermost] == Provenance::startup ||
                       profile.functions[outermost].symbol == "main");
    }
    for (const profile::Stack& stack : std::span(profile.stacks).subspan(1)) {
        if (!is_started[stack.frame] || stack.caller == profile::StackId::empty) continue;
        const FunctionId caller = profile.lines_of(profile.stacks[stack.caller].frame)[0].function;
        if (!profile.functions[caller].is_named) provenances[caller] = Provenance::startup;
    }
}

base::Table<FunctionId, Provenance> find_provenances(const profile::Profile& profile) {
    const auto own = analysis::own_functions(profile);
    base::Table<FunctionId, Provenance> provenances;
    for (const FunctionId id : profile.functions.ids()) {
        const profile::Function& function = profile.functions[id];
        const bool is_kernel = profile.modules[function.module].kind == profile::ModuleKind::kernel;
        provenances.add(is_kernel ? Provenance::kernel : provenance_of(function.name, own[id]));
    }
    mark_stripped_startup(profile, provenances);
    return provenances;
}

}  // namespace

void answer_functions(Session& session, const Question& question, Reply& reply) {
    const auto shaped = session.shaped(question.query.filter.shape);
    const profile::Profile& profile = shaped->profile();
    const auto& functions = profile.functions;
    const auto labels = analysis::executable_labels(profile);
    reply.object([&] {
        reply.key("name").array(functions, [&](auto& row) { reply.value(row.name); });
        reply.key("shortName").array(functions, [&](const profile::Function& row) {
            reply.value(row.is_named ? render::short_name(row)
                                     : analysis::labelled_name(profile, row, labels));
        });
        reply.key("module").column<uint32_t>(functions, [](auto& row) { return row.module; });
        reply.key("file").column<uint32_t>(functions, [](auto& row) { return row.file; });
        reply.key("line").column<uint32_t>(functions, [](auto& row) { return row.line; });
        reply.key("origin").column<uint8_t>(find_provenances(profile), std::identity());
        reply.key("modules").array(profile.modules, [&](const profile::Module& module) {
            reply.value(base::file_name(module.path));
        });
        reply.key("files").array(profile.files);
    });
}

}  // namespace sonde::server
