/** An approval or question that holds a run up, whole, with the means to settle it. */

/** @import { Question } from '../types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.runs-request.js', factory: () => ({
  create({ React, h, t, call, note, useAction, Alert, Button }) {
    /**
     * Spells out the characters that would hide or reorder a part of the command.
     * @param {string} text
     */
    const visible = text =>
      text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, char => `\\u{${char.codePointAt(0)?.toString(16)}}`)

    /** @param {{ question: Question, answer: string, onChange(answer: string): void }} props */
    function Field({ question: { question, detail, options = [], multiple }, answer, onChange }) {
      const chosen = answer.split(', ').filter(Boolean)
      /** @param {string} option */
      const toggled = option => chosen.includes(option) ? chosen.filter(other => other !== option) : [...chosen, option]
      return h('div', { className: 'baton-stack' },
        h('p', null, question),
        note(detail),
        h('div', { className: 'baton-buttons' }, options.map(option => h(Button, {
          key: option,
          label: option,
          onClick: () => onChange(multiple ? toggled(option).join(', ') : option),
        }))),
        h('textarea', {
          value: answer,
          'aria-label': question,
          /** @param {{ target: HTMLTextAreaElement }} event */
          onChange: event => onChange(event.target.value),
        }))
    }

    return function Request({ id, request }) {
      const action = useAction()
      const questions = request.kind === 'question' ? request.questions : []
      const [answers, setAnswers] = React.useState(() => questions.map(() => ''))
      /**
       * @param {string} word
       * @param {{ approve?: boolean, answers?: string[] }} answer
       */
      const button = (word, answer) => h(Button, {
        label: t(word),
        primary: answer.approve !== false,
        busy: action.busy,
        onClick: () => action.run(() => call('runs/answer', { id, requestId: request.id, ...answer })),
      })
      return h('section', { className: 'baton-request baton-ask baton-stack', 'aria-label': t(`runs.${request.kind}`) },
        h('b', null, t(`runs.${request.kind}`)),
        request.kind === 'approval' && h(React.Fragment, null,
          h('p', null, [request.tool, request.reason].filter(Boolean).join(': ')),
          request.command && h('pre', null, visible(request.command)),
          note(request.cwd && t('runs.in-folder', { cwd: request.cwd }))),
        questions.map((question, at) => h(Field, {
          key: at, question, answer: answers[at], onChange: answer => setAnswers(answers.with(at, answer)),
        })),
        h('div', { className: 'baton-buttons' },
          request.kind === 'approval' ? button('runs.approve', { approve: true }) : button('runs.answer', { answers }),
          button('runs.deny', { approve: false })),
        h(Alert, { problem: action.problem }))
    }
  },
}) })
