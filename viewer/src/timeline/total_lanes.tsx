// The rows for the whole run. The part of the chosen threads or processes is in colour.

import { useMemo } from "preact/hooks";
import { formatBytes } from "../ui/format.ts";
import { formatLoad, Lane, type Plot, sliceAt } from "./lane.tsx";
import { toLargest, toLoad } from "./series.ts";
import { type Chosen, highest } from "./tasks.ts";
import { Track } from "./track.tsx";

function useTotals({ about, activity }: Plot, chosen: Chosen) {
  return useMemo(() => {
    const threads = activity.threads.filter(({ thread }) => chosen.threads[thread]);
    const isChosen = (process: number) => chosen.images[process];
    return {
      allLoad: toLoad(about, activity, activity.threads),
      load: toLoad(about, activity, threads),
      heap: toLargest(activity, "heap", isChosen),
      resident: toLargest(activity, "resident", isChosen),
    };
  }, [about, activity, chosen]);
}

export function TotalLanes({ plot, chosen }: { plot: Plot; chosen: Chosen }) {
  const { about, activity, width } = plot;
  const totals = useTotals(plot, chosen);
  const pools = (
    [
      ["heap", "Heap"],
      ["resident", "Resident"],
    ] as const
  ).filter(([pool]) => activity.memory.some((row) => row[pool].some((bytes) => bytes > 0)));
  const { measure } = activity;
  const loadLabel = measure?.name === "cpu" ? "CPU" : (measure?.label ?? "");
  const hasLoad = measure !== null && activity.threads.length > 0;

  const describe = (time: number) => {
    const slice = sliceAt(plot, time);
    const known = pools.filter(([pool]) => totals[pool].most > 0);
    const rows = known.map(([pool, label]): [string, string] => {
      const bytes = totals[pool].bytes[slice];
      const { name, pid } = about.processes[totals[pool].process[slice]];
      const owner = bytes > 0 && activity.memory.length > 1 ? ` in ${name} (${pid})` : "";
      return [label, formatBytes(bytes) + owner];
    });
    if (hasLoad) rows.unshift([loadLabel, formatLoad(plot, totals.load[slice])]);
    return rows;
  };
  const heading = (label: string, most: string) => (
    <>
      <span class="clip">{label}</span>
      <span class="lane-figure">{most && `up to ${most}`}</span>
    </>
  );
  const oneProcessor = measure?.unit === "ns" ? 1 : 0;
  return (
    <>
      {hasLoad && (
        <Lane
          plot={plot}
          heading={heading(loadLabel, formatLoad(plot, highest(totals.load)))}
          describe={describe}
        >
          <Track
            width={width}
            height={24}
            top={Math.max(oneProcessor, highest(totals.allLoad))}
            layers={[
              { values: totals.allLoad, colour: "--neutral" },
              { values: totals.load, colour: "--cpu" },
            ]}
          />
        </Lane>
      )}
      {pools.map(([pool, label]) => (
        <Lane
          key={pool}
          plot={plot}
          heading={heading(label, totals[pool].most > 0 ? formatBytes(totals[pool].most) : "")}
          describe={describe}
        >
          <Track
            width={width}
            height={20}
            top={totals[pool].most}
            layers={[{ values: totals[pool].bytes, colour: `--${pool}` }]}
          />
        </Lane>
      ))}
    </>
  );
}
