import type { ComponentChildren, HTMLAttributes } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useSize } from "./use_size.ts";

/** `--row` in the theme. */
export const rowHeight = 24;

/** Browsers cut elements off at some 17 million pixels, so longer lists scroll by more. */
const tallest = 15_000_000;

interface Props extends Omit<HTMLAttributes<HTMLDivElement>, "children"> {
  count: number;
  /** One element, `height` tall, with a `key`. */
  row(index: number): ComponentChildren;
  height?: number;
  /** It stays at the top, and is one row tall. */
  header?: ComponentChildren;
  /** The row to keep in sight, or -1. The arrow, page, Home and End keys move it. */
  cursor?: number;
  onCursor?(index: number): void;
}

/** Fills its parent, and draws only the rows in sight. Its own `onKeyDown` sees keys first. */
export function VirtualList(props: Props) {
  const { count, row, height = rowHeight, header, cursor = -1, onCursor, ...rest } = props;
  const element = useRef<HTMLDivElement>(null);
  const [scrolled, setScrolled] = useState(0);
  const room = Math.max(0, useSize(element).height - (header ? height : 0));
  const full = count * height;
  const extent = Math.min(full, tallest);
  const gearing = full > extent ? (full - room) / (extent - room) : 1;
  const scroll = Math.min(scrolled, Math.max(0, extent - room));
  const top = scroll * gearing;

  useLayoutEffect(() => {
    const list = element.current;
    if (!list || cursor < 0 || room === 0) return;
    const now = list.scrollTop * gearing;
    const start = cursor * height;
    const nearest = Math.min(start, Math.max(now, start + height - room));
    if (nearest === now) return;
    const isJump = Math.abs(nearest - now) > room;
    list.scrollTop = (isJump ? start - room / 3 : nearest) / gearing;
    setScrolled(list.scrollTop);
  }, [cursor, room > 0]);

  const onKeyDown: Props["onKeyDown"] = (event) => {
    rest.onKeyDown?.(event);
    const page = Math.max(1, Math.floor(room / height) - 1);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page };
    const step = { ...steps, Home: -count, End: count }[event.key];
    if (event.defaultPrevented || !step || !onCursor || count === 0) return;
    event.preventDefault();
    onCursor(Math.max(0, Math.min(count - 1, cursor + step)));
  };

  const spare = 4;
  const first = Math.max(0, Math.floor(top / height) - spare);
  const end = Math.min(count, Math.ceil((top + room) / height) + spare);
  return (
    <div
      role="listbox"
      tabIndex={0}
      {...rest}
      class={`virtual-list ${rest.class ?? ""}`}
      ref={element}
      onKeyDown={onKeyDown}
      onScroll={(event) => setScrolled(event.currentTarget.scrollTop)}
    >
      {header && <div class="virtual-header">{header}</div>}
      <div class="virtual-extent" style={{ height: `${extent}px` }}>
        <div style={{ translate: `0 ${first * height - top + scroll}px` }}>
          {Array.from({ length: Math.max(0, end - first) }, (_, at) => row(first + at))}
        </div>
      </div>
    </div>
  );
}
