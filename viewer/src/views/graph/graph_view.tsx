import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { Tree } from "../../data/answers.ts";
import { Calls } from "../../trees/calls.ts";
import { type Subject, WithSubject } from "../../trees/chosen.tsx";
import { toFunction } from "../../trees/function_keys.ts";
import { UnderToolbar } from "../../trees/parts.tsx";
import { Segmented } from "../../ui/controls.tsx";
import { FunctionName } from "../../ui/function_name.tsx";
import { CallGraph } from "./call_graph.tsx";
import { graphThrough } from "./through.ts";
import { Treemap } from "./treemap.tsx";
import "./graph.css";

const forms = [
  ["", "Graph"],
  ["treemap", "Treemap"],
] as const;

type Props = { subject: Subject; controls: ComponentChildren };

function Focused({ subject, tree, controls }: Props & { tree: Tree }) {
  const { view, index } = subject;
  const calls = useMemo(
    () => new Calls(graphThrough(tree, view.functions.name.length, index)),
    [tree, index],
  );
  return <CallGraph subject={{ view, index, calls }} controls={controls} isFocused />;
}

function FromTree({ subject, controls, Picture }: Props & { Picture: typeof Focused }) {
  // The tree keeps the subject that it was asked with, whose indexes alone suit it.
  const reply = useAnswer(subject.view, async (source, query) => ({
    asked: subject,
    tree: await source.tree(query),
  }));
  return (
    <UnderToolbar reply={reply} controls={controls}>
      {({ asked, tree }) => (
        <Picture subject={reply.isWaiting ? asked : subject} tree={tree} controls={controls} />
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
      <FunctionName view={view} index={index} move={toFunction(view, index)} />
      {view.chosen === null && <span class="muted number">(the hottest)</span>}
    </>
  );
  if (form === "treemap") return <FromTree {...{ subject, controls }} Picture={Treemap} />;
  // Neither arcs nor counts of calls can be told apart by the stacks that they belong to.
  if (!view.about.hasStacks || subject.calls.graph.arcs.calls.length > 0) {
    return <CallGraph {...{ subject, controls }} isFocused={false} />;
  }
  return <FromTree {...{ subject, controls }} Picture={Focused} />;
}

export function GraphView(view: ViewProps) {
  return <WithSubject view={view}>{(subject) => <Around subject={subject} />}</WithSubject>;
}
