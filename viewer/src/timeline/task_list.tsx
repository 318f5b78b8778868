import { useMemo, useState } from "preact/hooks";
import type { FrameProps } from "../app/view_props.ts";
import { formatBytes, formatCommand, formatValue } from "../ui/format.ts";
import { tip } from "../ui/tooltip.tsx";
import { VirtualList } from "../ui/virtual_list.tsx";
import { formatLoad, Lane, type Plot, sliceAt } from "./lane.tsx";
import { withoutMarks } from "./moments.ts";
import { toLargest, toLifespan, toLoad } from "./series.ts";
import { type Chosen, choose, coverage, highest, type Task, toRows } from "./tasks.ts";
import { Track } from "./track.tsx";

const laneHeight = 18;
export const compactRows = 5;

interface RowProps {
  plot: Plot;
  task: Task;
  id: string;
  chosen: Chosen;
  isCursor: boolean;
  isNested: boolean;
  onChoose(adds: boolean): void;
}

/** It draws the task's load, or where there are no samples a process's heap. */
function TaskRow({ plot, task, id, chosen, isCursor, isNested, onChoose }: RowProps) {
  const { about, activity, width } = plot;
  const { measure } = activity;
  const values = useMemo(() => {
    if (measure) return toLoad(about, activity, task.costs);
    const isOwn = (process: number) => task.kind === "process" && task.images.includes(process);
    return toLargest(activity, "heap", isOwn).bytes;
  }, [task]);
  const lifespan = useMemo(
    () => toLifespan(about, activity, task.kind === "process" ? task.images : []),
    [task],
  );
  const state = coverage(task, chosen);
  const isLeftOut = !chosen.isAll && state === "none";
  const colour = isLeftOut ? "--series-rest" : measure ? "--bar" : "--heap";
  const figure = measure ? formatValue(task.total, measure) : task.peak && formatBytes(task.peak);
  const title = `${task.name || task.kind} (${task.id})`;
  const isOneProcessor = measure?.unit === "ns" && task.children.length < 2;

  const details = () => (
    <>
      <div class="tooltip-name">
        {task.kind === "process" ? "Process" : "Thread"} {title}
      </div>
      {task.images.map((image) => (
        <div class="tooltip-long muted">{formatCommand(about.processes[image].command)}</div>
      ))}
      {task.peak > 0 && <div>Heap up to {formatBytes(task.peak)}</div>}
    </>
  );
  const heading = (
    <>
      <span class={`task-box ${state}`} />
      <span class={`clip ${task.kind}`} {...tip(details)}>
        {task.name || task.kind} <span class="muted">{task.id}</span>
      </span>
      <span class="lane-figure">{figure || ""}</span>
    </>
  );
  const describe = (time: number): [string, string][] => {
    const value = values[sliceAt(plot, time)];
    if (measure) return [[title, formatLoad(plot, value)]];
    return task.kind === "process" ? [[title, formatBytes(value)]] : [];
  };
  const onClick = (event: MouseEvent) => {
    const isBox = (event.target as Element).matches(".task-box");
    onChoose(isBox || event.ctrlKey || event.metaKey || event.shiftKey);
  };
  return (
    <Lane
      plot={plot}
      id={id}
      role="option"
      aria-label={`${task.kind} ${title}`}
      aria-selected={state === "all"}
      class={`task ${isCursor ? "cursor" : ""} ${isNested ? "nested" : ""}`}
      heading={heading}
      describe={describe}
      onClick={onClick}
    >
      {width > 0 && (
        <Track
          width={width}
          height={laneHeight - 1}
          layers={[
            { values: lifespan, colour: "--alive" },
            { values, colour },
          ]}
          top={isOneProcessor ? 1 : Math.max(measure?.unit === "ns" ? 1 : 0, highest(values))}
        />
      )}
    </Lane>
  );
}

export function TaskList(props: {
  plot: Plot;
  frame: FrameProps;
  processes: Task[];
  chosen: Chosen;
  isTall: boolean;
}) {
  const { plot, frame, processes, chosen, isTall } = props;
  const [find, setFind] = useState("");
  const [cursor, setCursor] = useState(0);
  const rows = useMemo(() => toRows(processes, isTall ? find : ""), [processes, find, isTall]);
  const onChoose = (index: number, adds: boolean) => {
    setCursor(index);
    const tasks = choose(processes, chosen, rows[index], adds);
    frame.go({ query: withoutMarks(frame.about, { ...frame.query, ...tasks }) });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if ((event.key !== "Enter" && event.key !== " ") || cursor >= rows.length) return;
    event.preventDefault();
    onChoose(cursor, event.key === " ");
  };
  const full = rows.length * laneHeight;
  const height = `min(${full}px, ${isTall ? "36vh" : `${compactRows * laneHeight}px`})`;
  return (
    <>
      {isTall && (
        <div class="task-finder">
          <input
            type="search"
            aria-label="Find a thread or process"
            placeholder="Find a name or id"
            value={find}
            onInput={(event) => {
              setFind(event.currentTarget.value);
              setCursor(0);
            }}
          />
          {rows.length === 0 && <span class="muted">None matches.</span>}
        </div>
      )}
      <VirtualList
        class="task-list"
        style={{ height }}
        aria-label="Processes and threads"
        aria-multiselectable
        aria-activedescendant={`task-${cursor}`}
        count={rows.length}
        height={laneHeight}
        cursor={cursor}
        onCursor={setCursor}
        onKeyDown={onKeyDown}
        row={(index) => (
          <TaskRow
            key={index}
            id={`task-${index}`}
            plot={plot}
            task={rows[index]}
            chosen={chosen}
            isCursor={index === cursor}
            isNested={rows[index].kind === "thread" && processes.length > 1}
            onChoose={(adds) => onChoose(index, adds)}
          />
        )}
      />
    </>
  );
}
