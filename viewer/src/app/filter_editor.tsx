import { useId, useState } from "preact/hooks";
import type { Functions, Query, Shape } from "../data/answers.ts";
import { patternOptions, switchOptions } from "../data/words.ts";
import { Segmented } from "../ui/controls.tsx";
import { closeDialog, Dialog, openDialog } from "../ui/dialog.tsx";
import { fileName } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { copyText } from "../ui/toast.tsx";
import { Superseded } from "./connection.ts";
import { withoutFilters } from "./filter_chips.tsx";
import { groups } from "./state.ts";
import type { FrameProps } from "./view_props.ts";

const mostSuggestions = 30;

const patternHints = {
  focus: "Keep only stacks through a function or library",
  prune: "Drop stacks through a function or library",
  hide: "Charge a function or library to its callers",
  module: "Keep only the cost that lies in a module",
};

const switchLabels = {
  ownCode: "Only my own code",
  foldRecursion: "Fold recursion",
  byThread: "Split by thread",
};

function suggest(words: string[], typed: string): string[] {
  const part = typed.toLowerCase();
  const found = new Set<string>();
  for (const word of words) {
    if (found.size === mostSuggestions) break;
    if (word && word !== typed && word.toLowerCase().includes(part)) found.add(word);
  }
  return [...found];
}

function Field(props: {
  label: string;
  hint: string;
  value: string;
  words: string[];
  disabled?: boolean;
  onInput(value: string): void;
}) {
  const id = useId();
  return (
    <>
      <input
        aria-label={props.label}
        placeholder={props.hint}
        list={id}
        value={props.value}
        disabled={props.disabled}
        spellcheck={false}
        autocomplete="off"
        onInput={(event) => props.onInput(event.currentTarget.value)}
      />
      <datalist id={id}>
        {suggest(props.words, props.value).map((word) => (
          <option key={word} value={word} />
        ))}
      </datalist>
    </>
  );
}

function TaskFields(props: { frame: FrameProps; draft: Query; edit(to: Partial<Query>): void }) {
  const { about } = props.frame;
  const marks = about.marks.map((mark) => mark.word);
  const example = { ns: "1.5s, or a mark", bytes: "2.5M bytes", instructions: "2.5M instructions" };
  const when = about.clock === "none" ? "This file has no times" : example[about.clock];
  const fields = [
    ["process", "Ids or names, with commas", about.processes.map((process) => process.name)],
    ["thread", "Ids or names, with commas", about.threads.map((thread) => thread.name)],
    ["from", when, marks],
    ["to", when, marks],
  ] as const;
  return (
    <div class="filter-fields pairs">
      {fields.map(([name, hint, words]) => (
        <>
          <span>{name}</span>
          <Field
            label={name}
            hint={hint}
            words={words}
            value={props.draft[name]}
            disabled={words === marks && about.clock === "none" && props.draft[name] === ""}
            onInput={(value) => props.edit({ [name]: value })}
          />
        </>
      ))}
    </div>
  );
}

function ShapeFields(props: {
  functions?: Functions;
  shape: Shape;
  disabled: boolean;
  edit(change: Partial<Shape>): void;
}) {
  const { functions, shape, edit } = props;
  const modules = functions?.modules.map(fileName) ?? [];
  // A name that was cut short would match nothing.
  const names = functions?.shortName.filter((name) => !/\.\.|…/.test(name)) ?? [];
  return (
    <fieldset class="filter-fields" disabled={props.disabled} aria-label="Stacks">
      {patternOptions.map((name) => {
        // There is always a field to type the next pattern in.
        const patterns = shape[name].at(-1) === "" ? shape[name] : [...shape[name], ""];
        return patterns.map((pattern, at) => (
          <>
            <span>{at === 0 && name}</span>
            <Field
              label={at === 0 ? name : `${name} ${at + 1}`}
              hint={at === 0 ? patternHints[name] : "Another"}
              words={name === "module" ? modules : [...names, ...modules]}
              value={pattern}
              onInput={(value) => edit({ [name]: patterns.with(at, value) })}
            />
          </>
        ));
      })}
      <span>group</span>
      <Segmented
        label="group"
        choices={groups.map((group) => [group, `By ${group}`] as const)}
        value={shape.group}
        onChange={(group) => edit({ group })}
      />
      <span />
      <div class="filter-switches">
        {switchOptions.map(([field]) => (
          <label key={field} class="actions">
            <input
              type="checkbox"
              checked={shape[field]}
              onChange={(event) => edit({ [field]: event.currentTarget.checked })}
            />
            {switchLabels[field]}
          </label>
        ))}
      </div>
    </fieldset>
  );
}

function tidy(draft: Query): Query {
  const query = { ...draft, shape: { ...draft.shape } };
  for (const name of ["process", "thread", "from", "to"] as const) query[name] = draft[name].trim();
  for (const name of patternOptions) {
    query.shape[name] = [...new Set(draft.shape[name].map((text) => text.trim()))].filter(Boolean);
  }
  return query;
}

interface Props {
  frame: FrameProps;
  functions?: Functions;
  command(query: Query): string;
}

function Editor({ frame, functions, command }: Props) {
  const [draft, setDraft] = useState(frame.query);
  const [error, setError] = useState("");
  const query = tidy(draft);
  const edit = (change: Partial<Query>) => {
    setDraft((old) => ({ ...old, ...change }));
    setError("");
  };
  // The query is tried first, so that a mistake can be put right where it was typed.
  const apply = async (event: Event) => {
    event.preventDefault();
    try {
      await frame.source.overview(query);
    } catch (caught) {
      if (!(caught instanceof Superseded)) return setError((caught as Error).message);
    }
    if (openDialog.get() !== "filters") return;
    closeDialog();
    frame.go({ query });
  };
  return (
    <Dialog title="Filters" class="filters">
      <form onSubmit={apply}>
        <TaskFields frame={frame} draft={draft} edit={edit} />
        <p class={frame.source.isExported ? "note" : "muted"}>
          {frame.source.isExported ? (
            <>
              The filters on stacks need <code>sonde view</code> and the profile itself.
            </>
          ) : (
            <>
              A pattern is a function, library or source file, with any wildcards:{" "}
              <code>std::*</code>
            </>
          )}
        </p>
        <ShapeFields
          functions={functions}
          shape={draft.shape}
          disabled={frame.source.isExported}
          edit={(change) => edit({ shape: { ...draft.shape, ...change } })}
        />
        <div class="filter-command">
          <code>
            {command(query)
              .split(" ")
              .map((word) => (
                <>
                  <span>{word}</span>{" "}
                </>
              ))}
          </code>
          <button type="button" onClick={() => copyText(command(query), "the command")}>
            <Icon name="copy" />
            Copy
          </button>
        </div>
        {error && (
          <p class="filter-error" role="alert">
            {error}
          </p>
        )}
        <div class="actions">
          <button type="button" class="quiet" onClick={() => edit(withoutFilters(frame))}>
            Clear all
          </button>
          <span class="spacer" />
          <button type="button" onClick={closeDialog}>
            Cancel
          </button>
          <button type="submit" class="primary">
            Apply
          </button>
        </div>
      </form>
    </Dialog>
  );
}

export function FilterEditor(props: Props) {
  return openDialog.use() === "filters" ? <Editor {...props} /> : null;
}
