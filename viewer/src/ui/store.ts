import { useLayoutEffect, useState } from "preact/hooks";

/** A value outside the tree of components, which those that `use` it follow. */
export interface Store<T> {
  get(): T;
  set(value: T): void;
  use(): T;
}

export function createStore<T>(value: T): Store<T> {
  const followers = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      for (const follower of followers) follower();
    },
    use() {
      const [, redraw] = useState({});
      const seen = value;
      useLayoutEffect(() => {
        const follower = () => redraw({});
        followers.add(follower);
        if (seen !== value) follower();
        return () => void followers.delete(follower);
      }, []);
      return value;
    },
  };
}
