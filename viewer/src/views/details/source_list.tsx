import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { ViewProps } from "../../app/view_props.ts";
import type { Functions, Listing } from "../../data/answers.ts";
import { Prose } from "../../ui/controls.tsx";
import { CodeList, type CodeRow, GAP, hotRows, NO_COST } from "./code_list.tsx";
import { CodeText, LONGEST_LINE } from "./code_text.tsx";

interface SourceRow extends CodeRow {
  file: number;
  line: number;
}

function sourceRows({ files }: Listing, functions: Functions): SourceRow[] {
  const rows: SourceRow[] = [];
  for (const { file, lines } of files) {
    const between = { ...NO_COST, file, line: -1 };
    if (files.length > 1) {
      rows.push({
        ...between,
        kind: "title",
        content: () => functions.files[file] || "An unknown file",
      });
    }
    for (const [at, { line, text, self, total, jumps }] of lines.entries()) {
      if (at > 0 && text !== null && lines[at - 1].line > 0 && lines[at - 1].line < line - 1) {
        rows.push({ ...between, ...GAP });
      }
      const content = () => {
        if (line === 0) return <i class="muted">At no known line</i>;
        return text !== null && <CodeText text={text} />;
      };
      rows.push({
        kind: "code",
        file,
        line,
        self,
        total,
        jumps,
        label: line ? String(line) : "",
        content,
      });
    }
  }
  return rows;
}

export function hasLines(listing: Listing): boolean {
  return listing.files.some(({ lines }) => lines.some(({ line }) => line > 0));
}

/** The line in the address, as a path and a number. */
export function linkedLine({ own, functions }: ViewProps, index: number) {
  return {
    path: own.file ?? functions.files[functions.file[index]],
    line: Number(own.line ?? Number.NaN),
  };
}

export function SourceList(props: {
  view: ViewProps;
  index: number;
  listing: Listing;
  controls: ComponentChildren;
}) {
  const { view, index, listing } = props;
  const { functions } = view;
  const rows = useMemo(() => sourceRows(listing, functions), [listing]);
  const columns = useMemo(
    () =>
      listing.files
        .flatMap(({ lines }) => lines)
        .reduce((most, { text }) => Math.max(most, text?.length ?? 0), 0),
    [listing],
  );
  const { path, line } = linkedLine(view, index);
  const linked = rows.findIndex((row) => row.line === line && functions.files[row.file] === path);
  const cursor = linked >= 0 ? linked : (hotRows(rows)[0] ?? -1);
  const onCursor = (at: number) => {
    const { file, line } = rows[at];
    const own = {
      line: String(line),
      file: file === functions.file[index] ? "" : functions.files[file],
      address: "",
    };
    view.go({ chosen: index, own, history: "replace" });
  };
  const { file } = rows[Math.max(0, cursor)];
  const note = listing.files.find((each) => each.file === file)?.note;
  return (
    <>
      <CodeList
        label="Source"
        labelTitle="Line"
        measure={listing.measure}
        caveat={listing.caveat}
        columns={Math.min(columns, LONGEST_LINE)}
        controls={
          <>
            {props.controls}
            <span class="muted clip details-path">
              <bdi>{functions.files[file]}</bdi>
            </span>
          </>
        }
        {...{ rows, cursor, onCursor }}
      />
      {note && (
        <p class="note">
          <Prose text={note} />
        </p>
      )}
    </>
  );
}
