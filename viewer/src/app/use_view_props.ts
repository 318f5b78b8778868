import { useMemo, useRef } from "preact/hooks";
import type { Address } from "./address.ts";
import type { Edition } from "./connection.ts";
import { findFunction } from "./function_key.ts";
import type { State } from "./state.ts";
import { useLatest } from "./use_latest.ts";
import type { ViewProps } from "./view_props.ts";

type Basis = Pick<ViewProps, "source" | "about" | "query" | "functions">;

function toProps(basis: Basis, state: State, address: Address): ViewProps {
  const { source, about, query, functions } = basis;
  return {
    source,
    about,
    query,
    functions,
    chosen: findFunction(functions, state.chosen),
    search: state.search,
    own: state.own[state.view] ?? {},
    go: (move) => address.go(move, functions),
    href: (move) => address.href(move, functions),
    rebase: (older) => toProps(older, state, address),
  };
}

/** A view keeps its old query and edition until the functions of the new ones have come. */
export function useViewProps(edition: Edition, state: State, address: Address) {
  const { query } = state;
  const { value, error, isWaiting } = useLatest(
    () => edition.source.functions(query.shape),
    [edition, query.shape],
  );
  const basis = useRef<Basis | null>(null);
  const view = useMemo(() => {
    if (!isWaiting) basis.current = value ? { ...edition, query, functions: value } : null;
    return basis.current && toProps(basis.current, state, address);
  }, [value, isWaiting, state]);
  return { view, error };
}
