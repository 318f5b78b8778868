import type { FrameProps } from "../app/view_props.ts";
import type { About } from "../data/answers.ts";
import { formatCount, formatTime } from "../ui/format.ts";
import { showMenu } from "../ui/menu.tsx";
import { Lane, type Plot, timeAt } from "./lane.tsx";
import { type End, toRange, withoutMarks } from "./moments.ts";
import { Marks } from "./track.tsx";

type Mark = About["marks"][0];

/** The mark within a few pixels of a time, if there is one. */
export function markNear({ about, width }: Plot, time: number): Mark | undefined {
  let reach = (5 * (about.end - about.begin)) / width;
  let nearest: Mark | undefined;
  for (const mark of about.marks) {
    if (Math.abs(mark.time - time) >= reach) continue;
    reach = Math.abs(mark.time - time);
    nearest = mark;
  }
  return nearest;
}

export function MarkLane({ plot, frame }: { plot: Plot; frame: FrameProps }) {
  const { about, width } = plot;
  const describe = (time: number): [string, string][] => {
    const mark = markNear(plot, time);
    return mark ? [["Mark", `${mark.word} at ${formatTime(mark.time, about.clock)}`]] : [];
  };
  const onClick = (event: MouseEvent) => {
    if (!(event.target instanceof HTMLCanvasElement)) return;
    const mark = markNear(plot, timeAt(plot, event.target, event.clientX));
    if (!mark) return;
    const range = toRange(about, frame.query);
    const setEnd = (end: End) => () => {
      // The other end goes if it would be on the wrong side.
      const from = range.from < mark.time ? frame.query.from : "";
      const to = range.to > mark.time ? frame.query.to : "";
      frame.go({ query: withoutMarks(about, { ...frame.query, from, to, [end]: mark.word }) });
    };
    showMenu(event, mark.word, [
      [
        { label: "From this mark", run: setEnd("from") },
        { label: "Up to this mark", run: setEnd("to") },
      ],
    ]);
  };
  const heading = (
    <>
      <span>Marks</span>
      <span class="lane-figure">{formatCount(about.marks.length)}</span>
    </>
  );
  return (
    <Lane plot={plot} heading={heading} describe={describe} onClick={onClick}>
      <Marks about={about} width={width} height={17} />
    </Lane>
  );
}
