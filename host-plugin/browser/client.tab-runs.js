/** The Runs tab, which leads to the view. */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.tab-runs.js', factory: () => ({
  create: ({ React, h, t, empty, Button }) => ({ showRuns }) =>
    h(React.Fragment, null, empty(t('runs.moved')), h(Button, { label: t('runs.show'), onClick: showRuns })),
}) })
