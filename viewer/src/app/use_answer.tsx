import type { ComponentChildren } from "preact";
import type { Query } from "../data/answers.ts";
import type { Source } from "../data/source.ts";
import { Failure } from "./failure.tsx";
import { useLatest } from "./use_latest.ts";
import type { ViewProps } from "./view_props.ts";

export interface Reply<T> {
  /** The latest answer. It stays while the next is awaited, so that nothing flickers. */
  value: T | undefined;
  /** The props with the `functions`, `query` and `about` that `value` belongs to. */
  view: ViewProps;
  error: Error | null;
  isWaiting: boolean;
}

/** Asks again whenever the query, the recording or one of `inputs` changes. */
export function useAnswer<T>(
  view: ViewProps,
  ask: (source: Source, query: Query) => Promise<T>,
  inputs: unknown[] = [],
): Reply<T> {
  const { value, error, isWaiting } = useLatest(
    async () => ({ answer: await ask(view.source, view.query), asker: view }),
    [view.source, view.query, view.functions, ...inputs],
  );
  return {
    value: value?.answer,
    view: isWaiting && value ? view.rebase(value.asker) : view,
    error,
    isWaiting,
  };
}

/** Shows the wait, the error or the answer. Read function indexes with the props that it gives. */
export function Answered<T>(props: {
  reply: Reply<T>;
  children: (value: T, view: ViewProps) => ComponentChildren;
}) {
  const { value, view, error } = props.reply;
  if (error) return <Failure error={error} query={view.query} about={view.about} go={view.go} />;
  if (value === undefined) return <p class="waiting">Working…</p>;
  return <>{props.children(value, view)}</>;
}
