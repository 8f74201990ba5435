interface Window {
  __ModuleLoader__: import('./types.js').ModuleLoader
}
