import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Superseded } from "./connection.ts";

export interface Latest<T> {
  /** The latest value. It stays while the next is awaited, and goes with an error. */
  value: T | undefined;
  error: Error | null;
  isWaiting: boolean;
}

/**
 * Asks whenever one of `inputs` changes. One question is under way at a time, and those that are
 * outdated before their turn are dropped, so a key that is held down builds no queue.
 */
export function useLatest<T>(ask: () => Promise<T>, inputs: unknown[]): Latest<T> {
  const [last, setLast] = useState<{ inputs?: unknown[]; value?: T; error?: Error }>({});
  const queue = useRef(Promise.resolve());

  useLayoutEffect(() => {
    let isWanted = true;
    queue.current = queue.current.then(async () => {
      if (!isWanted) return;
      try {
        const value = await ask();
        if (isWanted) setLast({ inputs, value });
      } catch (error) {
        if (isWanted && !(error instanceof Superseded)) setLast({ inputs, error: error as Error });
      }
    });
    return () => {
      isWanted = false;
    };
  }, inputs);

  const isWaiting = !last.inputs || inputs.some((input, at) => input !== last.inputs?.[at]);
  return { value: last.value, error: isWaiting ? null : (last.error ?? null), isWaiting };
}
