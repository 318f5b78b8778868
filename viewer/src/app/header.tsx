import { useLayoutEffect, useRef } from "preact/hooks";
import type { About } from "../data/answers.ts";
import { openDialog } from "../ui/dialog.tsx";
import { fileName, formatCommand } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { switchTheme, useTheme } from "../ui/theme.ts";
import { tip } from "../ui/tooltip.tsx";
import type { Connection } from "./connection.ts";
import { focusView, useKeys } from "./keys.ts";
import { LiveSwitch } from "./live.tsx";
import { searchError } from "./search.ts";
import type { State } from "./state.ts";
import type { FrameProps } from "./view_props.ts";
import { views } from "./views.ts";

function Title({ about, view }: { about: About; view: string }) {
  const files = about.files.map(fileName).join(", ");
  const [program, ...words] = about.command;
  const title = program ? formatCommand([fileName(program), ...words]) : files;
  useLayoutEffect(() => {
    document.title = `${program ? fileName(program) : files} · ${view} · Sonde`;
  }, [title, view]);
  const whole = () => (
    <>
      <div class="tooltip-name">{formatCommand(about.command)}</div>
      <div class="muted">{about.files.join(", ")}</div>
    </>
  );
  return (
    <h1 class="clip" {...tip(whole)}>
      {title} {program && <span class="muted">{files}</span>}
    </h1>
  );
}

function MetricSwitch({ frame }: { frame: FrameProps }) {
  const { about, query, go } = frame;
  const names = about.measures.map((measure) => measure.name);
  const current = query.metric || names[0];
  const next = names[(names.indexOf(current) + 1) % names.length];
  useKeys("Everywhere", [
    { keys: ["M"], does: "The next metric", run: () => next && go({ query: { metric: next } }) },
  ]);
  if (names.length === 0) return null;
  return (
    <select
      aria-label="Metric"
      value={current}
      onChange={(event) => go({ query: { metric: event.currentTarget.value } })}
    >
      {!names.includes(current) && <option value={current}>{current}</option>}
      {about.measures.map(({ name, label }) => (
        <option key={name} value={name}>
          {label}
        </option>
      ))}
    </select>
  );
}

function Search({ frame, search }: { frame: FrameProps; search: string }) {
  const element = useRef<HTMLInputElement>(null);
  const error = searchError(search);
  useKeys("Everywhere", [
    {
      keys: ["/"],
      does: "Search for text or /a regular expression/",
      run: () => {
        element.current?.focus();
        element.current?.select();
      },
    },
  ]);
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key !== "Escape" && event.key !== "Enter") return;
    event.preventDefault();
    if (event.key === "Escape") frame.go({ search: "" });
    focusView();
  };
  return (
    <search>
      <input
        ref={element}
        type="search"
        aria-label="Search functions"
        aria-invalid={error !== ""}
        placeholder="Search functions"
        spellcheck={false}
        value={search}
        onInput={(event) => frame.go({ search: event.currentTarget.value, history: "merge" })}
        onKeyDown={onKeyDown}
      />
      {search === "" && <kbd>/</kbd>}
      {error && (
        <div class="note" role="alert">
          {error}
        </div>
      )}
    </search>
  );
}

export function Header(props: { frame: FrameProps; state: State; connection: Connection }) {
  const { frame, state, connection } = props;
  const { isDark } = useTheme();
  const otherTheme = isDark ? "Light theme" : "Dark theme";
  useKeys("Everywhere", [
    { keys: ["f"], does: "Edit the filters", run: () => openDialog.set("filters") },
    { keys: ["D"], does: "Dark or light", run: switchTheme },
    { keys: ["?"], does: "This help", run: () => openDialog.set("help") },
  ]);
  return (
    <header class="header">
      <span class="brand">Sonde</span>
      <Title about={frame.about} view={views[state.view].title} />
      {frame.about.isGrowing && !frame.source.isExported && <LiveSwitch connection={connection} />}
      <MetricSwitch frame={frame} />
      <button type="button" aria-haspopup="dialog" onClick={() => openDialog.set("filters")}>
        <Icon name="filter" />
        Filters
      </button>
      <Search frame={frame} search={state.search} />
      <button
        type="button"
        class="quiet"
        aria-label={otherTheme}
        onClick={switchTheme}
        {...tip(() => otherTheme)}
      >
        <Icon name={isDark ? "sun" : "moon"} />
      </button>
      <button
        type="button"
        class="quiet"
        aria-label="Help"
        onClick={() => openDialog.set("help")}
        {...tip(() => "Keys and gestures")}
      >
        <Icon name="help" />
      </button>
    </header>
  );
}
