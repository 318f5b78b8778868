import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { createStore } from "./store.ts";

export interface Point {
  clientX: number;
  clientY: number;
}

const shown = createStore<{ at: Point; content: ComponentChildren } | null>(null);
let timer = 0;

/** At once, beside a pointer event or any other point of the window. */
export function showTooltip({ clientX, clientY }: Point, content: ComponentChildren): void {
  clearTimeout(timer);
  shown.set({ at: { clientX, clientY }, content });
}

export function hideTooltip(): void {
  clearTimeout(timer);
  shown.set(null);
}

/** Attributes that give an element a tooltip once the pointer or the keyboard's focus rests on it. */
export function tip(content: () => ComponentChildren) {
  const showSoon = (element: Element, at: Point) => {
    clearTimeout(timer);
    timer = setTimeout(() => element.isConnected && showTooltip(at, content()), 350);
  };
  return {
    onPointerEnter: (event: PointerEvent) => showSoon(event.currentTarget as Element, event),
    onPointerLeave: hideTooltip,
    onFocus(event: FocusEvent) {
      const element = event.currentTarget as Element;
      if (element.matches(":focus-visible")) showSoon(element, below(element));
    },
    onBlur: hideTooltip,
  };
}

export function below(element: Element): Point {
  const box = element.getBoundingClientRect();
  return { clientX: box.left, clientY: box.bottom };
}

/** Puts a fixed element `gap` from a point, on the side where the window has room. */
export function placeBeside(element: HTMLElement, at: Point, gap: number): void {
  const margin = 8;
  const { offsetWidth: width, offsetHeight: height } = element;
  const along = (start: number, size: number, room: number) =>
    Math.max(margin, start + gap + size + margin <= room ? start + gap : start - gap - size);
  const left = along(at.clientX, width, innerWidth);
  element.style.translate = `${left}px ${along(at.clientY, height, innerHeight)}px`;
}

export function TooltipLayer() {
  const tooltip = shown.use();
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (tooltip && element.current) placeBeside(element.current, tooltip.at, 14);
  });
  useLayoutEffect(() => {
    for (const type of ["pointerdown", "keydown", "wheel", "popstate"]) {
      addEventListener(type, hideTooltip, { capture: true, passive: true });
    }
  }, []);
  return (
    tooltip && (
      <div class="tooltip" role="tooltip" ref={element}>
        {tooltip.content}
      </div>
    )
  );
}
