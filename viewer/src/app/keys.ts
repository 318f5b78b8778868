// The keys that are in force, which are also what the help lists.

import { useLayoutEffect, useRef } from "preact/hooks";

export interface Key {
  /** As `KeyboardEvent.key` has them, such as "h" or "ArrowLeft". */
  keys: string[];
  does: string;
  /** Runs wherever the focus is, outside text fields. Without it, the key is only listed. */
  run?: (key: string) => void;
}

interface KeyGroup {
  title: string;
  keys: Key[];
}

const mounted: { current: KeyGroup }[] = [];

export function useKeys(title: string, keys: Key[]): void {
  const group = useRef({ title, keys });
  group.current = { title, keys };
  useLayoutEffect(() => {
    mounted.push(group);
    return () => void mounted.splice(mounted.indexOf(group), 1);
  }, []);
}

export function keyGroups(): KeyGroup[] {
  return mounted.map((group) => group.current);
}

/** A handler nearer the focus keeps a key for itself with `preventDefault`. */
export function dispatchKey(event: KeyboardEvent): void {
  if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const keepers = "input:not([type=checkbox]), select, textarea, dialog, [role=menu]";
  if (event.target instanceof Element && event.target.closest(keepers)) return;
  const key = keyGroups()
    .flatMap((group) => group.keys)
    .findLast(({ keys, run }) => run && keys.includes(event.key));
  if (!key?.run) return;
  event.preventDefault();
  key.run(event.key);
}

/** Hands the keyboard to the view's main list or picture. */
export function focusView(): void {
  const main = document.querySelector("main");
  (main?.querySelector<HTMLElement>("[data-main]") ?? main)?.focus({ preventScroll: true });
}
