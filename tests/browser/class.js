// Grades a made-up class with the real executable, and opens its page in headless Chromium or Firefox.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath, pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

/** @import { Browser, KeyInput } from "puppeteer-core" */

const GRADER = resolve(process.env.GRADER ?? fileURLToPath(new URL("../../target/debug/grader", import.meta.url)));
const CONFIGURATION = "[languages.sh]\nextensions = ['sh']\nrun = ['/bin/sh', '{dir}/{main}']\n[assignments.double]\n";
export const IS_FIREFOX = process.env.TEST_BROWSER === "firefox";
export const RIGHT = "read n\necho $((n * 2))\n";

/** A course in a scratch folder. The assignment is to double a number. */
export class Course {
  folder = mkdtempSync(join(tmpdir(), "browser-test-"));
  options = { cwd: this.folder, env: { ...process.env, XDG_CACHE_HOME: join(this.folder, "cache") } };

  /** @param {number} cases @param {Record<string, string>} programs Shell scripts, by student. */
  constructor(cases, programs) {
    this.write("grader.toml", CONFIGURATION);
    for (let number = 1; number <= cases; number++) {
      this.write(`cases/double/group/case-${number}/input.txt`, `${number}\n`);
      this.write(`cases/double/group/case-${number}/expected.txt`, `${number * 2}\n`);
    }
    for (const [id, program] of Object.entries(programs)) this.write(`class/${id}.sh`, program);
  }

  /** @param {string} path @param {string} text */
  write(path, text) {
    mkdirSync(dirname(join(this.folder, path)), { recursive: true });
    writeFileSync(join(this.folder, path), text);
  }

  /** @param {string} path */
  read(path) {
    return readFileSync(join(this.folder, path), "utf8");
  }

  /** @param {string} path */
  url(path) {
    return pathToFileURL(join(this.folder, path)).href;
  }

  /** @param {string[]} words */
  run(...words) {
    execFileSync(GRADER, words, { ...this.options, stdio: "pipe" });
  }

  /** Starts `grader review`. Stopping it gives it no time to tidy up. */
  async review() {
    const server = spawn(GRADER, ["review", "double"], { ...this.options, stdio: ["ignore", "pipe", "ignore"] });
    const ended = once(server, "exit");
    const { value: address } = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
    assert.ok(address, "`grader review` printed no address");
    const stop = async () => {
      server.kill("SIGKILL");
      await ended;
    };
    return { address: String(address), stop, hang: () => server.kill("SIGSTOP"), resume: () => server.kill("SIGCONT") };
  }

  /** The scores of grades.csv, by student. */
  scores() {
    return Object.fromEntries(this.read("results/double/grades.csv").trim().split("\n").slice(1).map((row) => row.split(",", 2)));
  }

  remove() {
    rmSync(this.folder, { recursive: true });
  }
}

export function launch() {
  if (IS_FIREFOX) return puppeteer.launch({ browser: "firefox", executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr" });
  // Chromium's own sandbox refuses to start as root, which is how CI runs.
  const args = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  return puppeteer.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
}

/** `problems` gathers the tab's errors, and any request that leaves this machine. @param {Browser} browser */
export async function openTab(browser) {
  const page = await browser.newPage();
  await page.setViewport({ width: 1400, height: 900 });
  /** @type {string[]} */
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("request", (request) => /^(file:|data:|about:|http:\/\/127\.0\.0\.1:)/.test(request.url()) || problems.push(request.url()));

  /** @param {string} selector */
  const texts = (selector) => page.$$eval(selector, (elements) => elements.map((element) => element.textContent));
  /** Waits until these are the texts. @param {string} selector @param {string[]} expected */
  async function sees(selector, expected) {
    /** @param {string} selector @param {string} wanted */
    const holds = (selector, wanted) => JSON.stringify([...document.querySelectorAll(selector)].map((element) => element.textContent)) === wanted;
    const waiting = page.waitForFunction(holds, { polling: 50 }, selector, JSON.stringify(expected));
    await waiting.catch(async () => assert.deepEqual(await texts(selector), expected));
  }
  /** Presses each named key, and types anything else. @param {string[]} inputs */
  async function press(...inputs) {
    for (const input of inputs) {
      if (/^(Arrow\w+|Page\w+|Enter|Escape|Tab|Home)$/.test(input)) await page.keyboard.press(/** @type {KeyInput} */ (input));
      else await page.keyboard.type(input);
    }
  }
  /** Loads it afresh, which a change of the place alone would not. @param {string} address */
  async function visit(address) {
    await page.goto("about:blank");
    await page.goto(address);
  }
  /** Goes through the history by one entry. @param {number} step */
  const travel = (step) => page.evaluate((step) => new Promise((arrived) => (addEventListener("popstate", () => arrived(null), { once: true }), history.go(step))), step);
  return { page, problems, texts, sees, press, visit, travel };
}
