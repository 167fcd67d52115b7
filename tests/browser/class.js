// Grades a made-up class with the real executable, and opens its page in headless Chromium.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

import puppeteer from "puppeteer-core";

const GRADER = resolve(process.env.GRADER ?? fileURLToPath(new URL("../../target/debug/grader", import.meta.url)));
const CONFIGURATION = "[languages.sh]\nextensions = ['sh']\nrun = ['/bin/sh', '{dir}/{main}']\n[assignments.double]\n";

/**
 * The assignment is to double a number.
 * @param {number} cases @param {Record<string, string>} programs Shell scripts, by student.
 */
export async function openClass(cases, programs) {
  const folder = mkdtempSync(join(tmpdir(), "browser-test-"));
  /** @param {string} path @param {string} text */
  const write = (path, text) => {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  };
  write("grader.toml", CONFIGURATION);
  for (let number = 1; number <= cases; number++) {
    write(`cases/double/group/case-${number}/input.txt`, `${number}\n`);
    write(`cases/double/group/case-${number}/expected.txt`, `${number * 2}\n`);
  }
  for (const [id, program] of Object.entries(programs)) write(`class/${id}.sh`, program);
  const env = { ...process.env, XDG_CACHE_HOME: join(folder, "cache") };
  execFileSync(GRADER, ["grade", "double", "class"], { cwd: folder, env, stdio: "pipe" });

  // Chromium's own sandbox refuses to start as root, which is how CI runs.
  const args = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  const browser = await puppeteer.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args });
  const page = await browser.newPage();
  await page.setViewport({ width: 1400, height: 900 });
  const url = pathToFileURL(join(folder, "results/double/index.html")).href;
  /** @type {string[]} */
  const problems = [];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("request", (request) => request.url() === url || request.url().startsWith("data:") || problems.push(request.url()));
  const close = async () => {
    await browser.close();
    rmSync(folder, { recursive: true });
  };
  return { page, url, problems, close };
}
