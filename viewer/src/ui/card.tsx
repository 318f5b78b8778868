import "./card.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** How far each page was scrolled, so that Back from a detail returns to its row. */
const places = new Map<string, number>();

/** A page of cards. It scrolls, and takes the keyboard on arrival so that the keys scroll it. */
export function CardPage(props: { name: string; class: string; children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const page = element.current as HTMLDivElement;
    if (document.activeElement === document.body) page.focus();
    // By the next frame, the cards with remembered answers are there too.
    const top = places.get(props.name);
    if (top) requestAnimationFrame(() => setTimeout(() => page.scrollTo({ top })));
    return () => void places.set(props.name, page.scrollTop);
  }, []);
  return (
    <div class="scroll card-page" data-main tabIndex={-1} ref={element}>
      <div class={props.class}>{props.children}</div>
    </div>
  );
}

export function Card(props: {
  title: string;
  /** Beside the title: a total, or a few words on what the rows are. */
  detail?: ComponentChildren;
  /** At the right: where to read more. */
  link?: ComponentChildren;
  class?: string;
  children: ComponentChildren;
}) {
  return (
    <section class={`card ${props.class ?? ""}`} aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        <span class="spacer clip muted">{props.detail}</span>
        {props.link}
      </header>
      {props.children}
    </section>
  );
}
