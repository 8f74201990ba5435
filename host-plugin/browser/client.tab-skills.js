/** The Skills tab. */

/** @import { Skill } from '../panel/types.js' */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.tab-skills.js', factory: () => ({
  create({ React, h, t, call, count, empty, loaded, note, useAction, useQuery, Row, Search, Tag, Toggle }) {
    /** @param {{ skill: Skill, sessionId: string, reload(): Promise<void> }} props */
    function SkillRow({ skill, sessionId, reload }) {
      const { name, model, user, path, locked } = skill
      const action = useAction()
      /** @param {boolean} enabled */
      const change = enabled => call('skills/switch', { sessionId, name, enabled }).finally(reload)
      return h(Row, {
        name,
        title: name,
        dim: !model && !user,
        problem: action.problem,
        tags: model ? [h(Tag, { tone: 'info' }, t('skills.model')), !user && h(Tag, null, t('skills.hidden'))] : [],
        controls: [!locked && h(Toggle, { label: name, checked: model || user, action, change })],
      },
      h('p', { className: 'baton-description', title: skill.description }, skill.description),
      note(path && h('code', null, path), locked && t('skills.locked')))
    }

    /** @param {{ sessionId: string }} props */
    function Catalog({ sessionId }) {
      const query = useQuery('skills/list', { sessionId })
      const [search, setSearch] = React.useState('')
      const words = search.toLowerCase().split(/\s+/)
      return loaded(query, ({ folder, skills }) => {
        if (skills.length === 0) return empty(t('skills.empty', { folder }))
        const found = skills.filter(({ name, description, path = '' }) =>
          words.every(word => `${name} ${description} ${path}`.toLowerCase().includes(word)))
        return h(React.Fragment, null,
          h(Search, { value: search, label: t('skills.search'), onChange: setSearch }),
          note(count('skills.count', found.length), folder),
          found.length === 0 ? empty(t('skills.unmatched')) : h('ul', { className: 'baton-cards baton-long' },
            found.map(skill => h(SkillRow, { key: skill.name, skill, sessionId, reload: query.reload }))))
      })
    }

    return ({ sessionId }) => sessionId ? h(Catalog, { sessionId }) : empty(t('no-session'))
  },
}) })
