import type { About, Query, Shape } from "../data/answers.ts";
import { patternOptions, switchOptions } from "../data/words.ts";
import { describeMoment } from "../timeline/moments.ts";
import { openDialog } from "../ui/dialog.tsx";
import { Icon } from "../ui/icon.tsx";
import { copyText } from "../ui/toast.tsx";
import { tip } from "../ui/tooltip.tsx";
import { useKeys } from "./keys.ts";
import { plainQuery, plainShape } from "./state.ts";
import type { FrameProps } from "./view_props.ts";

interface Chip {
  option: string;
  text: string;
  /** The change that removes it. */
  without: Partial<Query>;
}

/** Ids with their names, such as "parser (12)". */
function describeTasks(words: string, tasks: { id: number; name: string }[]): string {
  const name = (word: string) => {
    const task = tasks.findLast(({ id }) => String(id) === word);
    return task?.name ? `${task.name} (${word})` : word;
  };
  return words.split(",").map(name).join(", ");
}

function toChips(about: About, query: Query): Chip[] {
  const { shape } = query;
  const processes = about.processes.map(({ pid, name }) => ({ id: pid, name }));
  const threads = about.threads.map(({ tid, name }) => ({ id: tid, name }));
  const chips: Chip[] = [];
  const add = (option: string, text: string, without: Partial<Query>) =>
    chips.push({ option, text, without });
  const reshaped = (change: Partial<Shape>) => ({ shape: { ...shape, ...change } });

  if (query.process) add("process", describeTasks(query.process, processes), { process: "" });
  if (query.thread) add("thread", describeTasks(query.thread, threads), { thread: "" });
  for (const end of ["from", "to"] as const) {
    if (query[end]) add(end, describeMoment(about, query[end]), { [end]: "" });
  }
  for (const name of patternOptions) {
    for (const pattern of shape[name]) {
      const others = shape[name].filter((other) => other !== pattern);
      add(name, pattern.replace(/\\(.)/g, "$1"), reshaped({ [name]: others }));
    }
  }
  for (const [field, name] of switchOptions) {
    if (shape[field]) add(name, "", reshaped({ [field]: false }));
  }
  if (shape.group !== "function") add("group", shape.group, reshaped({ group: "function" }));
  return chips;
}

/** An exported page's filters on stacks are part of its data. */
export function withoutFilters({ source, about, query }: FrameProps): Query {
  const shape = source.isExported ? about.start.shape : plainShape;
  return { ...plainQuery, metric: query.metric, shape };
}

export function FilterChips({ frame, command }: { frame: FrameProps; command(): string }) {
  const { about, query, source, go } = frame;
  const copy = () => copyText(command(), "the command");
  const clear = () => go({ query: withoutFilters(frame) });
  useKeys("Everywhere", [
    { keys: ["X"], does: "Clear the filters", run: clear },
    { keys: ["Y"], does: "Copy the sonde report command", run: copy },
  ]);
  const chips = toChips(about, query);
  if (chips.length === 0) return null;
  const isFixed = (chip: Chip) => source.isExported && "shape" in chip.without;
  return (
    <section class="chips" aria-label="Filters in force">
      <ul>
        {chips.map((chip) => (
          <li class="chip" key={chip.option + chip.text}>
            <button
              type="button"
              class="chip-text"
              onClick={() => openDialog.set("filters")}
              {...tip(() => `--${chip.option} ${chip.text}`)}
            >
              <span class={chip.text && "muted"}>{chip.option}</span>{" "}
              {chip.text && <span class="clip">{chip.text}</span>}
            </button>
            {!isFixed(chip) && (
              <button
                type="button"
                aria-label={`Remove ${chip.option} ${chip.text}`.trim()}
                onClick={() => go({ query: chip.without })}
              >
                <Icon name="close" />
              </button>
            )}
          </li>
        ))}
      </ul>
      {!chips.every(isFixed) && (
        <button type="button" class="quiet" onClick={clear}>
          Clear
        </button>
      )}
      <button type="button" class="quiet" onClick={copy} {...tip(() => <code>{command()}</code>)}>
        <Icon name="copy" />
        Copy command
      </button>
    </section>
  );
}
