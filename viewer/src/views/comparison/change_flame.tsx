import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import type { Comparison } from "../../data/answers.ts";
import { ALL, type OpenNode, OpenTree } from "../../trees/open_tree.ts";
import { withSelfCosts } from "../../trees/stacks.ts";
import { Empty, Segmented } from "../../ui/controls.tsx";
import { formatShare } from "../../ui/format.ts";
import { type Theme, useTheme } from "../../ui/theme.ts";
import { FlameCanvas } from "../flame/flame_canvas.tsx";
import { mergedLayout } from "../flame/merged_layout.ts";
import { mix, type Palette, ramp } from "../flame/palettes.ts";
import type { Picture } from "../flame/picture.ts";
import {
  type Change,
  ChangeText,
  directionOf,
  formatGrowth,
  formatMean,
  formatRatio,
} from "./change.tsx";

const widthChoices = [
  ["", "New"],
  ["old", "Old"],
  ["both", "Both"],
] as const;
type Widths = (typeof widthChoices)[number][0];

const SHADES = 8;

function changeOf({ extras: [before, after, variance] }: OpenNode, cost: "self" | "total"): Change {
  return { before: before[cost], after: after[cost], noise: Math.sqrt(variance[cost]) };
}

function makePicture(
  { tree, measure }: Comparison,
  widths: Widths,
  inverted: boolean,
): Picture<OpenNode> {
  const ofOld = { "": 0, old: 1, both: 0.5 }[widths];
  const self = tree.self.after.map((after, i) =>
    Math.max(0, ofOld * tree.self.before[i] + (1 - ofOld) * after),
  );
  const stacks = withSelfCosts(tree, self);
  // Where stacks are merged anew, the squares of their noises add up.
  const squares = (noises: Float64Array) => noises.map((noise) => noise * noise);
  const extras = [
    { self: tree.self.before, total: tree.total.before },
    { self: tree.self.after, total: tree.total.after },
    { self: squares(tree.self.noise), total: squares(tree.total.noise) },
  ];
  const term = (label: string, change: Change) =>
    (change.before !== 0 || change.after !== 0) && (
      <>
        <dt>{label}</dt>
        <dd>
          <ChangeText change={change} measure={measure} />
        </dd>
      </>
    );
  return {
    layout: mergedLayout(
      new OpenTree(stacks, { towards: inverted ? "callers" : "callees", extras }),
    ),
    stacks,
    measure: { ...measure, total: stacks.total[0] ?? 0 },
    rootLabel: () => "All",
    figureOf(node) {
      const change = changeOf(node, "total");
      if (change.after === change.before) return "no change";
      return `${formatGrowth(change, measure)} · ${directionOf(change) === "is-same" ? "noise" : formatRatio(change)}`;
    },
    describe: (node) => (
      <>
        {term(inverted && node.depth > 0 ? "This way" : "Total", changeOf(node, "total"))}
        {!inverted && node.function !== ALL && term("Self", changeOf(node, "self"))}
      </>
    ),
  };
}

/** The larger a change is beside the frame's cost, the deeper its colour. */
function makePalette(theme: Theme): Palette<OpenNode> {
  const neutral = theme.get("--neutral");
  const [more, less] = ["--more", "--less"].map((name) =>
    ramp(mix(neutral, theme.get(name), 0.25), theme.get(name), SHADES),
  );
  return {
    colourOf(node) {
      const change = changeOf(node, "total");
      const direction = directionOf(change);
      if (direction === "is-same") return neutral;
      const part =
        Math.abs(change.after - change.before) /
        Math.max(Math.abs(change.after), Math.abs(change.before));
      return (direction === "is-more" ? more : less)[Math.round(Math.min(1, part) * (SHADES - 1))];
    },
    legend: [
      { label: "Gone", colour: less[SHADES - 1] },
      { label: "Shrank", colour: less[2] },
      { label: "Same, or within noise", colour: neutral },
      { label: "Grew", colour: more[2] },
      { label: "New", colour: more[SHADES - 1] },
    ],
  };
}

/** The cost of the paths that one side has and the other lacks, beyond noise. */
function costOnlyIn({ tree }: Comparison, side: "before" | "after"): number {
  const other = tree.total[side === "before" ? "after" : "before"];
  let cost = 0;
  for (let i = 1; i < other.length; i++) {
    const isOutermost = other[i] === 0 && (tree.parent[i] === 0 || other[tree.parent[i]] !== 0);
    if (isOutermost && tree.total[side][i] > tree.total.noise[i]) cost += tree.total[side][i];
  }
  return cost;
}

export function ChangeFlame(props: {
  view: ViewProps;
  comparison: Comparison;
  inverted: boolean;
  controls: ComponentChildren;
}) {
  const { view, comparison, inverted } = props;
  const theme = useTheme();
  const widths = widthChoices.find(([id]) => id === view.own.widths)?.[0] ?? "";
  const picture = useMemo(
    () => makePicture(comparison, widths, inverted),
    [comparison, widths, inverted],
  );
  const palette = useMemo(() => makePalette(theme), [theme]);
  const absent = widths === "old" ? "after" : "before";
  const unseen = useMemo(
    () => (widths === "both" ? 0 : costOnlyIn(comparison, absent)),
    [comparison, widths],
  );
  const controls = (
    <>
      {props.controls}
      <span class="actions">
        <span class="muted">Widths</span>
        <Segmented
          label="Widths"
          choices={widthChoices}
          value={widths}
          onChange={(widths) => view.go({ own: { widths } })}
        />
      </span>
    </>
  );
  if (picture.layout.total <= 0) {
    return (
      <>
        <div class="toolbar">{controls}</div>
        <Empty title="There is no cost to draw on this side" />
      </>
    );
  }
  const note = unseen > 0 && (
    <p class="comparison-unseen">
      {absent === "before" ? "Stacks that vanished had" : "Stacks that are new have"}{" "}
      {formatMean(unseen, comparison.measure)} ({formatShare(unseen, comparison.total[absent])}),
      and are not drawn.
      <button
        type="button"
        class="quiet"
        onClick={() => view.go({ own: { widths: "both", zoom: "", span: "" } })}
      >
        Show them
      </button>
    </p>
  );
  return <FlameCanvas key={inverted} {...{ view, picture, palette, controls, note }} takesFocus />;
}
