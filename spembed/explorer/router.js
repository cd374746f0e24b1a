// The one owner of the address, the history and the scroll position. What is on screen is what the address says.
const VIEWS = ["uses", "find", "parts", "review"];
const asked = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const viewOf = (given) => (embedded ? "word" : (VIEWS.find((name) => name in given) ?? "word"));
const linksTo = (href) => [...document.querySelectorAll("main a")].filter((one) => one.getAttribute("href") === href);
// `draw` shows an address and returns what should take the focus. While `isArriving`, the page is not yet where it belongs.
const router = { draw: null, visit: null, isArriving: false };

function notePlace(more = {}) {
  if (!router.isArriving) history.replaceState({ ...history.state, scroll: scrollY, ...more }, "");
}

// `quietly` leaves the focus and the scroll position alone, as while someone types. `replace` makes no step in the history.
function go(wanted, { replace = false, quietly = false, isDraft = false } = {}) {
  const target = typeof wanted === "string" ? wanted : address(wanted);
  if (replace || target === (location.hash || "#")) history.replaceState({ isDraft }, "", target);
  else (notePlace(), history.pushState({ isDraft }, "", target));
  return arrive({ quietly });
}

// What is typed makes one step in the history, however many letters it has.
const goTyping = (wanted, isDraft) => go(wanted, { replace: history.state?.isDraft, quietly: isDraft, isDraft });

async function arrive({ quietly = false } = {}) {
  const [visit, given, left] = [(router.visit = {}), asked(), history.state ?? {}];
  const view = viewOf(given);
  router.isArriving = true;
  for (const name of ["word", ...VIEWS]) byId(`${name}-view`).hidden = name !== view;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.dataset.views === view ? "page" : null;
    if (tab.ariaCurrent) tab.setAttribute("href", location.hash || "#");
  }
  const start = await router.draw(view, given, { quietly });
  const isReturn = left.scroll !== undefined;
  // Parts that are still being fetched move what lies below them.
  for (let wait = 0; isReturn && wait < 200 && visit === router.visit && isLoading(); wait++) await pause(50);
  if (visit !== router.visit) return;
  const isMoved = !router.isArriving;
  router.isArriving = false;
  if (quietly || isMoved) return;
  (linksTo(left.href)[left.place] ?? start)?.focus({ preventScroll: true });
  if (isReturn) scrollTo(0, left.scroll);
  else start?.scrollIntoView({ block: start.id === "explanation" ? "start" : "nearest" });
}

const isLoading = () => document.querySelector("section:not([hidden]) [aria-busy=true]");

function followLink(event) {
  const link = event.target.closest("a");
  const href = link?.getAttribute("href");
  if (!href?.startsWith("#") || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  router.isArriving = false;
  notePlace({ href, place: linksTo(href).indexOf(link), isDraft: false });
  go(href);
}

function startRouter(draw) {
  let noting;
  router.draw = draw;
  history.scrollRestoration = "manual";
  addEventListener("click", followLink);
  addEventListener("popstate", () => (clearTimeout(noting), arrive()));
  addEventListener("scroll", () => (clearTimeout(noting), (noting = setTimeout(notePlace, 120))));
  // Someone who scrolls or types while a view loads is not pulled away.
  for (const type of ["wheel", "touchmove", "input"]) addEventListener(type, () => (router.isArriving = false), { capture: true, passive: true });
  return arrive();
}
