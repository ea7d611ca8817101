import { type JSX, onCleanup, onMount } from "solid-js"

/** A modal dialog, open for as long as it is drawn. */
export function Dialog(props: { title: string; onClose: () => void; children: JSX.Element }): JSX.Element {
  const opener = document.activeElement
  onCleanup(() => queueMicrotask(() => opener instanceof HTMLElement && opener.focus()))
  return (
    <dialog
      ref={(dialog) =>
        onMount(() => {
          dialog.setAttribute("closedby", "any")
          dialog.showModal()
        })
      }
      aria-label={props.title}
      onClose={() => props.onClose()}
    >
      <h2>{props.title}</h2>
      {props.children}
    </dialog>
  )
}
