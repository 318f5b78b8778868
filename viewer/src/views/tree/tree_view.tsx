import { useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import { AroundButton, aroundItems, aroundOf, FormChoice } from "../../trees/around.tsx";
import { UnderToolbar } from "../../trees/parts.tsx";
import { TreeTable } from "./tree_table.tsx";

const forms = [
  ["", "Top-down"],
  ["inverted", "Bottom-up"],
] as const;

export function TreeView(view: ViewProps) {
  const reply = useAnswer(view, (source, query) => source.tree(query));
  const inverted = view.own.form === "inverted";
  const controls = (
    <>
      <FormChoice view={view} forms={forms} value={inverted ? "inverted" : ""} />
      <AroundButton view={view} />
    </>
  );
  return (
    <UnderToolbar reply={reply} controls={controls}>
      {(tree, view) => (
        <TreeTable
          {...{ view, tree, inverted, controls }}
          around={aroundOf(view)}
          moreItems={(index) => aroundItems(view, index)}
          takesFocus
        />
      )}
    </UnderToolbar>
  );
}
