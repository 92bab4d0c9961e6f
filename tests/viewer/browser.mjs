// Drives Chromium as a reader would, with real keys and a real mouse. It speaks the DevTools
// protocol over a pipe, so it needs no package and opens no port.
import {spawn} from 'node:child_process';
import {mkdtempSync, rmSync} from 'node:fs';
import {tmpdir} from 'node:os';
import {join} from 'node:path';
import {pathToFileURL} from 'node:url';

const FLAGS = [
  '--headless', '--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync',
  '--disable-background-networking', '--disable-component-update', '--remote-debugging-pipe',
];
const KEY_CODES = {
  Tab: 9, Enter: 13, Escape: 27, PageDown: 34, End: 35, Home: 36,
  ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40,
};
const PATIENCE_MS = 60000;

export class Browser {
  /** Exceptions in the page, and requests for anything but a file. */
  faults = [];
  #waiting = new Map();
  #lastId = 0;
  #log = '';

  static async start() {
    const browser = new Browser();
    const {targetId} = await browser.send('Target.createTarget', {url: 'about:blank'});
    browser.session =
      (await browser.send('Target.attachToTarget', {targetId, flatten: true})).sessionId;
    for (const domain of ['Page', 'Runtime', 'Network']) await browser.send(`${domain}.enable`);
    await browser.send('Emulation.setFocusEmulationEnabled', {enabled: true});
    return browser;
  }

