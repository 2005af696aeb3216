// A job's progress, with the ways to stop waiting for it.
import { Cancelled, runJob } from "./api.js";
import { button, capital, withAttributes } from "./elements.js";
import { html } from "./shared.js";

/**
 * Run a job. If it takes more than a moment, its progress is shown in `place`.
 * With `canHurry`, the person may ask for rollouts in place of a solve.
 */
export async function waitFor(path, form, { place, label, left, canHurry = false }) {
  const stop = new AbortController();
  let hurried = false;
  const meter = withAttributes(html("progress", ""), { "aria-label": label });
  const remark = html("span", "soft clip");
  const hurry = button("Quick answer", () => {
    hurried = true;
    stop.abort();
  });
  hurry.title = "Play out sample deals (rollouts) in place of solving";
  hurry.hidden = true;
  const box = html("div", "waiting panel",
    html("div", "about", html("strong", "", label), meter, remark),
    html("div", "row", hurry, button("Cancel", () => stop.abort())));

  function show(report) {
    if (!box.isConnected) place.replaceChildren(box);
    if (report.done > 0) meter.value = report.done;
    remark.textContent = capital(report.remark);
    hurry.hidden = !canHurry || form.quick || !report.remark;
  }

  try {
    return await runJob(path, form, AbortSignal.any([left, stop.signal]), show);
  } catch (error) {
    if (!(error instanceof Cancelled && hurried)) throw error;
  } finally {
    box.remove();
  }
  return waitFor(path, { ...form, quick: true }, { place, label, left });
}
