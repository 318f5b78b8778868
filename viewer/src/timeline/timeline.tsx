import "./timeline.css";
import { useMemo, useRef } from "preact/hooks";
import { useKeys } from "../app/keys.ts";
import type { Extent } from "../app/state.ts";
import { useLatest } from "../app/use_latest.ts";
import type { FrameProps } from "../app/view_props.ts";
import { formatPlural } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { useSize } from "../ui/use_size.ts";
import { Lane, type Plot } from "./lane.tsx";
import { MarkLane } from "./mark_lane.tsx";
import { RangeArea } from "./range.tsx";
import { compactRows, TaskList } from "./task_list.tsx";
import { findChosen, listProcesses, toRows } from "./tasks.ts";
import { TotalLanes } from "./total_lanes.tsx";
import { Axis } from "./track.tsx";

/** `--label` in timeline.css, and the room for the list's scroll bar. */
const margins = 240 + 14;

function Lanes(props: { plot: Plot; frame: FrameProps; extent: Extent }) {
  const { plot, frame, extent } = props;
  const { about, activity, width } = plot;
  const processes = useMemo(() => listProcesses(about, activity), [about, activity]);
  const rowCount = useMemo(() => toRows(processes, "").length, [processes]);
  const { process, thread } = frame.query;
  const chosen = useMemo(() => findChosen(about, frame.query), [about, process, thread]);
  const hasTimes = width > 0;
  const isOpen = extent !== "closed";
  const toggle = (other: Extent) => () =>
    frame.go({ timeline: extent === other ? "compact" : other, history: "replace" });
  useKeys("Timeline", [
    { keys: ["T"], does: "Collapse or open the timeline", run: toggle("closed") },
    { keys: ["L"], does: "A long or short list of threads", run: toggle("tall") },
    { keys: ["Click", "Enter"], does: "Choose only this thread or process" },
    { keys: ["Ctrl+click", " "], does: "Add it to the choice, or take it out" },
  ]);
  if (!hasTimes && rowCount === 0) return null;

  const count =
    processes.length > 1
      ? formatPlural(processes.length, "process", "processes")
      : formatPlural(rowCount, "thread");
  const heading = (
    <>
      <button type="button" class="quiet" aria-expanded={isOpen} onClick={toggle("closed")}>
        <Icon name={isOpen ? "down" : "right"} />
        {hasTimes ? "Timeline" : "Threads"}
      </button>
      {rowCount > compactRows && (
        <button
          type="button"
          class="quiet lane-figure"
          aria-expanded={extent === "tall"}
          onClick={toggle("tall")}
        >
          {count}
          <Icon name={extent === "tall" ? "shrink" : "grow"} />
        </button>
      )}
    </>
  );
  const lanes = (
    <>
      <Lane plot={plot} class="axis" heading={heading}>
        {hasTimes && <Axis about={about} width={width} height={23} />}
      </Lane>
      {isOpen && hasTimes && about.marks.length > 0 && <MarkLane plot={plot} frame={frame} />}
      {isOpen && hasTimes && <TotalLanes plot={plot} chosen={chosen} />}
      {isOpen && rowCount > 0 && (
        <TaskList {...{ plot, frame, processes, chosen }} isTall={extent === "tall"} />
      )}
    </>
  );
  if (!hasTimes) return <div class="lanes">{lanes}</div>;
  return (
    <RangeArea plot={plot} frame={frame}>
      {lanes}
    </RangeArea>
  );
}

export function Timeline({ frame, extent }: { frame: FrameProps; extent: Extent }) {
  const { source, about } = frame;
  const element = useRef<HTMLElement>(null);
  const room = useSize(element).width - margins;
  const { value, error } = useLatest(
    async () => ({ about, activity: await source.activity() }),
    [source],
  );
  const hasTimes = value && value.about.clock !== "none" && value.about.end > value.about.begin;
  return (
    <section class="timeline" aria-label="Timeline" ref={element}>
      {error && <p class="note">The timeline cannot be shown: {error.message}</p>}
      {value && room > 0 && (
        <Lanes plot={{ ...value, width: hasTimes ? room : 0 }} frame={frame} extent={extent} />
      )}
    </section>
  );
}
