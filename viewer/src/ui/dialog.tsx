import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { Icon } from "./icon.tsx";
import { createStore } from "./store.ts";

/** The name of the dialog that is open, or empty. */
export const openDialog = createStore<"" | "filters" | "help" | "cautions">("");

export const closeDialog = () => openDialog.set("");

/** It is modal for as long as it is rendered, and then gives the focus back. */
export function Dialog(props: { title: string; class: string; children: ComponentChildren }) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current as HTMLDialogElement;
    dialog.showModal();
    dialog.querySelector<HTMLElement>("input:enabled")?.focus();
    return () => dialog.close();
  }, []);
  return (
    <dialog
      ref={element}
      class={props.class}
      aria-label={props.title}
      onCancel={closeDialog}
      onPointerDown={(event) => event.target === element.current && closeDialog()}
    >
      <div class="dialog-body">
        <header class="actions">
          <h2>{props.title}</h2>
          <button type="button" class="quiet" aria-label="Close" onClick={closeDialog}>
            <Icon name="close" />
          </button>
        </header>
        {props.children}
      </div>
    </dialog>
  );
}
