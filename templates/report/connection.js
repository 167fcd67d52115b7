// One request to `grader review`, which may have hung, ended or been started again since the page was loaded.
import { moveHome } from "./address.js";
import { review } from "./data.js";

/** @import { Review } from "./server.js" */

const PATIENCE_MS = 5000;
const NO_ANSWER = "`grader review` does not answer. If it has ended, start it again: this tab then goes on, and saves what is waiting.";
const SHUT_OUT = "`grader review` no longer knows this tab. Open the address that it printed. Text that was not saved is kept there as a draft.";

/** Why the last request got no answer, or nothing if it got one. */
export let silence = "";

/** The server has a new secret at each start, which src/review/gate.rs makes in the same way. @param {string} salt */
async function secretOf(salt) {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${review?.key}${salt}`));
  return [...new Uint8Array(hash, 0, 16)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** @param {string} address @param {object} [body] */
async function exchange(address, body) {
  const post = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(address, { ...post, signal: AbortSignal.timeout(PATIENCE_MS) });
  return { status: response.status, salt: response.headers.get("Grader-Salt"), text: await response.text() };
}

/** @param {string} address @param {object} [body] */
async function exchangeAcrossRestarts(address, body) {
  const answer = await exchange(address, body);
  if (!answer.salt) return answer;
  const home = `/${await secretOf(answer.salt)}/`;
  const second = await exchange(home + address, body);
  if (!second.salt) moveHome(home);
  return second;
}

/**
 * Null when there was no answer, so that nothing is known of what the server did. There is no state where it is as before.
 * @param {string} address @param {object} [body] @returns {Promise<{state?: Review, refusal?: string} | null>}
 */
export async function ask(address, body) {
  const answer = await exchangeAcrossRestarts(address, body).catch(() => null);
  silence = !answer ? NO_ANSWER : answer.salt ? SHUT_OUT : "";
  if (!answer || silence) return null;
  return answer.status >= 400 ? { refusal: answer.text } : { state: answer.text ? JSON.parse(answer.text) : undefined };
}
