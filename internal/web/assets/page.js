// The pages are whole without this script, which only keeps them current.
//
// A page opts in with <main data-live>. It is then fetched again every 20 seconds, or every N with data-live="N", and changed in place.
// Give an id to any element that comes and goes.
// A page that must not change while it is read, such as one that asks before it acts, has <main data-snapshot> and says when it has grown old.
"use strict";

const usualSeconds = 20;
const snapshotLife = 5 * 60_000;
const main = document.querySelector("main");
let readAt = Date.now();
let timer, lastAsked = 0;

// The countdowns start from the server's figures, so a wrong clock here does no harm.
function tick() {
  const age = Date.now() - readAt;
  for (const countdown of document.querySelectorAll("[data-seconds]")) {
    const left = Math.max(0, countdown.dataset.seconds - Math.floor(age / 1000));
    const two = (n) => String(Math.floor(n) % 60).padStart(2, "0");
    const text = left < 600 ? `${Math.floor(left / 60)}m ${two(left)}s` : `${Math.floor(left / 3600)}h ${two(left / 60)}m`;
    if (countdown.textContent !== text) countdown.textContent = text;
  }
  if (main?.hasAttribute("data-snapshot") && age > snapshotLife) warn("old");
}

// warn shows the banner with this id and hides the others. With no id it hides them all.
function warn(id) {
  for (const banner of document.querySelectorAll(".stale")) banner.hidden = banner.id !== id;
}

// A link is known by where it leads, so that one which has the focus never comes to lead elsewhere.
function keyOf(node) {
  if (!(node instanceof Element)) return "";
  return node.getAttribute("id") ?? node.getAttribute("href") ?? node.getAttribute("name") ?? "";
}

// counterpart finds the node, at or after the given one, that should become the fresh node.
function counterpart(node, fresh) {
  for (const key = keyOf(fresh); node; node = node.nextSibling) {
    if (node.nodeName === fresh.nodeName && keyOf(node) === key) return node;
    if (!key && (keyOf(node) || !(fresh instanceof Element))) break;
  }
  return null;
}

// update changes only what differs, which keeps the focus, the selection, the scroll position and whatever has been typed.
function update(node, fresh) {
  if (!(node instanceof Element)) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const wanted = new Set([...fresh.childNodes].map(keyOf));
  for (const child of [...node.childNodes]) {
    if (keyOf(child) && !wanted.has(keyOf(child))) child.remove();
  }
  let next = node.firstChild;
  const removeUpTo = (end) => {
    while (next !== end) {
      const gone = next;
      next = next.nextSibling;
      gone.remove();
    }
  };
  for (const child of [...fresh.childNodes]) {
    const kept = counterpart(next, child);
    if (kept) {
      removeUpTo(kept);
      next = kept.nextSibling;
      update(kept, child);
    } else {
      node.insertBefore(child, next);
    }
  }
  removeUpTo(null);
}

// show puts a fresh page in place of this one. An element that moved was made anew, so it is given the focus again.
function show(page) {
  const focused = document.activeElement;
  update(main, page.querySelector("main"));
  update(document.getElementById("fault"), page.getElementById("fault"));
  if (focused && !focused.isConnected && keyOf(focused)) {
    [...main.querySelectorAll(focused.localName)].find((each) => keyOf(each) === keyOf(focused))?.focus({ preventScroll: true });
  }
  document.title = page.title;
  readAt = Date.now();
  tick();
}

async function refresh() {
  const asked = ++lastAsked;
  // Not location.href, which may hold a password, and which fetch would then refuse.
  const here = location.origin + location.pathname + location.search;
  let page, fault = "stale";
  try {
    const reply = await fetch(here, {
      headers: { "X-Requested-With": "fetch" }, redirect: "manual", signal: AbortSignal.timeout(usualSeconds * 1000),
    });
    // A proxy that signs people in answers with a redirect.
    if (reply.status === 401 || reply.type === "opaqueredirect") fault = "signed-out";
    else page = new DOMParser().parseFromString(await reply.text(), "text/html");
  } catch {
    // The banner says that there was no answer.
  }
  if (asked !== lastAsked) return;
  // A proxy's error page is not one of ours.
  if (page?.querySelector("#stale") && page.querySelector("main")) {
    show(page);
    fault = "";
  }
  warn(fault);
  // Asking again would only repeat the old password, or open the browser's own prompt over the page.
  if (fault === "signed-out") main.removeAttribute("data-live");
  schedule();
}

function schedule() {
  clearTimeout(timer);
  if (!main?.hasAttribute("data-live")) return;
  timer = setTimeout(() => (document.hidden ? schedule() : refresh()), 1000 * (Number(main.dataset.live) || usualSeconds));
}

tick();
setInterval(tick, 1000);
schedule();
const refreshIfLive = () => !document.hidden && main?.hasAttribute("data-live") && refresh();
document.addEventListener("visibilitychange", refreshIfLive);
// The back button may bring a page out of the browser's memory. A question may have been answered since, so it is asked for again.
addEventListener("pageshow", (event) => event.persisted && (main?.querySelector("form[method=post] [name=key]") ? location.reload() : refreshIfLive()));
