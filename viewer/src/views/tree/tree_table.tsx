import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { useKeys } from "../../app/keys.ts";
import type { ViewProps } from "../../app/view_props.ts";
import type { Tree } from "../../data/answers.ts";
import { MOST_FOUND, matchedIn } from "../../trees/find_nodes.ts";
import { openDetails, useFunctionKeys } from "../../trees/function_keys.ts";
import { ALL, type OpenNode, OpenTree, pathTo } from "../../trees/open_tree.ts";
import {
  EstimateMark,
  focusWithin,
  Matched,
  NoCost,
  useFirstFocus,
  useMatches,
  valueWidth,
} from "../../trees/parts.tsx";
import { foldSelfCalls } from "../../trees/stacks.ts";
import { showFunctionMenu } from "../../ui/function_name.tsx";
import type { MenuItem } from "../../ui/menu.tsx";
import { toast } from "../../ui/toast.tsx";
import { useSize } from "../../ui/use_size.ts";
import { rowHeight, VirtualList } from "../../ui/virtual_list.tsx";
import { indentFor } from "./indent.ts";
import { TreeHeading, TreeRow } from "./tree_row.tsx";
import { useRows } from "./use_rows.ts";
import "./tree.css";

interface Props {
  view: ViewProps;
  tree: Tree;
  inverted?: boolean;
  around?: number | null;
  /** They stand at the left of the toolbar. */
  controls?: ComponentChildren;
  moreItems?(functionIndex: number): MenuItem[];
  takesFocus?: boolean;
}

/** A call tree as rows that open. Its cursor is kept in the view's `row`. */
export function TreeTable(props: Props) {
  const { view, tree, inverted = false, around = null } = props;
  const { measure } = tree;
  const folded = useMemo(() => foldSelfCalls(tree), [tree]);
  const open = useMemo(
    () => new OpenTree(folded, { towards: inverted ? "callers" : "callees", around }),
    [folded, inverted, around],
  );
  const matches = useMatches(view);
  const matched = useMemo(
    () => (matches?.includes(1) ? matchedIn(open, matches) : null),
    [open, matches],
  );
  const { rows, cursor, found, moveTo, stepMatch } = useRows(view, open, matches);
  const { list } = rows;
  const whole = useRef<HTMLDivElement>(null);
  const size = useSize(whole);
  const [scrolled, setScrolled] = useState(0);

  const act = (action: (node: OpenNode) => OpenNode | undefined) => () => {
    focusWithin(whole.current);
    if (cursor) moveTo(action(cursor));
  };
  const toggle = (node: OpenNode) => {
    rows.setOpen(node, !rows.isOpen(node));
    return node;
  };
  const hotPath = act((node) => rows.openHotPath(node));
  const closeAll = act((node) => {
    rows.closeAll();
    return pathTo(node)[0] ?? node;
  });
  const openAll = act((node) => {
    if (!rows.openAll(node)) toast("There is too much to open it all");
    return node;
  });
  const inwards = act((node) => (rows.isOpen(node) ? open.children(node)[0] : toggle(node)));
  const outwards = act((node) => {
    if (rows.isOpen(node)) return toggle(node);
    return node.parent && node.parent.function !== ALL ? node.parent : node;
  });
  const step = (by: number) => act((node) => list[list.indexOf(node) + by]);
  const itemsOf = (node: OpenNode) => props.moreItems?.(node.function) ?? [];

  useFirstFocus(whole, props.takesFocus ?? false, [inverted, around]);
  useFunctionKeys(view, cursor?.function ?? ALL, whole, () => (cursor ? itemsOf(cursor) : []));
  useKeys("Call tree", [
    {
      keys: ["ArrowUp", "ArrowDown"],
      does: "Move",
      run: (key) => step(key === "ArrowUp" ? -1 : 1)(),
    },
    { keys: ["ArrowRight"], does: "Open, or go to the costliest child", run: inwards },
    { keys: ["ArrowLeft"], does: "Close, or go to the parent", run: outwards },
    { keys: ["h"], does: "Expand the hot path", run: hotPath },
    { keys: ["*"], does: "Expand all below", run: openAll },
    { keys: ["-"], does: "Collapse all", run: closeAll },
    { keys: ["Enter"], does: "Open the function's details" },
    {
      keys: ["n", "N"],
      does: "Next or previous match",
      run: (key) => stepMatch(key === "n" ? 1 : -1),
    },
  ]);

  // The toolbar and the heading take about two rows.
  const inSight = Math.floor(size.height / rowHeight) - 2;
  const first = Math.max(0, Math.min(Math.ceil(scrolled / rowHeight), list.length - inSight));
  const depths = list.slice(first, first + inSight).map(({ depth }) => depth);
  const indent = indentFor(depths, around === null ? 1 : 0, size.width);
  const match = cursor ? found.indexOf(cursor) : -1;
  return (
    <div
      class={`fill tree ${inverted ? "is-inverted" : ""}`}
      ref={whole}
      style={{ "--value-width": valueWidth(measure.total, measure) }}
      onScrollCapture={({ target }) => setScrolled((target as Element).scrollTop)}
    >
      <div class="toolbar">
        {props.controls}
        <EstimateMark view={view} />
        <span class="spacer" />
        {matches && (
          <Matched cost={matched} measure={measure} step={stepMatch}>
            {match >= 0 && (
              <span class="muted">
                {match + 1} of {found.length}
                {found.length >= MOST_FOUND && "+"}
              </span>
            )}
          </Matched>
        )}
        <button type="button" onClick={hotPath}>
          Expand the hot path
        </button>
        <button type="button" onClick={closeAll}>
          Collapse all
        </button>
      </div>
      {list.length === 0 || (around !== null && open.root.total === 0) ? (
        <NoCost measure={measure} />
      ) : (
        <VirtualList
          key={`${inverted} ${around === null}`}
          role="tree"
          aria-label="Call tree"
          data-main
          count={list.length}
          cursor={cursor ? list.indexOf(cursor) : -1}
          onCursor={(index) => moveTo(list[index])}
          onKeyDown={({ key }) => key === "Enter" && cursor && openDetails(view, cursor.function)}
          header={<TreeHeading inverted={inverted} />}
          row={(index) => {
            const node = list[index];
            return (
              <TreeRow
                key={index}
                {...{ view, node, measure, indent, inverted }}
                isOpen={rows.isOpen(node)}
                isMarked={node === cursor}
                isMatch={matches?.[node.function] === 1}
                onChoose={() => moveTo(node)}
                onToggle={() => moveTo(toggle(node))}
                onMenu={(at) => showFunctionMenu(at, view, node.function, itemsOf(node))}
              />
            );
          }}
        />
      )}
    </div>
  );
}
