// Keeps a page up to date by fetching it again and changing only what differs,
// so that focus, selected text, ticks and typing survive.

const interval = 2000, soon = 250;
const main = document.querySelector("main"), button = document.querySelector("#live");
let timer, latest = 0, paused = false, hurried = 0;

export const parse = async response => new DOMParser().parseFromString(await response.text(), "text/html");

function selected(node) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(node, true);
}

function update(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (fresh.data.startsWith(old.data)) old.appendData(fresh.data.slice(old.length));
    else if (!selected(old)) old.data = fresh.data;
    return;
  }
  if (old.matches("textarea, select, input:focus")) return;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);

  // A list that is in use keeps its rows where they are.
  if (old.matches("[data-list]") && (old.matches(":focus-within, :has(:checked)") || selected(old))) {
    for (const row of old.children) {
      const same = fresh.children.namedItem(row.id);
      if (same) update(row, same);
    }
  } else updateChildren(old, fresh);
}

// Children are paired by id where they have one, and otherwise in order.
function updateChildren(parent, fresh) {
  const ids = new Set([...fresh.children].map(child => child.id));
  for (const child of [...parent.children]) if (child.id && !ids.has(child.id)) child.remove();
  let next = parent.firstChild;
  const significant = node => node.nodeType === Node.ELEMENT_NODE || node.data.trim();
  for (const child of [...fresh.childNodes]) {
    let old = child.id ? parent.children.namedItem(child.id) : next;
    if (significant(child)) {
      // White space comes and goes with its neighbours, and must not displace them.
      while (next && !significant(next)) {
        const space = next;
        next = next.nextSibling;
        space.remove();
      }
      if (!child.id) old = next;
    }
    if (old?.nodeName === child.nodeName && old.id === child.id) update(old, child);
    else old = child;
    if (old === next) next = next.nextSibling;
    else parent.insertBefore(old, next);
  }
  while (next) {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  }
}

const logIsAtEnd = log => !log || log.scrollHeight - log.scrollTop - log.clientHeight < 8;
const scrollLog = () => document.querySelector("#log")?.scrollTo(0, 1e7);

function say(state) {
  button.textContent = button.dataset.state = state;
}

function schedule() {
  clearTimeout(timer);
  hurried = main.matches("[data-pending]") ? hurried + 1 : 0;
  if (!paused && !document.hidden && !main.querySelector("[data-still]")) timer = setTimeout(refresh, Math.min(hurried * soon || interval, interval));
}

export async function refresh() {
  const mine = ++latest;
  let state = "Offline";
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
    const page = await parse(response);
    if (mine !== latest) return;
    if (response.ok) {
      const follow = logIsAtEnd(document.querySelector("#log")) && getSelection().isCollapsed;
      update(main, page.querySelector("main"));
      if (follow) scrollLog();
    }
    state = response.ok ? "Live" : { 401: "Logged out", 404: "Gone" }[response.status] ?? "Failing";
  } catch {
    // The button says so, and the next try may succeed.
  }
  say(paused ? "Paused" : state);
  schedule();
}

button.addEventListener("click", () => {
  paused = !paused;
  say(paused ? "Paused" : "Live");
  paused ? schedule() : refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || paused ? schedule() : refresh());
say("Live");
scrollLog();
schedule();
