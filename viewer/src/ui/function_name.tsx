import type { ComponentChildren } from "preact";
import type { Move, ViewProps } from "../app/view_props.ts";
import type { Functions, Place } from "../data/answers.ts";
import { formatPlaceBeside, placeOf } from "./format.ts";
import { Link } from "./link.tsx";
import { type MenuItem, showMenu } from "./menu.tsx";
import { copyText } from "./toast.tsx";
import { type Point, tip } from "./tooltip.tsx";

/** By `Functions.origin`. Each is a class, and with `--code-` before it a colour. */
export const originNames = ["library", "own", "kernel", "startup"] as const;

/** The move to a function's details, at one of its lines. */
export function toDetails(functions: Functions, place: Place): Move {
  const file = place.line > 0 && place.file !== functions.file[place.function];
  return {
    view: "details",
    chosen: place.function,
    own: {
      line: place.line > 0 ? String(place.line) : "",
      file: file ? functions.files[place.file] : "",
    },
  };
}

/** A tooltip's text: the short name, any figures, and the full name, place and module. */
export function FunctionTip(props: {
  functions: Functions;
  index: number;
  place?: Place;
  children?: ComponentChildren;
}) {
  const { functions, index } = props;
  const { file, line } = props.place ?? placeOf(functions, index);
  return (
    <>
      <div class="tooltip-name">{functions.shortName[index]}</div>
      {props.children}
      {functions.name[index] !== functions.shortName[index] && (
        <div class="tooltip-long">{functions.name[index]}</div>
      )}
      {file !== 0 && <div class="muted">{functions.files[file] + (line ? `:${line}` : "")}</div>}
      <div class="muted">{functions.modules[functions.module[index]]}</div>
    </>
  );
}

/** Adds a function to one of the filters on stacks. */
export function toFilter(view: ViewProps, filter: "focus" | "prune" | "hide", index: number): Move {
  const { shape } = view.query;
  const pattern = view.functions.name[index].replace(/[*?[\\]/g, "\\$&");
  return { query: { shape: { ...shape, [filter]: [...new Set([...shape[filter], pattern])] } } };
}

/** What can be done with a function: for a right click, and for the `m` key. */
export function showFunctionMenu(
  at: Point,
  view: ViewProps,
  index: number,
  more: MenuItem[] = [],
): void {
  const { functions, go } = view;
  const isGrouped = view.query.shape.group === "line";
  const ungrouped = isGrouped ? "not by line" : undefined;
  const obstacle = view.source.isExported ? "needs sonde view" : ungrouped;
  const filter = (label: string, name: "focus" | "prune" | "hide") => ({
    label,
    obstacle,
    run: () => go(toFilter(view, name, index)),
  });
  showMenu(at, functions.shortName[index], [
    ...(more.length > 0 ? [more] : []),
    [
      {
        label: "Details and source",
        run: () => go(toDetails(functions, { function: index, file: 0, line: 0 })),
      },
      { label: "Call graph", run: () => go({ view: "graph", chosen: index }) },
      {
        label: "Find in the flame graph",
        run: () => go({ view: "flame", chosen: index, search: functions.shortName[index] }),
      },
    ],
    [
      filter("Focus: keep only its stacks", "focus"),
      filter("Prune: drop its stacks", "prune"),
      filter("Hide: charge its callers", "hide"),
    ],
    [{ label: "Copy the full name", run: () => copyText(functions.name[index], "the name") }],
  ]);
}

/**
 * The short name, with the full one on hover and the menu on a right click. With `move` it is a
 * link.
 */
export function FunctionName(props: { view: ViewProps; index: number; move?: Move }) {
  const { view, index, move } = props;
  const { functions } = view;
  const attributes = {
    class: `name ${originNames[functions.origin[index]]}`,
    ...tip(() => <FunctionTip functions={functions} index={index} />),
    onContextMenu(event: MouseEvent) {
      event.preventDefault();
      event.stopPropagation();
      showFunctionMenu(event, view, index);
    },
  };
  const name = functions.shortName[index];
  if (!move) return <span {...attributes}>{name}</span>;
  return (
    <Link view={view} move={move} {...attributes}>
      {name}
    </Link>
  );
}

/** "parse parse.c:10", which leads to that line, under `metric` if one is given. */
export function PlaceLink(props: { view: ViewProps; place: Place; metric?: string }) {
  const { view, place, metric } = props;
  const { functions } = view;
  const name = functions.shortName[place.function];
  const where = formatPlaceBeside(functions, place);
  return (
    <Link
      view={view}
      move={{ ...toDetails(functions, place), query: metric ? { metric } : {} }}
      class="place"
      {...tip(() => <FunctionTip functions={functions} index={place.function} place={place} />)}
      onContextMenu={(event) => {
        event.preventDefault();
        showFunctionMenu(event, view, place.function);
      }}
    >
      <span class={`name ${originNames[functions.origin[place.function]]}`}>{name}</span>{" "}
      {where && <span class="where">{where}</span>}
    </Link>
  );
}
