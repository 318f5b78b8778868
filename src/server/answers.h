// A function for each topic. Each writes the type of viewer/src/data/answers.ts that it is named
// after, and throws base::Error for a question that has no answer.
#pragma once

#include "server/reply.h"
#include "server/session.h"

namespace sonde::server {

void answer_about(Session& session, const Question& question, Reply& reply);
void answer_activity(Session& session, const Question& question, Reply& reply);
void answer_overview(Session& session, const Question& question, Reply& reply);
void answer_errors(Session& session, const Question& question, Reply& reply);

void answer_functions(Session& session, const Question& question, Reply& reply);
void answer_tree(Session& session, const Question& question, Reply& reply);
void answer_order(Session& session, const Question& question, Reply& reply);
void answer_graph(Session& session, const Question& question, Reply& reply);

void answer_listing(Session& session, const Question& question, Reply& reply);
void answer_assembly(Session& session, const Question& question, Reply& reply);

void answer_heap_chart(Session& session, const Question& question, Reply& reply);
void answer_heap_at(Session& session, const Question& question, Reply& reply);
void answer_sizes(Session& session, const Question& question, Reply& reply);
void answer_lifetimes(Session& session, const Question& question, Reply& reply);
void answer_leaks(Session& session, const Question& question, Reply& reply);

void answer_comparison(Session& session, const Question& question, Reply& reply);

}  // namespace sonde::server