  constructor() {
    this.folder = mkdtempSync(join(tmpdir(), 'browser.'));
    const asRoot = process.getuid() === 0 ? ['--no-sandbox'] : [];
    this.process = spawn('chromium', [...FLAGS, ...asRoot, `--user-data-dir=${this.folder}`],
      {stdio: ['ignore', 'ignore', 'pipe', 'pipe', 'pipe']});
    this.process.stderr.on('data', text => (this.#log += text));
    this.process.stdio[3].on('error', () => {}); // `ended` reports why.
    let rest = '';
    this.process.stdio[4].setEncoding('utf8').on('data', text => {
      const messages = (rest + text).split('\0');
      rest = messages.pop();
      for (const message of messages) this.#receive(JSON.parse(message));
    });
    this.ended = new Promise(resolve => this.process.on('close', resolve)).then(() => {
      rmSync(this.folder, {recursive: true, force: true, maxRetries: 5});
      for (const {reject} of this.#waiting.values()) reject(new Error(`it ended: ${this.#log}`));
    });
  }

  async close() {
    this.session = undefined;
    this.send('Browser.close').catch(() => {});
    await this.ended;
  }

  send(method, params = {}) {
    const id = ++this.#lastId;
    this.process.stdio[3].write(
      `${JSON.stringify({id, method, params, sessionId: this.session})}\0`);
    return new Promise((resolve, reject) => this.#waiting.set(id, {resolve, reject}));
  }

  /** Opens a local file afresh. `path` may end with a #part. */
  async open(path, {width = 1400, height = 800, scheme = 'light', ready = 'nav'} = {}) {
    const [file, hash] = path.split('#');
    await this.resize(width, height);
    await this.send('Emulation.setEmulatedMedia',
      {features: [{name: 'prefers-color-scheme', value: scheme}]});
    // A query of its own makes it a new document, and not a move within the last one.
    const query = `?${this.#lastId}`;
    const url = pathToFileURL(file) + query + (hash ? `#${hash}` : '');
    const {errorText} = await this.send('Page.navigate', {url});
    if (errorText) throw new Error(`${file}: ${errorText}`);
    await this.until((search, selector) => location.search === search &&
      document.readyState === 'complete' && document.querySelector(selector) !== null,
        query, ready);
    await this.settle();
  }

  resize(width, height) {
    return this.send('Emulation.setDeviceMetricsOverride',
      {width, height, deviceScaleFactor: 1, mobile: false});
  }

  /** Runs a function in the page. */
  async run(action, ...values) {
    const {result, exceptionDetails} = await this.send('Runtime.evaluate', {
      expression: `(${action})(...${JSON.stringify(values)})`,
      awaitPromise: true, returnByValue: true,
    });
    if (exceptionDetails) throw new Error(exceptionDetails.exception.description);
    return result.value;
  }

  async until(condition, ...values) {
    for (const end = Date.now() + PATIENCE_MS; !await this.run(condition, ...values);) {
      if (this.faults.length > 0) throw new Error(this.faults.splice(0).join('\n'));
      if (Date.now() > end) throw new Error(`it never held: ${condition}`);
      await new Promise(resolve => setTimeout(resolve, 10));
    }
  }

  /** Waits until the page has been drawn. */
  settle() {
    return this.run(() => new Promise(done => requestAnimationFrame(() => setTimeout(done))));
  }

  async press(...keys) {
    for (const key of keys) {
      const text = key === 'Enter' ? '\r' : key.length === 1 ? key : undefined;
      const event = {key, windowsVirtualKeyCode: KEY_CODES[key]};
      await this.send('Input.dispatchKeyEvent', {type: 'keyDown', text, ...event});
      await this.send('Input.dispatchKeyEvent', {type: 'keyUp', ...event});
    }
    await this.settle();
  }

  mouse(type, {x, y}, clickCount = 1) {
    const button = type === 'mouseMoved' ? 'none' : 'left';
    return this.send('Input.dispatchMouseEvent', {type, x, y, button, clickCount});
  }

  async clickAt(point, clicks = 1) {
    for (let count = 1; count <= clicks; count++) {
      await this.mouse('mousePressed', point, count);
      await this.mouse('mouseReleased', point, count);
    }
    await this.settle();
  }

  /** Clicks the first match of the selector whose text begins so. */
  async click(selector, text = '') {
    await this.clickAt(await this.run((wanted, start) => {
      const element = [...document.querySelectorAll(wanted)]
        .find(each => each.textContent.startsWith(start));
      if (!element) throw new Error(`no ${wanted} begins with "${start}"`);
      element.scrollIntoView({block: 'nearest', inline: 'nearest'});
      const {x, y, width, height} = element.getBoundingClientRect();
      return {x: x + Math.min(width / 2, 30), y: y + height / 2};
    }, selector, text));
  }

  /** `step` is -1 for Back, and 1 for Forward. */
  async history(step) {
    await this.run(by => new Promise(done => {
      addEventListener('popstate', () => done(), {once: true});
      history.go(by);
    }), step);
    await this.settle();
  }

  texts(selector) {
    return this.run(wanted => [...document.querySelectorAll(wanted)].map(e => e.textContent),
      selector);
  }

  /** Notes the text that pages draw on a canvas, for `labels`. */
  watchCanvases() {
    const watch = () => {
      const drawing = CanvasRenderingContext2D.prototype;
      const {fillText, scale} = drawing;
      // A page scales the canvas once each time that it paints it.
      drawing.scale = function (...factors) {
        window.labels = [];
        scale.apply(this, factors);
      };
      drawing.fillText = function (text, x, y) {
        const {left, top} = this.canvas.getBoundingClientRect();
        const at = this.getTransform().transformPoint({x, y});
        const fill = [...this.getImageData(at.x, at.y, 1, 1).data];
        window.labels.push({text, fill, x: left + at.x, y: top + at.y, size: parseInt(this.font)});
        fillText.call(this, text, x, y);
      };
    };
    return this.send('Page.addScriptToEvaluateOnNewDocument', {source: `(${watch})()`});
  }

  labels() {
    return this.run(() => window.labels);
  }

  async screenshot() {
    return Buffer.from((await this.send('Page.captureScreenshot')).data, 'base64');
  }

  #receive({id, result, error, method, params}) {
    const waiting = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (error) waiting.reject(new Error(error.message));
    else waiting?.resolve(result);
    if (method === 'Runtime.exceptionThrown') {
      const {exception, text} = params.exceptionDetails;
      this.faults.push(exception?.description ?? text);
    }
    if (method === 'Network.requestWillBeSent' && !/^(file|data):/.test(params.request.url)) {
      this.faults.push(`the page asks for ${params.request.url}`);
    }
  }
}
