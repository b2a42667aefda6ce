// Actions, keys and the theme. Every page and action also works without this.

import { parse, refresh } from "./live.js";

const $ = selector => document.querySelector(selector);
const tray = $("#tray"), outcome = $("#outcome");
let latest = 0;

function show(text, state) {
  if (outcome.textContent !== text) outcome.textContent = text;
  tray.dataset.state = state;
  tray.hidden = false;
}

function closeTray() {
  latest++;
  tray.hidden = true;
}

function question(form, button) {
  const ticked = new FormData(form).getAll("job"), all = form.elements.matching;
  if (all?.checked && "ticked" in button.dataset) return; // the server explains
  if (all?.checked) {
    const owner = form.elements.owner?.value, whose = owner ? `those of ${owner}` : form.elements.everyone.checked ? "every owner's" : "your own";
    return `${all.parentElement.textContent.trim()}: ${button.textContent.toLowerCase()} ${whose}, where their state allows it?`;
  }
  if ("asks" in button.dataset && ticked.length) return `${button.textContent} ${ticked.length > 1 ? ticked.length + " jobs" : "job " + ticked[0]}?`;
}

// An action's outcome comes in the tray, and the page stays as it is.
document.addEventListener("submit", async event => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  const asked = question(form, event.submitter);
  if (asked && !confirm(asked)) return;
  const mine = ++latest;
  show("Working…", "running");
  try {
    let response = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form, event.submitter)) });
    for (; ;) {
      const result = (await parse(response)).querySelector("#result");
      if (mine !== latest) return;
      const state = !result || "failed" in result.dataset ? "failed" : "running" in result.dataset ? "running" : "done";
      show(result?.textContent ?? `The monitor answered ${response.status} ${response.statusText}.`, state);
      if (state === "done" && form.id === "list") form.reset();
      if (state !== "running") break;
      await new Promise(wake => setTimeout(wake, 500));
      response = await fetch(response.url);
    }
  } catch {
    show("The monitor does not answer, so the outcome is not known.", "failed");
  }
  refresh();
});

document.addEventListener("change", async ({ target }) => {
  if (target.id === "tick-all") {
    for (const box of target.form.querySelectorAll("[name=job]")) box.checked = target.checked;
  } else if (target.id === "load" && target.files.length) {
    const [file] = target.files, reader = new FileReader(); // it knows a byte order mark
    if (file.size > 4 << 20) return show(`${file.name} is larger than 4 MB, the limit for a job file.`, "failed");
    reader.onload = () => {
      target.form.elements.text.value = reader.result;
      target.form.elements.name.value = file.name;
    };
    reader.readAsText(file);
  }
});

function moveInMap(event) {
  const cells = [...event.target.parentElement.children];
  const across = cells.filter(cell => cell.offsetTop === cells[0].offsetTop).length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  if (!step) return;
  event.preventDefault();
  cells[cells.indexOf(event.target) + step]?.focus();
}

let going = false;
document.addEventListener("keydown", event => {
  if (event.key === "Escape") closeTray();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input:not([type=checkbox]), textarea, select")) return;
  if (event.target.matches(".map a")) moveInMap(event);
  if (going) $(`[data-key="${CSS.escape(event.key)}"]`)?.click();
  if (event.key === "/") {
    event.preventDefault();
    $("#search") ? $("#search").focus() : location.assign("jobs#search");
  }
  going = event.key === "g";
});

tray.querySelector("button").addEventListener("click", closeTray);

$("#theme").addEventListener("click", () => {
  const root = document.documentElement.dataset, system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.theme = root.theme && root.theme !== system ? "" : system === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.theme);
});
