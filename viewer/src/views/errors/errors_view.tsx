import "./errors.css";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { focusView } from "../../app/keys.ts";
import { toMatcher } from "../../app/search.ts";
import { Answered, useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { Errors, Leaks, Query, Warning } from "../../data/answers.ts";
import type { Source } from "../../data/source.ts";
import { Empty, Prose } from "../../ui/controls.tsx";
import { isOwn } from "../../ui/cost_lines.tsx";
import { formatPlaceBeside, formatPlural, toSentence } from "../../ui/format.ts";
import { Link } from "../../ui/link.tsx";
import { VirtualList } from "../../ui/virtual_list.tsx";
import { Warnings } from "../overview/faults.tsx";
import { type Entry, listEntries } from "./entries.ts";
import { ErrorStack } from "./error_stack.tsx";

interface Found {
  errors: Errors;
  lost: Leaks["kinds"];
  warnings: Warning[];
}

const ROW_HEIGHT = 46;

async function find(source: Source, asked: Query): Promise<Found> {
  const query = { ...asked, metric: "" };
  const errors = await source.errors(query);
  const { measures, warnings } = await source.overview({ ...query, metric: "errors" });
  const hasScan = measures.some(({ name }) => name === "definite");
  const kinds = hasScan ? (await source.leaks(query)).kinds : [];
  const lost = kinds.filter(({ measure }) => ["definite", "possible"].includes(measure.name));
  return { errors, lost, warnings };
}

function Row(props: { view: ViewProps; entry: Entry; isChosen: boolean; choose(): void }) {
  const { functions } = props.view;
  const { title, amount, isError, stacks } = props.entry;
  const stack = stacks[0]?.stack ?? [];
  const place = stack.find((each) => isOwn(functions, each)) ?? stack[0];
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents: the list takes the keys.
    // biome-ignore lint/a11y/useFocusableInteractive: the list takes the focus.
    <div
      role="option"
      class={`row errors-row ${isError ? "is-error" : ""}`}
      aria-selected={props.isChosen}
      onClick={props.choose}
    >
      <b class="clip">{title}</b>
      <span class="number muted">{amount}</span>
      {place && (
        <span class="clip">
          {functions.shortName[place.function]}{" "}
          <span class="where">{formatPlaceBeside(functions, place)}</span>
        </span>
      )}
    </div>
  );
}

function Detail({ view, entry, errors }: { view: ViewProps; entry: Entry; errors: Errors }) {
  const files = new Set(entry.stacks.flatMap(({ stack }) => stack.map(({ file }) => file)));
  const doubtful = errors.sources.filter(({ file, note }) => note && files.has(file));
  return (
    <article class="scroll errors-detail" aria-label="The chosen error">
      <h2 class={entry.isError ? "is-error" : ""}>{entry.title}</h2>
      {entry.notes.map((note) => (
        <p class="muted">{toSentence(note)}</p>
      ))}
      {entry.stacks.map(({ text, stack }) => (
        <section>
          {text && <h3>{text}</h3>}
          <ErrorStack view={view} stack={stack} sources={errors.sources} />
        </section>
      ))}
      {doubtful.map(({ note }) => (
        <p class="muted errors-note">
          <Prose text={note} />
        </p>
      ))}
    </article>
  );
}

function Totals({ view, found }: { view: ViewProps; found: Found }) {
  const errors = found.errors.errors.filter(({ kind }) => kind !== "crash");
  const count = errors.reduce((sum, error) => sum + error.count, 0);
  const unlisted = found.lost.reduce((sum, kind) => sum + kind.others.count, 0);
  return (
    <div class="toolbar errors-totals">
      <b>
        {count === 0
          ? "No errors"
          : formatPlural(errors.length, "error") +
            (count > errors.length ? `, made ${formatPlural(count, "time")} in all` : "")}
      </b>
      <span class="spacer muted">
        {found.lost.length === 0 && "There was no leak scan. "}
        <Prose text={found.errors.notes.join(" ")} />
      </span>
      {found.lost.length > 0 && (
        <Link view={view} move={{ view: "memory", own: { page: "leaks" } }}>
          {unlisted > 0 ? `${formatPlural(unlisted, "more line")} with leaks` : "Leaks by kind"}
        </Link>
      )}
    </div>
  );
}

function Page({ view, found }: { view: ViewProps; found: Found }) {
  const { about, functions, search } = view;
  const entries = useMemo(() => {
    const matches = toMatcher(search);
    return listEntries(about, found.errors, found.lost).filter(
      ({ title, stacks }) =>
        matches(title) ||
        stacks.some(({ stack }) => stack.some((place) => matches(functions.name[place.function]))),
    );
  }, [found, search]);
  useLayoutEffect(() => {
    if (document.activeElement === document.body) focusView();
  }, []);
  const asked = Number(view.own.at);
  const at = asked in entries ? asked : 0;
  const choose = (index: number) => view.go({ own: { at: String(index) }, history: "replace" });
  return (
    <div class="fill">
      <Totals view={view} found={found} />
      <Warnings warnings={found.warnings} />
      {entries.length === 0 ? (
        <Empty title={search ? "Nothing matches the search" : "Nothing was found"} />
      ) : (
        <div class="errors">
          <VirtualList
            role="listbox"
            aria-label="Errors and leaks"
            data-main
            count={entries.length}
            height={ROW_HEIGHT}
            cursor={at}
            onCursor={choose}
            row={(index) => (
              <Row
                key={index}
                view={view}
                entry={entries[index]}
                isChosen={index === at}
                choose={() => choose(index)}
              />
            )}
          />
          <Detail key={at} view={view} entry={entries[at]} errors={found.errors} />
        </div>
      )}
    </div>
  );
}

export function ErrorsView(view: ViewProps) {
  return (
    <Answered reply={useAnswer(view, find)}>
      {(found, view) => <Page view={view} found={found} />}
    </Answered>
  );
}
