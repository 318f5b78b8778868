import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import type { Order, Tree } from "../../data/answers.ts";
import { ALL, MOST_CALLERS, type OpenNode, OpenTree } from "../../trees/open_tree.ts";
import { Figure, NoCost, negativesNote } from "../../trees/parts.tsx";
import { withoutNegatives } from "../../trees/stacks.ts";
import { formatCount, formatShare, formatTime, formatValue } from "../../ui/format.ts";
import type { MenuItem } from "../../ui/menu.tsx";
import { useTheme } from "../../ui/theme.ts";
import { FlameCanvas } from "./flame_canvas.tsx";
import type { Frame } from "./layout.ts";
import { mergedLayout } from "./merged_layout.ts";
import { OrderedLayout, type Stretch } from "./ordered_layout.ts";
import { makePalette, paletteChoices, usualPalette } from "./palettes.ts";
import type { Picture } from "./picture.ts";

interface Props {
  view: ViewProps;
  /** They stand at the left of the toolbar. */
  controls?: ComponentChildren;
  moreItems?(functionIndex: number): MenuItem[];
  takesFocus?: boolean;
}

function ColouredFlame<F extends Frame>(
  props: Props & { picture: Picture<F>; note?: ComponentChildren },
) {
  const { view, picture } = props;
  const theme = useTheme();
  const usual = useMemo(() => usualPalette(view.functions), [view.functions]);
  const name = paletteChoices.find(([id]) => id === view.own.colours)?.[0] ?? usual;
  const palette = useMemo(
    () => makePalette(name, view.functions, theme, picture.stacks),
    [name, theme, picture],
  );
  if (picture.layout.total <= 0) {
    return (
      <>
        {props.controls && <div class="toolbar">{props.controls}</div>}
        <NoCost measure={picture.measure} />
      </>
    );
  }
  const options = (
    <label>
      <span class="muted">Colour</span>
      <select
        value={name}
        onChange={(event) => view.go({ own: { colours: event.currentTarget.value } })}
      >
        {paletteChoices.map(([id, label]) => (
          <option key={id} value={id}>
            {label}
          </option>
        ))}
      </select>
    </label>
  );
  return <FlameCanvas {...props} palette={palette} options={options} />;
}

function figureOf(tree: Tree) {
  return ({ total }: Frame) =>
    `${formatValue(total, tree.measure)} · ${formatShare(total, tree.measure.total)}`;
}

/** Equal paths merged. Its zoom and colours are kept in the view's `zoom`, `span` and `colours`. */
export function FlameGraph(
  props: Props & { tree: Tree; inverted?: boolean; around?: number | null },
) {
  const { tree, inverted = false, around = null } = props;
  const picture = useMemo((): Picture<OpenNode> => {
    const { measure } = tree;
    const stacks = withoutNegatives(tree);
    return {
      layout: mergedLayout(
        new OpenTree(stacks, { towards: inverted ? "callers" : "callees", around }),
      ),
      stacks,
      measure,
      rootLabel: () => "All",
      figureOf: figureOf(tree),
      describe: (node) => (
        <>
          <Figure
            label={inverted && node.depth > 0 ? "This way" : "Total"}
            value={node.total}
            measure={measure}
          />
          {!inverted && node.function !== ALL && (
            <Figure label="Self" value={node.self} measure={measure} />
          )}
          {node.parent && (
            <>
              <dt>Of the frame above</dt>
              <dd>{formatShare(node.total, node.parent.total)}</dd>
            </>
          )}
        </>
      ),
    };
  }, [tree, inverted, around]);
  const notes = [
    picture.stacks !== tree && negativesNote,
    inverted &&
      picture.layout.rows > MOST_CALLERS &&
      `Only the ${formatCount(MOST_CALLERS)} nearest callers are drawn.`,
  ].filter(Boolean);
  const note = notes.length > 0 && <p class="note">{notes.join(" ")}</p>;
  return (
    <ColouredFlame
      key={`${inverted} ${around === null}`}
      {...props}
      picture={picture}
      note={note}
    />
  );
}

export function OrderedFlame(props: Props & { order: Order }) {
  const { view, order } = props;
  const picture = useMemo((): Picture<Stretch> => {
    const { measure } = order.tree;
    const threadOf = ({ thread }: Stretch) => {
      const { name = "", tid = 0 } = view.about.threads[thread] ?? {};
      return `${name || "Thread"}${tid ? ` (${tid})` : ""}`;
    };
    return {
      layout: new OrderedLayout(order),
      stacks: order.tree,
      measure,
      rootLabel: threadOf,
      figureOf: figureOf(order.tree),
      describe: (stretch) => (
        <>
          <Figure label="This stretch" value={stretch.total} measure={measure} />
          {view.about.clock !== "none" && (
            <>
              <dt>First sample</dt>
              <dd>{formatTime(stretch.time, view.about.clock)}</dd>
            </>
          )}
          <dt>Thread</dt>
          <dd>{threadOf(stretch)}</dd>
        </>
      ),
    };
  }, [order]);
  return <ColouredFlame {...props} picture={picture} />;
}
