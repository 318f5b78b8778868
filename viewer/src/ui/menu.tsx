import { useLayoutEffect, useRef } from "preact/hooks";
import { createStore } from "./store.ts";
import { hideTooltip, type Point, placeBeside } from "./tooltip.tsx";

export interface MenuItem {
  label: string;
  run(): void;
  /** Why it cannot be used. */
  obstacle?: string;
}

interface Menu {
  at: Point;
  title: string;
  /** A line parts each group from the next. */
  groups: MenuItem[][];
  opener: Element | null;
}

const shown = createStore<Menu | null>(null);

export function showMenu({ clientX, clientY }: Point, title: string, groups: MenuItem[][]): void {
  hideTooltip();
  shown.set({ at: { clientX, clientY }, title, groups, opener: document.activeElement });
}

export function MenuLayer() {
  const menu = shown.use();
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!menu || !element.current) return;
    placeBeside(element.current, menu.at, 2);
    element.current.querySelector("button")?.focus();
  }, [menu]);
  if (!menu) return null;

  const close = () => {
    shown.set(null);
    if (menu.opener instanceof HTMLElement) menu.opener.focus({ preventScroll: true });
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const items = [...(element.current?.querySelectorAll("button") ?? [])];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      items.at((items.indexOf(event.target as HTMLButtonElement) + step) % items.length)?.focus();
    } else if (event.key === "Escape" || event.key === "Tab") close();
    else return;
    event.preventDefault();
  };
  const onFocusOut = (event: FocusEvent) => {
    if (!element.current?.contains(event.relatedTarget as Node)) shown.set(null);
  };
  return (
    <div
      class="menu"
      role="menu"
      aria-label={menu.title}
      tabIndex={-1}
      ref={element}
      onKeyDown={onKeyDown}
      onFocusOut={onFocusOut}
    >
      <div class="menu-title clip">{menu.title}</div>
      {menu.groups.map((items) => (
        <div class="menu-group">
          {items.map(({ label, run, obstacle }) => (
            <button
              type="button"
              role="menuitem"
              aria-disabled={obstacle !== undefined}
              onClick={() => {
                if (obstacle) return;
                close();
                run();
              }}
            >
              {label}
              {obstacle && <small>{obstacle}</small>}
            </button>
          ))}
        </div>
      ))}
    </div>
  );
}
