/** Chromium on a world's window. */

import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { chromium } from 'playwright-core'

const QUIET = ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update']

export class Browser {
  /** Exceptions that nothing in the page caught. */
  errors = []
  #chromium

  static async open(world, options) {
    const executablePath = process.env.CHROMIUM ??
      process.env.PATH.split(delimiter).map(folder => join(folder, 'chromium')).find(existsSync)
    if (!executablePath) throw new Error('chromium is not on PATH; install it, or set CHROMIUM to its path')
    const browser = new Browser()
    browser.#chromium = await chromium.launch({ executablePath, args: QUIET })
    browser.page = await browser.#chromium.newPage({ locale: 'en-US', ...options })
    browser.page.setDefaultTimeout(60_000)
    browser.page.on('pageerror', error => browser.errors.push(error))
    await browser.page.goto(world.url)
    await browser.page.getByRole('button', { name: 'Continue' }).click()
    await browser.page.getByRole('dialog').waitFor({ state: 'hidden' })
    return browser
  }

  get settings() {
    return this.page.getByRole('dialog')
  }

  get panel() {
    return this.page.locator('#baton-panel')
  }

  /** The Runs view. */
  get view() {
    return this.page.locator('.baton-view')
  }

  /** Shows the list of runs, or the newest run that has this title. */
  async openRuns(title) {
    await this.closeSettings()
    await this.page.getByRole('button', { name: /^(Runs|任务)$/ }).click()
    await this.view.waitFor()
    const back = this.view.getByRole('button', { name: /All runs|全部任务/ })
    if (await back.isVisible()) await back.click()
    if (title) await this.view.getByRole('button', { name: title, exact: true }).first().click()
  }

  /** A row of the open tab or of the Runs view, by its exact name. */
  row(name) {
    return this.panel.or(this.view).getByRole('listitem', { name, exact: true })
  }

  /** Just after a reload Harness closes Settings once more, as it selects the last session. */
  async openSettings(section) {
    const button = this.settings.getByRole('button', { name: section, exact: true })
    for (let attempt = 1; ; attempt++) {
      if (!await this.settings.isVisible()) {
        await this.page.getByRole('button', { name: /^(Account menu|账号菜单)$/ }).click()
        await this.page.getByRole('menuitem', { name: /^(Settings|设置)/ }).click()
      }
      try {
        return await button.click({ timeout: 15_000 })
      } catch (error) {
        if (attempt === 3) throw error
      }
    }
  }

  async closeSettings() {
    if (await this.settings.isVisible()) await this.page.keyboard.press('Escape')
    await this.settings.waitFor({ state: 'hidden' })
  }

  /** Opens a tab of the Harness page afresh. */
  async openTab(name) {
    await this.closeSettings()
    await this.openSettings('Harness')
    await this.page.getByRole('tab', { name, exact: true }).click()
  }

  async switchToChinese() {
    await this.openSettings('General')
    await this.settings.getByRole('button', { name: 'English' }).click()
    await this.page.getByRole('menu').getByText('中文').click()
    await this.settings.getByText('语言', { exact: true }).waitFor()
  }

  /** Flips a row's switch, and waits until the host has answered. */
  async flip(row) {
    await row.getByRole('switch').click()
    await row.locator('.baton-toggle[aria-busy=false]').waitFor()
  }

  close() {
    return this.#chromium.close()
  }
}
