// A tree's open rows and its cursor. The address has the cursor's path, as `row`.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import { findNodes } from "../../trees/find_nodes.ts";
import { ALL, type OpenNode, type OpenTree, pathTo } from "../../trees/open_tree.ts";
import { findPath, pathName, shortKeys } from "../../trees/path_names.ts";
import { Rows } from "./rows.ts";

// A tree around one function has a row for its root, whose path is empty.
const ROOT_NAME = ".";

interface Place {
  rows: Rows;
  /** The address's `row` when the cursor was put here. */
  name: string;
  node: OpenNode | undefined;
}

/** The hot path is opened, with the cursor on the last of the user's own functions in it. */
function openUsually(rows: Rows, view: ViewProps): OpenNode | undefined {
  if (rows.tree.towards === "callers") return rows.list[0];
  const path = pathTo(rows.openHotPath(rows.tree.root));
  return path.findLast((node) => view.functions.origin[node.function] === 1) ?? path.at(-1);
}

function locate(rows: Rows, view: ViewProps, last: Place | null): OpenNode | undefined {
  const { tree } = rows;
  const isAlike =
    last?.rows.tree.towards === tree.towards &&
    (last.rows.tree.root.function === ALL) === (tree.root.function === ALL);
  const isKept = last?.rows === rows || (isAlike && rows.imitate(last.rows));
  let node: OpenNode | undefined = findPath(tree, view.own.row ?? "", rows.keyOf);
  // Another view has chosen a function since.
  if (!isAlike && view.chosen !== null && view.chosen !== node.function) {
    node = findNodes(tree, (f) => f === view.chosen)[0] ?? node;
  }
  if (node === tree.root && view.own.row === ROOT_NAME) return rows.list[0];
  if (node === tree.root) {
    if (!isKept) return openUsually(rows, view) ?? rows.list[0];
    const lastName = last.node ? pathName(last.rows.tree, last.node, last.rows.keyOf) : "";
    node = findPath(tree, lastName, rows.keyOf);
  }
  rows.reveal(node);
  return node === tree.root ? rows.list[0] : node;
}

export function useRows(view: ViewProps, tree: OpenTree, matches: Uint8Array | null) {
  const rows = useMemo(() => new Rows(tree, shortKeys(view.functions)), [tree]);
  const name = view.own.row ?? "";
  const place = useRef<Place | null>(null);
  const seenName = useRef(name);
  const isMoved = name !== seenName.current && name !== place.current?.name;
  seenName.current = name;
  if (place.current?.rows !== rows || isMoved) {
    place.current = { rows, name, node: locate(rows, view, place.current) };
  }
  const [, redraw] = useState({});

  const put = (node: OpenNode | undefined) => {
    redraw({});
    if (!node) return;
    const row = pathName(tree, node, rows.keyOf) || ROOT_NAME;
    place.current = { rows, name: row, node };
    view.go({ chosen: node.function, own: { row }, history: "replace" });
  };
  const found = useMemo(
    () => (matches ? findNodes(tree, (f) => matches[f] === 1) : []),
    [tree, matches],
  );
  const showMatch = (node: OpenNode | undefined) => {
    if (!node) return;
    rows.lend(node);
    put(node);
  };
  // A link that has both a search and a row keeps to its row.
  const searched = useRef(name ? view.search : "");
  useLayoutEffect(() => {
    if (searched.current !== view.search) showMatch(found[0]);
    searched.current = view.search;
  }, [view.search]);

  const cursor = place.current.node;
  return {
    rows,
    cursor,
    found,
    /** Also shows any change to `rows`. */
    moveTo(node: OpenNode | undefined) {
      rows.keep();
      put(node);
    },
    stepMatch(by: number) {
      const at = cursor ? found.indexOf(cursor) : -1;
      showMatch(found.at(at < 0 ? Math.min(by, 0) : (at + by) % found.length));
    },
  };
}
