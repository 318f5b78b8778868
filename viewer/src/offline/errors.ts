// A checked run's errors under a filter, as src/server/errors.cpp answers them.
import type { Errors } from "../data/answers.ts";
import { type Filter, hasTime } from "./filter.ts";

/** `whole` has those of the whole run. */
export function filteredErrors(whole: Errors, filter: Filter): Errors {
  const { processes, threads } = filter;
  const errors = whole.errors.flatMap((error) => {
    const occasions = error.occasions.filter(
      ({ thread, time }) => threads[thread] && hasTime(filter, time),
    );
    const count = occasions.reduce((sum, each) => sum + each.count, 0);
    return occasions.length > 0 ? [{ ...error, occasions, count }] : [];
  });
  return {
    ...whole,
    errors: errors.sort((a, b) => a.occasions[0].time - b.occasions[0].time),
    descriptors: whole.descriptors.filter(
      ({ process, time }) => processes[process] && hasTime(filter, time),
    ),
  };
}
