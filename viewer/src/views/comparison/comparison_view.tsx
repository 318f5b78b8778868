import { Answered, useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import type { Comparison } from "../../data/answers.ts";
import { FormChoice } from "../../trees/around.tsx";
import { Empty, Prose } from "../../ui/controls.tsx";
import { fileName, formatCommand, toSentence } from "../../ui/format.ts";
import { tip } from "../../ui/tooltip.tsx";
import { ChangeText } from "./change.tsx";
import { ChangeFlame } from "./change_flame.tsx";
import { ChangeTable } from "./change_table.tsx";
import { pairedView } from "./paired_view.ts";
import "./comparison.css";

const forms = [
  ["", "Table"],
  ["flame", "Flame graph"],
  ["inverted", "Inverted"],
] as const;

function Side({ label, files, others }: { label: string; files: string[]; others: string[] }) {
  const isAmbiguous = fileName(files[0]) === fileName(others[0]);
  return (
    <span class="clip" {...tip(() => files.join(", "))}>
      <span class="muted">{label}</span>{" "}
      {isAmbiguous ? files[0].split("/").slice(-2).join("/") : fileName(files[0])}
      {files.length > 1 && ` and ${files.length - 1} more`}
    </span>
  );
}

function Totals({ view: { about }, comparison }: { view: ViewProps; comparison: Comparison }) {
  return (
    <>
      <div class="toolbar comparison-totals">
        <output>
          <span class="muted">{comparison.measure.label}</span>{" "}
          <ChangeText change={comparison.total} measure={comparison.measure} />
        </output>
        <span class="spacer" />
        <Side label="Old" files={about.baseline} others={about.files} />
        <Side label="New" files={about.files} others={about.baseline} />
      </div>
      {comparison.warnings.length > 0 && (
        <ul class="note comparison-warnings">
          {comparison.warnings.map(({ text, remedy }) => (
            <li key={text}>
              <Prose text={`${toSentence(text)} ${remedy}`} />
            </li>
          ))}
        </ul>
      )}
    </>
  );
}

function Changes(props: { view: ViewProps; comparison: Comparison }) {
  const { comparison } = props;
  const view = pairedView(props.view, comparison.functions);
  const form = forms.find(([id]) => id === view.own.form)?.[0] ?? "";
  const controls = <FormChoice view={view} forms={forms} value={form} />;
  return (
    <div class="fill">
      <Totals view={view} comparison={comparison} />
      {form === "" ? (
        <ChangeTable {...{ view, comparison, controls }} />
      ) : (
        <ChangeFlame {...{ view, comparison, controls }} inverted={form === "inverted"} />
      )}
    </div>
  );
}

function Compared({ view }: { view: ViewProps }) {
  const reply = useAnswer(view, (source, query) => source.comparison(query));
  return (
    <Answered reply={reply}>
      {(comparison, view) => <Changes view={view} comparison={comparison} />}
    </Answered>
  );
}

export function ComparisonView(view: ViewProps) {
  const { about, source } = view;
  if (about.baseline.length > 0) return <Compared view={view} />;
  const file = about.files.length === 1 ? formatCommand([fileName(about.files[0])]) : "NEW";
  const command = source.isExported
    ? `sonde export ${file} --baseline OLD -o report.html`
    : `sonde view ${file} --baseline OLD`;
  return (
    <Empty
      title="There is nothing to compare with"
      text="To see what changed, give an older recording, or any file that Sonde reads, as the baseline:"
    >
      <p>
        <code>{command}</code>
      </p>
    </Empty>
  );
}
