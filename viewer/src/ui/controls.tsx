import type { ComponentChildren } from "preact";
import { share } from "./format.ts";

/** One choice of a few, side by side. */
export function Segmented<T extends string>(props: {
  label: string;
  choices: readonly (readonly [value: T, label: string])[];
  value: T;
  onChange(value: T): void;
}) {
  return (
    <fieldset class="segmented" aria-label={props.label}>
      {props.choices.map(([value, label]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {label}
        </button>
      ))}
    </fieldset>
  );
}

/** In place of a view that has nothing to show. The options in `text` are set as code. */
export function Empty(props: { title: string; text?: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{props.title}</h2>
      {props.text && (
        <p>
          <Prose text={props.text} />
        </p>
      )}
      {props.children}
    </div>
  );
}

/** A sentence of Sonde's, with its options and `quoted` words set as code. */
export function Prose({ text }: { text: string }) {
  // A number stays on one line with its unit.
  const parts = text
    .replace(/(\d) ([kMGT]?B|[num]?s)\b/g, "$1\u00a0$2")
    .split(/(`[^`]+`|(?<=^|[\s(])--?[a-zA-Z][\w=-]*)/);
  return <>{parts.map((part, at) => (at % 2 ? <code>{part.replaceAll("`", "")}</code> : part))}</>;
}

export function Bar(props: { part: number; whole: number; colour?: string }) {
  const width = `${100 * Math.min(1, share(props.part, props.whole))}%`;
  return (
    <span class="bar" aria-hidden="true">
      {props.part > 0 && <span style={{ width, background: props.colour }} />}
    </span>
  );
}
