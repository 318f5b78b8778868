import type { ComponentChildren } from "preact";
import { useMemo, useRef, useState } from "preact/hooks";
import { useKeys } from "../../app/keys.ts";
import type { Arc } from "../../trees/calls.ts";
import type { Subject } from "../../trees/chosen.tsx";

import { openDetails, useFunctionKeys } from "../../trees/function_keys.ts";
import { Figure, focusWithin, Legend, useFirstFocus, useMatches } from "../../trees/parts.tsx";
import { formatPlural, formatValue, share } from "../../ui/format.ts";
import { FunctionTip, originNames, showFunctionMenu } from "../../ui/function_name.tsx";

import { tip } from "../../ui/tooltip.tsx";
import { useSize } from "../../ui/use_size.ts";
import { originLegend } from "../flame/palettes.ts";
import { BOX_HEIGHT, type Box, type Drawing } from "./drawing.ts";
import { ReachControls } from "./reach_controls.tsx";
import { nearestBox } from "./steps.ts";
import { useCamera } from "./use_camera.ts";
import { useDrawing } from "./use_drawing.ts";

const KEY_ZOOM = 1.25;

function Arrows(props: {
  subject: Subject;
  drawing: Drawing;
  labelOf(arc: Arc): string;
  lit: number | null;
}) {
  const { view, calls, index } = props.subject;
  const { shortName } = view.functions;
  const { total } = calls.costOf(index);
  return (
    <>
      {props.drawing.arrows.map(({ arc, path, label }) => (
        <g
          key={`${arc.caller} ${arc.callee}`}
          class={`graph-arrow ${props.lit === arc.caller || props.lit === arc.callee ? "is-lit" : ""}`}
          {...tip(() => (
            <>
              <div class="tooltip-name">
                {shortName[arc.caller]} calls {shortName[arc.callee]}
              </div>
              {formatValue(arc.value, calls.graph.measure)}
              {arc.calls !== null && ` in ${formatPlural(arc.calls, "call")}`}
            </>
          ))}
        >
          <path
            d={path}
            stroke-width={1 + 3 * Math.min(1, Math.abs(share(arc.value, total)))}
            marker-end="url(#graph-head)"
          />
          <rect
            x={label.x - label.width / 2}
            y={label.y - 7}
            width={label.width}
            height={14}
            rx={4}
          />
          <text x={label.x} y={label.y + 4}>
            {props.labelOf(arc)}
          </text>
        </g>
      ))}
    </>
  );
}

