// Talking to the server.
import { $ } from "./shared.js";

const SLOW_MS = 800;

/** The work was cancelled, or its screen was left. */
export class Cancelled extends Error {}

export class Refused extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

let watching = false;

/** Say that code is compiling, for as long as it is. */
export async function watchCompiling() {
  if (watching) return;
  watching = true;
  // Between two functions the compiler is idle for a moment, so one quiet answer is not the end.
  for (let quiet = 0; quiet < 3; ) {
    const status = await fetch("/api/status").then((response) => response.json()).catch(() => ({}));
    quiet = status.compiling ? 0 : quiet + 1;
    if (status.compiling) $("compiling").hidden = false;
    await new Promise((resume) => setTimeout(resume, SLOW_MS));
  }
  $("compiling").hidden = true;
  watching = false;
}

async function send(path, options) {
  const timer = setInterval(watchCompiling, SLOW_MS);
  let response;
  try {
    response = await fetch(path, options);
  } catch {
    throw new Refused("The server does not answer. Start cribbage-rl serve again; nothing is lost.", 0);
  } finally {
    clearInterval(timer);
  }
  if (response.ok) return response.json();
  const isJson = response.headers.get("content-type") === "application/json";
  throw new Refused(isJson ? (await response.json()).error : await response.text(), response.status);
}

export const get = (path) => send(path);
export const upload = (path, file) => send(path, { method: "POST", body: file });
export const post = (path, form = {}) =>
  send(path, { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(form) });

/** Start a job and wait for its result. The server holds each answer back for a moment. */
export async function runJob(path, form, signal, onProgress) {
  let report = await post(path, form);
  while (report.state === "running" && !signal.aborted) {
    watchCompiling();
    onProgress(report);
    report = await get(`/api/jobs/${report.job}`);
  }
  if (report.state === "running") await post(`/api/jobs/${report.job}/cancel`);
  if (signal.aborted || report.state === "cancelled") throw new Cancelled();
  if (report.state === "failed") throw new Refused(report.error, 400);
  return report.result;
}
