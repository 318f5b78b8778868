import type { ComponentChildren } from "preact";
import { useRef } from "preact/hooks";
import { useKeys } from "../../app/keys.ts";
import { useAnswer } from "../../app/use_answer.tsx";
import type { ViewProps } from "../../app/view_props.ts";
import { type Subject, WithSubject } from "../../trees/chosen.tsx";
import { besideMark, openDetails, useFunctionKeys } from "../../trees/function_keys.ts";
import { UnderToolbar } from "../../trees/parts.tsx";
import { Prose, Segmented } from "../../ui/controls.tsx";
import {
  fileName,
  formatCount,
  formatPerCall,
  formatPlace,
  formatShare,
  formatValue,
  placeOf,
} from "../../ui/format.ts";
import { FunctionName, showFunctionMenu } from "../../ui/function_name.tsx";
import { copyText } from "../../ui/toast.tsx";
import { AssemblyList } from "./assembly_list.tsx";
import { Blocks } from "./blocks.tsx";
import { OwnCallers } from "./own_callers.tsx";
import { hasLines, SourceList } from "./source_list.tsx";
import "./details.css";

const forms = [
  ["source", "Source"],
  ["assembly", "Assembly"],
] as const;

function Heading({ subject: { view, calls, index } }: { subject: Subject }) {
  const { functions } = view;
  const { measure, sharesByCalls } = calls.graph;
  const cost = calls.costOf(index);
  const module = fileName(functions.modules[functions.module[index]] ?? "");
  const place =
    functions.file[index] === 0 ? "" : formatPlace(functions, placeOf(functions, index));
  const figure = (label: string, value: number) => (
    <span class="details-figure">
      <span class="muted">{label}</span> <b>{formatShare(value, measure.total)}</b>{" "}
      {formatValue(value, measure)}
    </span>
  );
  return (
    <div class="toolbar details-heading">
      <h2>
        <FunctionName view={view} index={index} />
      </h2>
      <span class="muted clip">
        {[place, module].filter(Boolean).join(" in ")}
        {view.chosen === null && " (the hottest)"}
      </span>
      <span class="spacer" />
      {figure(sharesByCalls ? "Total, estimated" : "Total", cost.total)}
      {figure("Self", cost.self)}
      {cost.calls !== null && (
        <span class="details-figure">
          <span class="muted">Calls</span> <b>{formatCount(cost.calls)}</b>
        </span>
      )}
      {view.about.isCounted && measure.name !== "calls" && (cost.calls ?? 0) > 1 && (
        <span class="details-figure">
          <span class="muted">Per call</span> {formatPerCall(cost.total, cost.calls ?? 0, measure)}
        </span>
      )}
      <button type="button" onClick={() => copyText(functions.name[index], "the name")}>
        Copy name
      </button>
      <button
        type="button"
        aria-haspopup="menu"
        onClick={({ currentTarget }) => showFunctionMenu(besideMark(currentTarget), view, index)}
      >
        More…
      </button>
    </div>
  );
}

function NoCode({ controls, why }: { controls: ComponentChildren; why: string }) {
  return (
    <div class="toolbar details-no-code">
      {controls}
      <p class="muted">
        <Prose text={why} />
      </p>
    </div>
  );
}

type CodeProps = { subject: Subject; controls: ComponentChildren };

// Each answer keeps the function that it was asked for, since it stays until the next has come.
function Source({ subject: { view, index }, controls }: CodeProps) {
  const reply = useAnswer(
    view,
    async (source, query) => ({ index, listing: await source.listing(query, index) }),
    [index],
  );
  return (
    <UnderToolbar reply={reply} controls={controls}>
      {({ index, listing }, view) => {
        if (hasLines(listing))
          return <SourceList key={index} {...{ view, index, listing, controls }} />;
        const why = listing.files.find(({ note }) => note)?.note;
        return (
          <NoCode
            controls={controls}
            why={why ?? "No lines are known for this function. They come from a build with -g."}
          />
        );
      }}
    </UnderToolbar>
  );
}

function Instructions({ subject: { view, index }, controls }: CodeProps) {
  const reply = useAnswer(
    view,
    async (source, query) => ({ index, assembly: await source.assembly(query, index) }),
    [index],
  );
  return (
    <UnderToolbar reply={reply} controls={controls}>
      {({ index, assembly }, view) =>
        assembly.parts.some(({ instructions }) => instructions.length > 0) ? (
          <AssemblyList key={index} {...{ view, index, assembly, controls }} />
        ) : (
          <NoCode
            controls={controls}
            why={assembly.note || "No instructions are known for this function."}
          />
        )
      }
    </UnderToolbar>
  );
}

function Details({ subject }: { subject: Subject }) {
  const { view, calls, index } = subject;
  const whole = useRef<HTMLDivElement>(null);
  // Code without lines still has instructions.
  const isBare = view.functions.file[index] === 0 && view.about.format === "sonde";
  const form = forms.find(([id]) => id === view.own.code)?.[0] ?? (isBare ? "assembly" : "source");
  const isLibrary = view.functions.origin[index] !== 1 && view.functions.origin.includes(1);
  const show = (code: string) => view.go({ own: { code } });
  const follow = (from: "caller" | "callee", to: "caller" | "callee") => () => {
    const arc = calls.arcsWith(from, new Set([index])).find((each) => each[to] !== index);
    if (arc) openDetails(view, arc[to]);
  };
  useFunctionKeys(view, index, whole);
  useKeys("Details", [
    { keys: ["ArrowLeft"], does: "Go to the costliest caller", run: follow("callee", "caller") },
    { keys: ["ArrowRight"], does: "Go to the costliest callee", run: follow("caller", "callee") },
    {
      keys: ["a"],
      does: "Switch between source and assembly",
      run: () => show(form === "source" ? "assembly" : "source"),
    },
  ]);
  const controls = <Segmented label="Code" choices={forms} value={form} onChange={show} />;
  const Code = form === "source" ? Source : Instructions;
  return (
    <div class="fill details" ref={whole}>
      <Heading subject={subject} />
      <Blocks subject={subject} />
      {isLibrary && view.about.hasStacks && <OwnCallers subject={subject} />}
      <Code subject={subject} controls={controls} />
    </div>
  );
}

export function DetailsView(view: ViewProps) {
  return <WithSubject view={view}>{(subject) => <Details subject={subject} />}</WithSubject>;
}
