import type { About, Query } from "../data/answers.ts";
import { Prose } from "../ui/controls.tsx";
import { toSentence } from "../ui/format.ts";
import { isSame } from "./state.ts";
import type { Move } from "./view_props.ts";

/** A query's error, with the ways back to one that works. */
export function Failure(props: { error: Error; query: Query; about: About; go(move: Move): void }) {
  const { error, query, about, go } = props;
  return (
    <div class="empty failure" role="alert">
      <h2>This cannot be shown</h2>
      <p>
        <Prose text={toSentence(error.message)} />
      </p>
      <div class="actions">
        {history.state?.hasBack && (
          <button type="button" onClick={() => history.back()}>
            Go back
          </button>
        )}
        {!isSame(query, about.start) && (
          <button type="button" onClick={() => go({ query: about.start })}>
            Reset the metric and filters
          </button>
        )}
      </div>
    </div>
  );
}
