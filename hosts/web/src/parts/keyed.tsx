import { type Accessor, createMemo, For, type JSX } from "solid-js"

interface Props<T> {
  readonly each: readonly T[]
  readonly by: (value: T) => string
  readonly children: (value: Accessor<T>) => JSX.Element
}

/** Like `For`, but an element, with its focus and folds, stays for as long as its key does. */
export function Keyed<T>(props: Props<T>): JSX.Element {
  const values = createMemo(() => new Map(props.each.map((value) => [props.by(value), value])))
  return (
    <For each={[...values().keys()]}>
      {(key) => {
        const first = values().get(key)
        return first !== undefined && props.children(createMemo((last: T) => values().get(key) ?? last, first))
      }}
    </For>
  )
}
