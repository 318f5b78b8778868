import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { useKeys } from "../../app/keys.ts";
import type { Tree } from "../../data/answers.ts";
import type { Subject } from "../../trees/chosen.tsx";
import { Ruler } from "../../trees/fit_name.ts";
import { openDetails, useFunctionKeys } from "../../trees/function_keys.ts";
import { type OpenNode, OpenTree } from "../../trees/open_tree.ts";
import {
  EstimateMark,
  Figure,
  focusWithin,
  Legend,
  negativesNote,
  useFirstFocus,
  useMatches,
} from "../../trees/parts.tsx";
import { foldSelfCalls, withoutNegatives } from "../../trees/stacks.ts";
import { formatShare } from "../../ui/format.ts";
import { FunctionTip, originNames, showFunctionMenu } from "../../ui/function_name.tsx";
import { useTheme } from "../../ui/theme.ts";
import { hideTooltip, showTooltip } from "../../ui/tooltip.tsx";
import { useSize } from "../../ui/use_size.ts";
import { originLegend } from "../flame/palettes.ts";
import { layTiles, TITLE_HEIGHT, type Tile } from "./tiles.ts";

const PADDING = 5;

/** Down goes inside a tile, up to the one around it, and the others to its siblings. */
function neighbour(tiles: Tile[], from: Tile, arrow: string): Tile | undefined {
  if (arrow === "ArrowUp") return tiles.find((tile) => tile.last === from.node.parent);
  if (arrow === "ArrowDown") return tiles.find((tile) => tile.node.parent === from.last);
  const next = tiles[tiles.indexOf(from) + (arrow === "ArrowLeft" ? -1 : 1)];
  return next?.node.parent === from.node.parent ? next : undefined;
}

export function Treemap(props: { subject: Subject; tree: Tree; controls: ComponentChildren }) {
  const {
    subject: { view, calls, index },
    tree,
  } = props;
  const { functions } = view;
  const { measure } = tree;
  const theme = useTheme();
  const whole = useRef<HTMLDivElement>(null);
  const stage = useRef<HTMLDivElement>(null);
  const size = useSize(stage);
  const matches = useMatches(view);
  const ruler = useMemo(() => new Ruler(`${theme.get("--small")} ${theme.get("--sans")}`), []);
  const drawn = useMemo(() => withoutNegatives(tree), [tree]);
  const folded = useMemo(() => foldSelfCalls(drawn), [drawn]);
  const open = useMemo(
    () => new OpenTree(folded, { towards: "callees", around: index }),
    [folded, index],
  );
  const tiles = useMemo(() => layTiles(open, size, (f) => functions.origin[f] === 1), [open, size]);
  const [mark, setMark] = useState<OpenNode | null>(null);
  const cursor = tiles.find((tile) => tile.node === mark) ?? tiles[0];

  const caller = useMemo(
    () => calls.arcsWith("callee", new Set([index])).find((arc) => arc.caller !== index)?.caller,
    [calls, index],
  );
  const goUp = () => caller !== undefined && view.go({ chosen: caller });
  const enter = ({ node }: Tile) =>
    node.function === index ? openDetails(view, index) : view.go({ chosen: node.function });
  useFirstFocus(whole);
  useFunctionKeys(view, cursor.node.function, whole);
  useKeys("Treemap", [
    {
      keys: ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"],
      does: "Move outwards, inwards or between siblings",
      run(arrow) {
        focusWithin(whole.current);
        setMark((neighbour(tiles, cursor, arrow) ?? cursor).node);
      },
    },
    { keys: ["Enter"], does: "Go into the function, or open the outermost's details" },
    { keys: ["Backspace"], does: "Go out to the costliest caller", run: goUp },
  ]);

  const tipOf = ({ node, last }: Tile) => (
    <FunctionTip functions={functions} index={node.function}>
      <dl class="figures">
        <Figure label="Total" value={node.total} measure={measure} />
        <Figure label="Self" value={node.self} measure={measure} />
        <dt>Of this map</dt>
        <dd>{formatShare(node.total, open.root.total)}</dd>
        {last !== node && (
          <>
            <dt>Hands it on to</dt>
            <dd>{functions.shortName[last.function]}</dd>
          </>
        )}
      </dl>
    </FunctionTip>
  );
  const labelOf = ({ node, last, width, height }: Tile) => {
    if (height < TITLE_HEIGHT - 2) return null;
    const name = functions.shortName[node.function];
    const figure = formatShare(node.total, measure.total);
    const room = width - 2 * PADDING;
    const spare = room - ruler.width(`${name}  ${figure}`);
    const arrow = last.parent === node ? " › " : " › … › ";
    const onward =
      last === node
        ? ""
        : ruler.fit(functions.shortName[last.function], spare - ruler.width(arrow));
    return (
      <>
        <span class="name">
          {ruler.fit(name, room)}
          {onward && arrow + onward}
        </span>
        {spare > 0 && <span class="treemap-share">{figure}</span>}
      </>
    );
  };
  const tile = (each: Tile, at: number) => {
    const f = each.node.function;
    const fill =
      matches?.[f] === 1 || matches?.[each.last.function] === 1
        ? "--match"
        : `--code-${originNames[functions.origin[f]]}`;
    const { x: left, y: top, width, height } = each;
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the stage has the keys.
      <div
        key={at}
        class="treemap-tile"
        role="option"
        aria-selected={each === cursor && at > 0}
        aria-label={functions.shortName[f]}
        style={{
          left: `${left}px`,
          top: `${top}px`,
          width: `${width}px`,
          height: `${height}px`,
          "--fill": `var(${fill})`,
          "--weight": `${[45, 70, 100][each.level % 3]}%`,
        }}
        onPointerMove={(event) => showTooltip(event, tipOf(each))}
        onClick={() => enter(each)}
        onContextMenu={(event) => {
          event.preventDefault();
          showFunctionMenu(event, view, f);
        }}
      >
        {labelOf(each)}
      </div>
    );
  };
  return (
    <div class="fill" ref={whole}>
      <div class="toolbar">
        {props.controls}
        <EstimateMark view={view} />
        <span class="spacer" />
        {caller !== undefined && (
          <button type="button" class="around" onClick={goUp}>
            <span class="clip">Out to {functions.shortName[caller]}</span>
          </button>
        )}
      </div>
      {drawn !== tree && <p class="note">{negativesNote}</p>}
      <div
        class="treemap"
        ref={stage}
        role="listbox"
        aria-label="Treemap"
        data-main
        tabIndex={0}
        onKeyDown={({ key }) => key === "Enter" && enter(cursor)}
        onPointerLeave={hideTooltip}
      >
        {size.width > 0 && tiles.map(tile)}
      </div>
      <Legend entries={originLegend(functions)}>
        Each function holds its callees, and what they leave bare is its own cost. Click to go in.
      </Legend>
    </div>
  );
}
