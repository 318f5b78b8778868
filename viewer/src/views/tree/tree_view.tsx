import { useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import { AroundButton, aroundItems, aroundOf, NO_PLACE } from "../../trees/around.tsx";
import { UnderToolbar } from "../../trees/parts.tsx";
import { Segmented } from "../../ui/controls.tsx";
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
      <Segmented
        label="Form"
        choices={forms}
        value={inverted ? "inverted" : ""}
        onChange={(form) => view.go({ own: { ...NO_PLACE, form } })}
      />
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
