import type { Answer, Question, QuestionReply } from "@tenon/sdk/client"
import { createUniqueId, Index, type JSX, Show } from "solid-js"
import { usePage } from "../page.ts"
import { Visible } from "../parts/visible.tsx"

function Field(props: { question: Question; answer: Answer; onChange: (answer: Answer) => void }): JSX.Element {
  const name = createUniqueId()
  const chosen = (label: string): boolean => props.answer.selected.includes(label)
  function toggle(label: string): void {
    const labels = props.question.options.map((option) => option.label)
    const selected = props.question.multiple ? labels.filter((one) => chosen(one) !== (one === label)) : [label]
    props.onChange({ ...props.answer, selected })
  }
  return (
    <fieldset class="question">
      <legend>
        <span class="tag">
          <Visible text={props.question.header} />
        </span>
        <Visible text={props.question.question} />
      </legend>
      <Index each={props.question.options}>
        {(option) => (
          <label class="choice">
            <input
              type={props.question.multiple ? "checkbox" : "radio"}
              name={name}
              checked={chosen(option().label)}
              onChange={() => toggle(option().label)}
            />
            <span class="grow">
              <Visible text={option().label} />
              <small class="muted">
                <Visible text={option().description ?? ""} />
              </small>
              <Show when={option().preview}>
                {(preview) => (
                  <pre class="preview">
                    <Visible text={preview()} />
                  </pre>
                )}
              </Show>
            </span>
          </label>
        )}
      </Index>
      <div class="row">
        <input
          aria-label={`Your own answer: ${props.question.header}`}
          placeholder={props.answer.selected.length > 0 ? "Add a note" : "Or answer in your own words"}
          value={props.answer.text ?? ""}
          onInput={(event) => props.onChange({ ...props.answer, text: event.currentTarget.value })}
        />
        <Show when={!props.question.multiple && props.answer.selected.length > 0}>
          <button type="button" class="quiet" onClick={() => props.onChange({ ...props.answer, selected: [] })}>
            Clear choice
          </button>
        </Show>
      </div>
    </fieldset>
  )
}

interface Props {
  readonly id: string
  readonly questions: readonly Question[]
  readonly onReply: (reply: QuestionReply) => void
}

export function Questionnaire(props: Props): JSX.Element {
  const { answers, setAnswers } = usePage()
  const answerTo = (at: number): Answer => answers[props.id]?.[at] ?? { selected: [] }
  const all = (): Answer[] => props.questions.map((_, at) => answerTo(at))
  const complete = (): boolean => all().every(({ selected, text }) => selected.length > 0 || text?.trim())
  function submit(event: SubmitEvent): void {
    event.preventDefault()
    props.onReply({ answers: all().map(({ selected, text }) => ({ selected, text: text?.trim() || undefined })) })
  }
  return (
    <form onSubmit={submit}>
      <Index each={props.questions}>
        {(question, at) => (
          <Field
            question={question()}
            answer={answerTo(at)}
            onChange={(answer) => setAnswers(props.id, all().with(at, answer))}
          />
        )}
      </Index>
      <div class="row actions">
        <button type="submit" class="button primary" disabled={!complete()}>
          Answer
        </button>
        <button type="button" class="button" onClick={({ detail }) => detail < 2 && props.onReply({ cancel: true })}>
          Decline
        </button>
      </div>
    </form>
  )
}
