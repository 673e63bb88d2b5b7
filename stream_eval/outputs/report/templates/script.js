// The server writes all text. This draws the charts, changes views and keeps a live page fresh.
const main = document.querySelector("main");
const all = (selector, root = main) => [...root.querySelectorAll(selector)];

const AXIS = {
  automargin: true,
  gridcolor: "#eceef2",
  zeroline: false,
  zerolinecolor: "#98a2b3",
  title: { standoff: 10, font: { size: 12 } },
};
const LAYOUT = {
  font: { family: getComputedStyle(main).fontFamily, size: 11, color: "#5b6576" },
  margin: { l: 52, r: 18, t: 14, b: 44 },
  showlegend: false,
  bargap: 0.4,
  hovermode: "x unified",
  hoverlabel: { namelength: -1, bordercolor: "#e2e5ea" },
  // On a touch screen, a drag must scroll the page.
  dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  xaxis: { ...AXIS, showgrid: false, ticks: "outside", tickcolor: "#b8bfca", linecolor: "#b8bfca" },
  yaxis: { ...AXIS, ticklabelstandoff: 4 },
};
const CONFIG = { displayModeBar: false, responsive: true };

async function loadLibrary() {
  const text = atob(document.getElementById("library").textContent);
  const packed = new Uint8Array(text.length).map((_, i) => text.charCodeAt(i));
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const script = document.createElement("script");
  script.textContent = await new Response(stream).text();
  document.head.append(script);
}

function draw(section) {
  const { x, traces, layout } = JSON.parse(section.querySelector("script").textContent);
  const shown = all(".legend button", section).map((key) => key.ariaPressed === "true");
  const data = traces.map(({ key, ...trace }) => ({ x, visible: shown[key], ...trace }));
  const styled = { ...layout, template: { layout: LAYOUT }, uirevision: "kept" };
  Plotly.react(section.querySelector(".chart"), data, styled, CONFIG);
}

const drawAll = () => all("section:has(.chart)").forEach(draw);

// Replace the view. Plotly listens to the window for each chart until it is purged.
function show(nodes) {
  const charts = all(".chart");
  main.replaceChildren(...nodes);
  charts.filter((chart) => !chart.isConnected).forEach((chart) => Plotly.purge(chart));
  drawAll();
}

// Replace the view with a newer one, keeping zoom, legends, focus and scroll positions.
function update(fresh) {
  const position = [scrollX, scrollY];
  const focusable = () => all("a, button, summary");
  const focused = focusable().indexOf(document.activeElement);
  const offsets = all(".scroll").map((table) => table.scrollLeft);
  for (const section of all("section", fresh)) {
    const old = document.getElementById(section.id);
    if (old) inherit(old, section);
  }
  show([...fresh.childNodes]);
  all(".scroll").forEach((table, i) => (table.scrollLeft = offsets[i] ?? 0));
  focusable()[focused]?.focus({ preventScroll: true });
  scrollTo(...position);
}

function inherit(old, section) {
  const chart = old.querySelector(".chart");
  if (chart) section.querySelector(".chart")?.replaceWith(chart);
  const pressed = new Map(all("button", old).map((key) => [key.textContent, key.ariaPressed]));
  for (const key of all("button", section)) {
    key.ariaPressed = pressed.get(key.textContent) ?? key.ariaPressed;
  }
  for (const details of all("details", section)) details.open = old.querySelector("details")?.open;
}

// A file holds its other views as templates, and the address's fragment picks one.
function browseFile() {
  const opening = main.cloneNode(true);
  const views = new Map(all("template", document).map((view) => [view.dataset.address, view.content]));
  const open = () => show([...(views.get(location.hash) ?? opening).cloneNode(true).childNodes]);
  document.getElementById("pick")?.addEventListener("change", ({ target }) => {
    location.hash = target.value;
    target.selectedIndex = 0;
  });
  addEventListener("hashchange", () => {
    open();
    scrollTo(0, 0);
  });
  open();
}

// A live page asks the server for the view that the address names, again and again.
function followServer() {
  const [pulse, offline, find] = ["pulse", "offline", "find"].map((id) => document.getElementById(id));
  let [showing, updated, timer, latest] = [location.search, new Date(), null, 0];

  async function fetchView() {
    const address = new URL(location);
    address.searchParams.set("refresh", "1");
    const reply = await fetch(address, { cache: "no-store", signal: AbortSignal.timeout(30_000) });
    if (!reply.ok) return null;
    return new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  }

  async function refresh() {
    clearTimeout(timer);
    const [turn, started, moved] = [++latest, performance.now(), showing !== location.search];
    if (!moved && (document.hidden || String(getSelection()))) {
      say("Paused", true);
      timer = setTimeout(refresh, 500);
      return;
    }
    const fresh = await fetchView().catch(() => null);
    if (turn !== latest) return;
    // A slow server is asked less often, so that a page costs it about a tenth of its time.
    timer = setTimeout(refresh, Math.min(Math.max(3000, 10 * (performance.now() - started)), 60_000));
    if (fresh && moved) {
      show([...fresh.childNodes]);
      scrollTo(0, 0);
    } else if (fresh && !String(getSelection())) update(fresh);
    if (fresh) [showing, updated] = [location.search, new Date()];
    offline.hidden = Boolean(fresh);
    offline.querySelector("time").textContent = updated.toLocaleString();
    say(fresh ? "Live" : "Offline", !fresh);
  }

  function say(state, stopped) {
    pulse.textContent = state;
    pulse.title = `Updated ${updated.toLocaleTimeString()}`;
    pulse.classList.toggle("stopped", stopped);
  }

  function go(address) {
    history.pushState(null, "", address);
    refresh();
  }

  main.addEventListener("click", (event) => {
    const link = event.target.closest("a");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(link.href);
  });
  find.addEventListener("submit", (event) => {
    event.preventDefault();
    const address = new URL(location);
    address.searchParams.set("series", find.series.value);
    find.reset();
    go(address);
  });
  addEventListener("popstate", refresh);
  timer = setTimeout(refresh, 3000);
  drawAll();
}

main.addEventListener("click", (event) => {
  const key = event.target.closest(".legend button");
  if (!key) return;
  key.ariaPressed = key.ariaPressed !== "true";
  draw(key.closest("section"));
});

await loadLibrary();
if ("live" in document.body.dataset) followServer();
else browseFile();
