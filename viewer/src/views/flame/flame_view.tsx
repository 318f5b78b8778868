import type { ComponentChildren } from "preact";
import { useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import { AroundButton, aroundItems, aroundOf, FormChoice } from "../../trees/around.tsx";
import { UnderToolbar } from "../../trees/parts.tsx";
import { Empty } from "../../ui/controls.tsx";
import { FlameGraph, OrderedFlame } from "./flame_graph.tsx";

const forms = [
  ["", "Top-down"],
  ["inverted", "Inverted"],
  ["time", "Time order"],
] as const;

type Props = { view: ViewProps; formChoice: ComponentChildren };

function Merged({ view, formChoice }: Props) {
  const reply = useAnswer(view, (source, query) => source.tree(query));
  return (
    <UnderToolbar reply={reply} controls={formChoice}>
      {(tree, view) => (
        <FlameGraph
          view={view}
          tree={tree}
          inverted={view.own.form === "inverted"}
          around={aroundOf(view)}
          controls={
            <>
              {formChoice}
              <AroundButton view={view} />
            </>
          }
          moreItems={(index) => aroundItems(view, index)}
          takesFocus
        />
      )}
    </UnderToolbar>
  );
}

function Ordered({ view, formChoice }: Props) {
  const reply = useAnswer(view, (source, query) => source.order(query));
  return (
    <UnderToolbar reply={reply} controls={formChoice}>
      {(order, view) => <OrderedFlame view={view} order={order} controls={formChoice} takesFocus />}
    </UnderToolbar>
  );
}

export function FlameView(view: ViewProps) {
  const form = forms.find(([id]) => id === view.own.form)?.[0] ?? "";
  const formChoice = <FormChoice view={view} forms={forms} value={form} />;
  if (form !== "time") return <Merged view={view} formChoice={formChoice} />;
  if (!view.about.lacks.order) return <Ordered view={view} formChoice={formChoice} />;
  return (
    <>
      <div class="toolbar">{formChoice}</div>
      <Empty title="There is no order of time" text={view.about.lacks.order} />
    </>
  );
}
