import "./card.css";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

/** A page of cards. It scrolls, and takes the keyboard on arrival so that the keys scroll it. */
export function CardPage(props: { class: string; children: ComponentChildren }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (document.activeElement === document.body) element.current?.focus();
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