/** `isFocused` says that the subject's costs are those of the stacks through its function. */
export function CallGraph(props: {
  subject: Subject;
  isFocused: boolean;
  controls: ComponentChildren;
}) {
  const { subject, controls } = props;
  const { view, calls, index } = subject;
  const { functions } = view;
  const { measure } = calls.graph;

  const whole = useRef<HTMLDivElement>(null);
  const stage = useRef<HTMLDivElement>(null);
  const size = useSize(stage);
  const { shown, drawing, nameOf, figureOf, labelOf } = useDrawing(subject, size);
  const camera = useCamera(view, drawing, size);
  const matches = useMatches(view);
  const [hovered, setHovered] = useState<number | null>(null);
  const [mark, setMark] = useState({ around: -1, function: -1 });
  const cursor =
    (mark.around === index && drawing.boxes.find((box) => box.function === mark.function)) ||
    drawing.boxes[0];

  const open = (f: number) => (f === index ? openDetails(view, f) : view.go({ chosen: f }));
  useFirstFocus(whole);
  useFunctionKeys(view, cursor.function, whole);
  useKeys("Call graph", [
    {
      keys: ["ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"],
      does: "Move between functions",
      run(arrow) {
        const next = nearestBox(drawing.boxes, cursor, arrow) ?? cursor;
        focusWithin(whole.current);
        setMark({ around: index, function: next.function });
        camera.reveal(next);
      },
    },
    { keys: ["Enter"], does: "Centre on the function, or open the centre's details" },
    {
      keys: ["+", "=", "-"],
      does: "Zoom in or out",
      run: (key) => camera.zoom(key === "-" ? 1 / KEY_ZOOM : KEY_ZOOM),
    },
    { keys: ["z"], does: "Fit it all in", run: camera.fit },
  ]);

  const box = ({ function: f, x, y, width }: Box) => {
    const cost = calls.costOf(f);
    const tooltip = tip(() => (
      <FunctionTip functions={functions} index={f}>
        <dl class="figures">
          <Figure label="Total" value={cost.total} measure={measure} />
          <Figure label="Self" value={cost.self} measure={measure} />
        </dl>
      </FunctionTip>
    ));
    const fill = matches?.[f] === 1 ? "--match" : `--code-${originNames[functions.origin[f]]}`;
    return (
      <g
        key={f}
        class={`graph-box ${f === index ? "is-centre" : ""}`}
        role="option"
        aria-selected={f === cursor.function}
        aria-label={functions.shortName[f]}
        transform={`translate(${x - width / 2} ${y - BOX_HEIGHT / 2})`}
        style={{
          "--fill": `var(${fill})`,
          "--weight": `${30 + 70 * Math.min(1, Math.abs(share(cost.total, calls.costOf(index).total)))}%`,
        }}
        {...tooltip}
        onPointerOver={() => setHovered(f)}
        onPointerOut={() => setHovered(null)}
        onClick={() => !camera.drag.hasMoved() && open(f)}
        onContextMenu={(event) => {
          event.preventDefault();
          showFunctionMenu(event, view, f);
        }}
      >
        <rect width={width} height={BOX_HEIGHT} rx={5} />
        <text class="name graph-name" x={width / 2} y={17}>
          {nameOf(f)}
        </text>
        <text class="graph-figure" x={width / 2} y={32}>
          {figureOf(f)}
        </text>
        {shown.moreCallers.has(f) && <path class="graph-more" d={`M${width - 22} -4h15`} />}
        {shown.moreCallees.has(f) && (
          <path class="graph-more" d={`M${width - 22} ${BOX_HEIGHT + 4}h15`} />
        )}
      </g>
    );
  };
  const lit = hovered ?? (cursor.function === index ? null : cursor.function);
  const picture = useMemo(
    () => (
      <>
        <Arrows {...{ subject, drawing, labelOf, lit }} />
        {drawing.boxes.map(box)}
      </>
    ),
    [drawing, view, lit, cursor],
  );
  return (
    <div class="fill" ref={whole}>
      <div class="toolbar">
        {controls}
        <span class="spacer" />
        <ReachControls view={view} />
        <button type="button" onClick={camera.fit}>
          Fit
        </button>
      </div>
      <div
        class="graph-stage"
        ref={stage}
        role="listbox"
        aria-label="Call graph"
        data-main
        tabIndex={0}
        onKeyDown={({ key }) => key === "Enter" && open(cursor.function)}
        onPointerDown={camera.drag.onPointerDown}
        onPointerMove={camera.drag.onPointerMove}
        onWheel={camera.onWheel}
      >
        <svg role="presentation">
          <marker
            id="graph-head"
            viewBox="0 0 10 10"
            refX={8}
            refY={5}
            markerWidth={10}
            markerHeight={10}
            markerUnits="userSpaceOnUse"
            orient="auto"
          >
            <path d="M0 0L10 5L0 10z" />
          </marker>
          <g transform={`translate(${camera.x} ${camera.y}) scale(${camera.scale})`}>
            {size.width > 0 && picture}
          </g>
        </svg>
      </div>
      <Legend entries={originLegend(functions)}>
        {props.isFocused ? "Only stacks through the centre count." : "All calls count."} Dots mark
        calls that are left out. Click to move.
      </Legend>
    </div>
  );
}
