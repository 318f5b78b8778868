import { useState } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import type { Errors, Place } from "../../data/answers.ts";
import { isOwn, More, moreRows } from "../../ui/cost_lines.tsx";
import { PlaceLink } from "../../ui/function_name.tsx";
import { CodeText } from "../details/code_text.tsx";

type SourceFile = Errors["sources"][0] | undefined;

const LINES_AROUND = 3;
const FIRST_CALLERS = 12;

function Excerpt({ file, line }: { file: SourceFile; line: number }) {
  if (!file || line === 0) return null;
  const lines = file.lines.filter((each) => Math.abs(each.line - line) <= LINES_AROUND);
  if (!lines.some((each) => each.line === line)) return null;
  return (
    <div class="errors-excerpt">
      {lines.map((each) => (
        <div aria-current={each.line === line}>
          <span class="number muted">{each.line}</span>
          <code>
            <CodeText text={each.text} />
          </code>
        </div>
      ))}
    </div>
  );
}

/** Innermost first. The user's first line has its surroundings, and their others just their text. */
export function ErrorStack(props: { view: ViewProps; stack: Place[]; sources: Errors["sources"] }) {
  const { view, stack, sources } = props;
  const ownAt = stack.findIndex((place) => isOwn(view.functions, place));
  const [showsInner, setShowsInner] = useState(false);
  const [callers, setCallers] = useState(FIRST_CALLERS);
  // The innermost call and the one that the user made stay in sight.
  const folded = !showsInner && ownAt > 4 ? ownAt - 2 : 0;
  const end = Math.min(stack.length, Math.max(ownAt, 0) + callers);
  const rows = (from: number, to: number) =>
    stack.slice(from, to).map((place, offset) => {
      const file = sources.find((each) => each.file === place.file);
      const isFaulty = from + offset === ownAt;
      const text = !isFaulty && file?.lines.find(({ line }) => line === place.line)?.text;
      return (
        <li>
          <div class="errors-frame">
            <PlaceLink view={view} place={place} />
            {text && <code class="clip muted">{text.trim()}</code>}
          </div>
          {isFaulty && <Excerpt file={file} line={place.line} />}
        </li>
      );
    });
  return (
    <ol>
      {rows(0, 1)}
      {folded > 0 && (
        <li>
          <More count={folded} noun="library frame" onClick={() => setShowsInner(true)} />
        </li>
      )}
      {rows(1 + folded, end)}
      {end < stack.length && (
        <li>
          <More
            count={stack.length - end}
            noun="more caller"
            onClick={() => setCallers(callers + moreRows)}
          />
        </li>
      )}
    </ol>
  );
}
