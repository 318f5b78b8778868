// Keeps the state and the browser's address and history equal.

import type { About, Functions, Query } from "../data/answers.ts";
import { createStore, type Store } from "../ui/store.ts";
import { functionKey } from "./function_key.ts";
import { fromHash, isSame, type Own, type State, toHash, viewIds } from "./state.ts";
import type { Move } from "./view_props.ts";

/** Moves of one kind that follow within this many milliseconds are one step for Back. */
const mergeTime = 1500;
/** Safari throws if the address is replaced over 100 times in 30 s. */
const writeInterval = 350;

function merge(own: Own = {}, changes: Own = {}): Own {
  return Object.fromEntries(
    Object.entries({ ...own, ...changes }).filter(([, text]) => text !== ""),
  );
}

function applyMove(state: State, move: Move, functions: Functions | null): State {
  const view = move.view ?? state.view;
  let { chosen } = state;
  if (move.chosen === null) chosen = "";
  else if (move.chosen !== undefined && functions) chosen = functionKey(functions, move.chosen);
  const owns = { ...state.own };
  // The line that the details mark is one of the chosen function's.
  if (chosen !== state.chosen) owns.details = merge(owns.details, { line: "", file: "" });
  owns[view] = merge(owns[view], move.own);
  return {
    view,
    query: { ...state.query, ...move.query },
    chosen,
    search: move.search ?? state.search,
    timeline: move.timeline ?? state.timeline,
    own: owns,
  };
}

/** `next`, made of the old objects wherever they are equal, so that views need not ask again. */
function reuse(old: State, next: State): State {
  const either = <T>(a: T, b: T) => (isSame(a, b) ? a : b);
  const query = { ...next.query, shape: either(old.query.shape, next.query.shape) };
  const own = viewIds.map((view) => [view, either(old.own[view] ?? {}, next.own[view] ?? {})]);
  return { ...next, query: either(old.query, query), own: Object.fromEntries(own) };
}

export class Address {
  readonly state: Store<State>;
  private readonly start: Query;
  private merging = { kind: "", time: 0 };
  private timer = 0;

  constructor(about: About) {
    this.start = about.start;
    const first = fromHash(location.hash, about);
    this.state = createStore(reuse(first, first));
    addEventListener("popstate", () => {
      clearTimeout(this.timer);
      this.timer = 0;
      this.merging.kind = "";
      this.state.set(reuse(this.state.get(), fromHash(location.hash, about)));
    });
    addEventListener("beforeunload", () => this.timer && this.write());
  }

  /** `functions` is what the move's `chosen` is an index into. */
  href(move: Move, functions: Functions | null): string {
    return toHash(applyMove(this.state.get(), move, functions), this.start);
  }

  go(move: Move, functions: Functions | null): void {
    const old = this.state.get();
    const next = reuse(old, applyMove(old, move, functions));
    const hash = toHash(next, this.start);
    if (hash === toHash(old, this.start)) return;
    const isStep = this.isStep(move);
    if (isStep) {
      if (this.timer) this.write();
      history.pushState({ hasBack: true }, "", hash);
    }
    this.state.set(next);
    if (!isStep && !this.timer) this.writeAndRest();
  }

  private isStep(move: Move): boolean {
    if (move.history === "replace") return false;
    const parts = [move, move.own ?? {}, move.query ?? {}];
    const kind = move.history === "merge" ? parts.flatMap(Object.keys).join() : "";
    const time = performance.now();
    const merges =
      kind !== "" && kind === this.merging.kind && time - this.merging.time < mergeTime;
    this.merging = { kind, time };
    return !merges;
  }

  /** Whether the address was behind. */
  private write(): boolean {
    const hash = toHash(this.state.get(), this.start);
    if (hash === location.hash) return false;
    history.replaceState(history.state, "", hash);
    return true;
  }

  private writeAndRest(): void {
    this.timer = this.write() ? setTimeout(() => this.writeAndRest(), writeInterval) : 0;
  }
}
