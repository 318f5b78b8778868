import type { ComponentChildren } from "preact";
import { useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import { type Subject, WithSubject } from "../../trees/chosen.tsx";
import { UnderToolbar } from "../../trees/parts.tsx";
import { Segmented } from "../../ui/controls.tsx";
import { FunctionName, toDetails } from "../../ui/function_name.tsx";
import { CallGraph } from "./call_graph.tsx";
import { Treemap } from "./treemap.tsx";
import "./graph.css";

const forms = [
  ["", "Graph"],
  ["treemap", "Treemap"],
] as const;

function Callees({ subject, controls }: { subject: Subject; controls: ComponentChildren }) {
  // The tree keeps the subject that it was asked with, whose indexes alone suit it.
  const reply = useAnswer(subject.view, async (source, query) => ({
    asked: subject,
    tree: await source.tree(query),
  }));
  return (
    <UnderToolbar reply={reply} controls={controls}>
      {({ asked, tree }) => (
        <Treemap subject={reply.isWaiting ? asked : subject} tree={tree} controls={controls} />
      )}
    </UnderToolbar>
  );
}

function Around({ subject }: { subject: Subject }) {
  const { view, index } = subject;
  const form = view.own.form === "treemap" ? "treemap" : "";
  const controls = (
    <>
      <Segmented
        label="Form"
        choices={forms}
        value={form}
        onChange={(form) => view.go({ own: { form } })}
      />
      <FunctionName
        view={view}
        index={index}
        move={toDetails(view.functions, { function: index, file: 0, line: 0 })}
      />
      {view.chosen === null && <span class="muted number">(the hottest)</span>}
    </>
  );
  const Picture = form === "treemap" ? Callees : CallGraph;
  return <Picture subject={subject} controls={controls} />;
}

export function GraphView(view: ViewProps) {
  return <WithSubject view={view}>{(subject) => <Around subject={subject} />}</WithSubject>;
}
