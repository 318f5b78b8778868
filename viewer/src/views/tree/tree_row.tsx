import type { ViewProps } from "../../app/view_props.ts";
import type { Measure } from "../../data/answers.ts";
import { openDetails } from "../../trees/function_keys.ts";
import { MOST_CALLERS, type OpenNode } from "../../trees/open_tree.ts";
import { Bar } from "../../ui/controls.tsx";
import { formatCount, formatPlace, formatShare, formatValue, placeOf } from "../../ui/format.ts";
import { FunctionName } from "../../ui/function_name.tsx";
import { type Point, tip } from "../../ui/tooltip.tsx";
import type { Indent } from "./indent.ts";

export function TreeHeading({ inverted }: { inverted: boolean }) {
  return (
    <div class="row heading tree-row">
      <span class="number tree-total">{inverted ? "Self, by way of these callers" : "Total"}</span>
      {!inverted && <span class="number tree-self">Self</span>}
      <span>{inverted ? "Function, and its callers" : "Function, and its callees"}</span>
      <span>Place</span>
    </div>
  );
}

export function TreeRow(props: {
  view: ViewProps;
  node: OpenNode;
  measure: Measure;
  indent: Indent;
  inverted: boolean;
  isOpen: boolean;
  isMarked: boolean;
  isMatch: boolean;
  onChoose(): void;
  onToggle(): void;
  onMenu(at: Point): void;
}) {
  const { view, node, measure, indent, inverted } = props;
  const { functions } = view;
  const padding = indent.levelOf(node.depth) * indent.step;
  const self = (text: string) => (node.self === 0 ? "" : text);
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: its list has the keys.
    <div
      class="row tree-row"
      role="treeitem"
      aria-level={Math.max(1, node.depth)}
      aria-expanded={node.hasChildren ? props.isOpen : undefined}
      aria-selected={props.isMarked}
      onClick={props.onChoose}
      onDblClick={() => openDetails(view, node.function)}
      onContextMenuCapture={(event) => {
        event.preventDefault();
        event.stopPropagation();
        props.onChoose();
        props.onMenu(event);
      }}
    >
      <Bar part={node.total} whole={measure.total} />
      <span class="number">{formatShare(node.total, measure.total)}</span>
      <span class="number">{formatValue(node.total, measure)}</span>
      {!inverted && <span class="number muted">{self(formatShare(node.self, measure.total))}</span>}
      {!inverted && <span class="number muted">{self(formatValue(node.self, measure))}</span>}
      <span
        class="tree-function"
        style={{ "--indent": `${padding}px`, "--step": `${indent.step}px` }}
      >
        <span
          class="tree-toggle"
          aria-hidden="true"
          onClick={(event) => {
            event.stopPropagation();
            props.onToggle();
          }}
          onDblClick={(event) => event.stopPropagation()}
        />
        <span class={`clip ${props.isMatch ? "is-match" : ""}`}>
          <FunctionName view={view} index={node.function} />
        </span>
        {node.isRecursive && (
          <span
            class="tree-tag"
            {...tip(() => "It calls itself. Those calls are part of this row.")}
          >
            recursive
          </span>
        )}
        {inverted && node.depth === MOST_CALLERS && (
          <span class="tree-tag">outer callers left out</span>
        )}
        {indent.followsGap(node.depth) && (
          <span class="tree-tag">depth {formatCount(node.depth)}</span>
        )}
      </span>
      <span class="clip muted">{formatPlace(functions, placeOf(functions, node.function))}</span>
    </div>
  );
}
