// The page is whole without this script, which only keeps it current.
"use strict";

const refreshEvery = 20_000;
let readAt = Date.now();

// The countdown starts from the server's figure, so a wrong clock here does no harm.
function tick() {
  const countdown = document.getElementById("countdown");
  if (!countdown) return;
  const left = Math.max(0, countdown.dataset.seconds - Math.floor((Date.now() - readAt) / 1000));
  const two = (n) => String(Math.floor(n) % 60).padStart(2, "0");
  countdown.textContent = `${Math.floor(left / 3600)}h ${two(left / 60)}m ${two(left)}s`;
}

async function refresh() {
  const stale = document.getElementById("stale");
  try {
    // Not location.href, which may hold a password, and which fetch would then refuse.
    const reply = await fetch(location.origin + location.pathname, { signal: AbortSignal.timeout(refreshEvery) });
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    const fresh = page.querySelector("main[data-live]");
    if (!fresh) throw new Error(reply.statusText);
    stale.hidden = true;
    if (!getSelection().isCollapsed && Date.now() - readAt < 3 * refreshEvery) return; // someone is copying a command
    for (const details of fresh.querySelectorAll("details")) {
      details.open = document.getElementById(details.id)?.open ?? details.open;
    }
    document.querySelector("main").replaceWith(fresh);
    document.title = page.title;
    readAt = Date.now();
    tick();
  } catch {
    stale.hidden = false;
  }
}

if (document.querySelector("main[data-live]")) {
  tick();
  setInterval(tick, 1000);
  setInterval(refresh, refreshEvery);
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
}
