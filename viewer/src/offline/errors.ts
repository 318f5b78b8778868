// A checked run's errors under a filter, as src/server/errors.cpp answers them.
import type { Errors } from "../data/answers.ts";
import type { Filter } from "./filter.ts";

/** `whole` has those of the whole run. */
export function filteredErrors(whole: Errors, { processes, threads, from, to }: Filter): Errors {
  const isInside = (time: number) => from < time && time <= to;
  const errors = whole.errors.flatMap((error) => {
    const occasions = error.occasions.filter(
      ({ thread, time }) => threads[thread] && isInside(time),
    );
    const count = occasions.reduce((sum, each) => sum + each.count, 0);
    return occasions.length > 0 ? [{ ...error, occasions, count }] : [];
  });
  return {
    ...whole,
    errors: errors.sort((a, b) => a.occasions[0].time - b.occasions[0].time),
    descriptors: whole.descriptors.filter(
      ({ process, time }) => processes[process] && isInside(time),
    ),
  };
}
