// Content that comes later, or keeps coming.

import { fill, h } from "./dom.js";
import { notice } from "./layout.js";
import { wordsFor } from "./messages.js";

export const RETRY_SECONDS = 2;
export const pause = (seconds) => new Promise((resume) => setTimeout(resume, seconds * 1000));

/** Return a function to call at each keystroke. `work` is done once the calls have paused for `seconds`. */
export function debounced(seconds, work) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(work, seconds * 1000);
  };
}

/** Do `work` from time to time for as long as `element` is on the page, or until it returns false. */
export async function poll(element, seconds, work) {
  do await pause(seconds);
  while (element.isConnected && (await work()) !== false);
}

/** Why something could not be loaded. If the cause may pass, `again` is called while this is on the page. */
export function failure(error, again) {
  const element = notice("critical", wordsFor(error), error.isPassing && " This page keeps trying.");
  if (error.isPassing) poll(element, RETRY_SECONDS, () => again().then(() => true));
  return element;
}

/** A place whose `load(make)` shows what the async `make` gives, or why it failed. The newest load wins. */
export function slot(make) {
  const element = h("div", { class: "slot" });
  let loads = 0;
  element.load = async (next) => {
    const load = ++loads;
    element.ariaBusy = "true";
    const content = await next().catch((error) => failure(error, () => element.load(next)));
    if (load === loads) fill(element, content).ariaBusy = "false";
  };
  if (make) element.load(make);
  return element;
}

/** Whether a form holds work that closing the tab would lose. */
export function warnOnLeaving(unsaved) {
  addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
}
