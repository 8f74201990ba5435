/** Every word that the browser half shows, in English and Chinese. */

window.__ModuleLoader__.load({ id: 'dsh-baton-host', chunk: 'client.words.js', factory() {
  /** @type {Record<string, [string, string]>} */
  const words = {
    language: ['en', 'zh-CN'],
    caption: ['Sent by {sender}', '由 {sender} 发送'],
    title: ['Harness', 'Harness'],
    intro: [
      'See and change what an agent will get, and what was delegated.',
      '查看和调整智能体将获得的内容，以及已委派的任务',
    ],
    loading: ['Loading', '加载中'],
    retry: ['Retry', '重试'],
    cancel: ['Cancel', '取消'],
    switching: ['Switching…', '切换中…'],
    reveal: ['Reveal', '显示原文'],
    conceal: ['Mask', '隐藏'],
    'no-session': [
      'Open a session first: this tab depends on its folder and preset.',
      '请先打开一个会话：此页内容取决于会话的文件夹和预设。',
    ],

    mcp: ['MCP', 'MCP'],
    'mcp.empty': [
      'No MCP servers. Add a @deepseek-ai/dsh-mcp-client row to the profile’s cordis.patch.yml.',
      '没有 MCP 服务器。可在配置的 cordis.patch.yml 中添加 @deepseek-ai/dsh-mcp-client 条目。',
    ],
    'mcp.off': ['Off', '已关闭'],
    'mcp.starting': ['Starting', '启动中'],
    'mcp.connected': ['Connected', '已连接'],
    'mcp.retrying': ['Retrying', '重试中'],
    'mcp.unreachable': ['Not answering', '无响应'],
    'mcp.waiting': ['Needs a sign-in or key', '需要登录或凭据'],
    'mcp.failed': ['Failed', '失败'],
    'mcp.unknown': ['Unknown', '未知'],
    'mcp.env': ['Environment: {keys}', '环境变量：{keys}'],
    'mcp.headers': ['Headers: {keys}', '请求头：{keys}'],
    'mcp.tools': ['{n} tools', '{n} 个工具'],
    'mcp.tools.one': ['1 tool', '1 个工具'],
    'mcp.probe': ['Probe', '探测'],
    'mcp.probing': ['Probing…', '探测中…'],
    'mcp.answered': ['{server} answered in {ms} ms with {tools}', '{server} 在 {ms} 毫秒内响应，提供 {tools}'],
    'mcp.locked.preset': ['No switch: it is part of the preset “{preset}”', '无开关：它属于预设“{preset}”'],
    'mcp.locked.plugin': ['No switch: a plugin provides it', '无开关：它由插件提供'],
    'mcp.locked.overlay': [
      'No switch: it is set by --patch or the home patch file',
      '无开关：它由 --patch 或主目录的补丁文件设定',
    ],
    'mcp.locked.unaddressable': [
      'No switch: the plugin manager cannot address it; give its row a unique id',
      '无开关：插件管理器无法定位它，请为该条目设置唯一的 id',
    ],

    skills: ['Skills', '技能'],
    'skills.empty': [
      'No skills for {folder}. Add one as .agents/skills/<name>/SKILL.md.',
      '{folder} 没有可用技能。可添加 .agents/skills/<名称>/SKILL.md。',
    ],
    'skills.search': ['Search skills', '搜索技能'],
    'skills.unmatched': ['No skill matches.', '没有匹配的技能。'],
    'skills.count': ['{n} skills', '{n} 个技能'],
    'skills.count.one': ['1 skill', '1 个技能'],
    'skills.model': ['Model may invoke', '模型可调用'],
    'skills.hidden': ['Not in the / menu', '不在 / 菜单中'],
    'skills.locked': ['No switch: it comes with Harness or a plugin', '无开关：它随 Harness 或插件提供'],

    hooks: ['Hooks', '钩子'],
    'hooks.empty': [
      'No hook bridge is mounted, and Claude Code and Codex have no hooks in the usual places.',
      '未挂载钩子桥接插件，Claude Code 和 Codex 的常用位置也没有钩子。',
    ],
    'hooks.none': ['This file has no hooks.', '此文件没有钩子。'],
    'hooks.matcher': ['Matcher', '匹配条件'],
    'hooks.active': ['Mounted', '已挂载'],
    'hooks.active.note': [
      'A switch edits this file, so it also affects any other program that reads it.',
      '开关会修改此文件，因此也会影响读取它的其他程序。',
    ],
    'hooks.stale': ['Changed since loaded', '加载后已修改'],
    'hooks.stale.note': [
      'The bridge still runs the hooks that this file had when it started.',
      '桥接插件仍在运行其启动时此文件中的钩子。',
    ],
    'hooks.reload': ['Reload', '重新加载'],
    'hooks.stalled': ['Bridge not running', '桥接未运行'],
    'hooks.stalled.note': [
      'Its bridge is mounted but has not started, so Harness runs none of these.',
      '桥接插件已挂载但未启动，Harness 不会运行这些钩子。',
    ],
    'hooks.off': ['Bridge off', '桥接已关闭'],
    'hooks.off.note': [
      'Read-only. Its bridge is switched off, or does not support this version of Harness.',
      '只读。桥接插件已关闭，或不支持此版本的 Harness。',
    ],
    'hooks.unmounted': ['Not mounted', '未挂载'],
    'hooks.unmounted.note': [
      'Read-only. No bridge reads this file, so Harness runs none of these.',
      '只读。没有桥接插件读取此文件，Harness 不会运行这些钩子。',
    ],
    'hooks.locked.event': ['The bridge skips this event', '桥接插件会跳过此事件'],
    'hooks.locked.type': ['The bridge runs only commands', '桥接插件只运行命令类钩子'],
    'hooks.locked.async': ['The bridge skips async hooks', '桥接插件会跳过异步钩子'],
    'hooks.locked.args': [
      'No switch: edit the file to change a hook that has “args”',
      '无开关：带有“args”的钩子请直接编辑文件',
    ],

    instructions: ['AGENTS.md', 'AGENTS.md'],
    'instructions.no-loader': ['The preset “{preset}” loads no instruction files.', '预设“{preset}”不加载指令文件。'],
    'instructions.scope': [
      'What a new session in {folder} gets under the preset “{preset}”, broadest first.',
      '{folder} 中的新会话在预设“{preset}”下获得的指令，范围由大到小。',
    ],
    'instructions.budget': ['Budget', '预算'],
    'instructions.split': ['Half for the home files, half for the project', '主目录文件和项目各占一半'],
    'instructions.bytes': ['{n} B', '{n} 字节'],
    'instructions.preview': ['The exact text', '完整注入文本'],
    'instructions.nothing': ['Nothing will be injected.', '不会注入任何内容。'],
    'instructions.loaded': ['Loaded', '已加载'],
    'instructions.empty': ['Empty', '空文件'],
    'instructions.truncated': ['Truncated', '已截断'],
    'instructions.omitted': ['Omitted for budget', '因预算省略'],
    'instructions.duplicate': ['Duplicate', '重复'],
    'instructions.oversize': ['Over the size cap', '超过大小上限'],
    'instructions.unreadable': ['Unreadable', '无法读取'],
    'instructions.missing': ['Missing', '不存在'],
    'instructions.repeats': ['Same as {original}', '与 {original} 相同'],
    'instructions.edit': ['Edit', '编辑'],
    'instructions.create': ['Create', '创建'],
    'instructions.save': ['Save', '保存'],
    'instructions.on-disk': ['The file now holds this:', '文件的当前内容：'],
    'instructions.overwrite': ['Replace it with my text', '用我的文本替换'],

    runs: ['Runs', '任务'],
    'runs.empty': [
      'Nothing has been delegated yet. Tasks sent through dsh-baton appear here as they run.',
      '还没有委派任务。通过 dsh-baton 发送的任务会实时显示在这里。',
    ],
    'runs.queued': ['Queued', '排队中'],
    'runs.parked': ['Parked', '队列已暂停'],
    'runs.running': ['Running', '运行中'],
    'runs.waiting': ['Waiting', '等待中'],
    'runs.needs_input': ['Needs input', '需要输入'],
    'runs.completed': ['Completed', '已完成'],
    'runs.failed': ['Failed', '失败'],
    'runs.cancelled': ['Cancelled', '已取消'],
    'runs.interrupted': ['Interrupted', '已中断'],
    'runs.approval': ['Asks for approval', '请求批准'],
    'runs.question': ['Asks a question', '提出问题'],
    'runs.headless': ['headless', '无界面运行'],
    'runs.seconds': ['{seconds} s', '{seconds} 秒'],
    'runs.minutes': ['{minutes} min {seconds} s', '{minutes} 分 {seconds} 秒'],
    'runs.tokens': ['{n} tokens', '{n} token'],
    'runs.files': ['{n} files changed', '更改了 {n} 个文件'],
    'runs.files.one': ['1 file changed', '更改了 1 个文件'],
    'runs.unlisted': ['and {n} more', '另有 {n} 个'],
    'runs.open': ['Open', '打开'],
    'runs.more': ['Show more', '显示更多'],

    'error.failed': ['That did not work: {cause}', '操作失败：{cause}'],
    'error.offline': [
      'Harness did not answer. Check that it is running, then try again.',
      'Harness 没有响应。请确认它正在运行，然后重试。',
    ],
    'error.not-live': [
      'Live updates have stopped. If they do not resume, reopen this page.',
      '实时更新已中断。如未自动恢复，请重新打开此页。',
    ],
    'error.http': [
      'Harness answered with status {status}. Reload the window.',
      'Harness 返回状态 {status}。请重新加载窗口。',
    ],
    'error.not-json': ['The request was not JSON. Reload the window.', '请求不是 JSON。请重新加载窗口。'],
    'error.bad-request': [
      'The request had no valid “{field}”. Reload the window.',
      '请求缺少有效的“{field}”。请重新加载窗口。',
    ],
    'error.body-too-large': [
      'The request is over {limit} KiB. Shorten the text.',
      '请求超过 {limit} KiB。请缩短文本。',
    ],
    'error.no-service': [
      'This Harness has no “{name}” service. Update dsh-baton, or enable that plugin.',
      '此 Harness 没有“{name}”服务。请更新 dsh-baton 或启用相应插件。',
    ],
    'error.no-preset': [
      'The session’s preset “{name}” is not loaded. Repair it, or open another session.',
      '会话的预设“{name}”未加载。请修复它，或打开其他会话。',
    ],
    'error.gone': ['“{name}” is no longer there.', '“{name}”已不存在。'],
    'error.locked': ['“{name}” cannot be switched from here. Edit its file.', '无法在此切换“{name}”。请编辑其文件。'],
    'error.restart-required': ['Saved. Restart Harness for it to take effect.', '已保存。重启 Harness 后生效。'],
    'error.server': ['{cause}', '{cause}'],
    'error.bad-config': ['Correct its row: {cause}', '请更正其条目：{cause}'],
    'error.bad-expression': [
      'A !!js expression in its row throws {name}. Correct the row.',
      '其条目中的 !!js 表达式抛出 {name}。请更正该条目。',
    ],
    'error.left-off': [
      'The server did not answer within a minute, so it was left off. Check its command or address.',
      '服务器在一分钟内没有响应，因此仍保持关闭。请检查其命令或地址。',
    ],
    'error.probe': ['The probe failed: {cause}', '探测失败：{cause}'],
    'error.probe-timeout': [
      'The server did not finish a handshake in time. Check its command or address.',
      '服务器未能及时完成握手。请检查其命令或地址。',
    ],
    'error.changed': [
      '{path} changed after it was read, so nothing was written. Look at it, then try again.',
      '{path} 在读取后已被修改，因此未写入。请查看后重试。',
    ],
    'error.not-text': [
      '{path} is not a UTF-8 text file. Save it as UTF-8 in another editor.',
      '{path} 不是 UTF-8 文本文件。请用其他编辑器另存为 UTF-8。',
    ],
    'error.file-too-large': ['{path} is over 1 MiB. Use another editor.', '{path} 超过 1 MiB。请使用其他编辑器。'],
    'error.text-too-large': [
      'The text is over 1 MiB, so it was not saved. Shorten it.',
      '文本超过 1 MiB，未保存。请缩短文本。',
    ],
    'error.read-only': ['{path} is read-only. Change its permissions first.', '{path} 是只读文件。请先修改其权限。'],
    'error.no-file': [
      '{path} does not exist. Create it, or correct the bridge’s configPath.',
      '{path} 不存在。请创建它，或更正桥接插件的 configPath。',
    ],
    'error.no-folder': ['The folder {path} no longer exists.', '文件夹 {path} 已不存在。'],
    'error.not-candidate': ['{path} is not one of this session’s instruction files.', '{path} 不是此会话的指令文件。'],
    'error.outside': [
      '{path} leads to {target}, outside the project and the instruction homes. Use another editor.',
      '{path} 指向 {target}，位于项目和指令主目录之外。请使用其他编辑器。',
    ],
    'error.wrong-skill': [
      '{path} no longer declares the skill “{name}”, so it was left alone.',
      '{path} 已不再声明技能“{name}”，因此未作修改。',
    ],
    'error.front-matter': [
      'The front matter of {path} cannot be edited safely. Write it as one key to a line.',
      '无法安全地编辑 {path} 的元数据头。请改为每行一个键。',
    ],
    'error.bad-state': [
      '{path} is damaged or from a newer dsh-baton. Update dsh-baton, or move that file away.',
      '{path} 已损坏或来自更新版本的 dsh-baton。请更新 dsh-baton，或移走该文件。',
    ],
    'error.not-mounted': [
      'No bridge reads {path}, so it is read-only here.',
      '没有桥接插件读取 {path}，因此在这里只读。',
    ],
    'error.bad-json': [
      '{path} is not valid JSON. Correct it in an editor.',
      '{path} 不是有效的 JSON。请在编辑器中更正。',
    ],
    'error.bad-json-line': [
      '{path} is not valid JSON. Correct line {line} in an editor.',
      '{path} 不是有效的 JSON。请在编辑器中更正第 {line} 行。',
    ],
    'error.not-plain-json': [
      'The bridge reads only plain JSON. Remove any byte order mark, comments and trailing commas.',
      '桥接插件只能读取纯 JSON。请删除字节顺序标记（BOM）、注释和尾随逗号。',
    ],
  }

  /** @param {number} index */
  const column = index => Object.fromEntries(Object.entries(words).map(([key, pair]) => [key, pair[index]]))
  return { en: column(0), zh: column(1) }
} })
