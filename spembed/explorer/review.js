// The review: one entry at a time, those that matter most first. Its place outlasts a look at another view.
const queue = { items: [], left: 0, decided: 0, passed: 0, done: [], filters: null, isBusy: false };
const NEXT_SHOWN = 5;
const KEYS = { a: "accept", r: "reject", 1: "forth", 2: "back", s: "skip", u: "undo" };
const DECISIONS = { accept: "accept", reject: "reject", forth: "one way", back: "back" };
const DONE = { accept: "Accepted", reject: "Rejected", "one way": "Accepted one way", back: "Accepted the other way", skip: "Skipped", undo: "Took back" };
const FILTERS = ["kind", "fate", "holding"];
const isTerm = (item) => item.kind === "term";
const pairName = (item) => (isTerm(item) ? item.word : `${item.word} ↔ ${item.entry}`);
const LEFT_OUT = "a stop word or a symbol, which an engine would refuse or change. Only the formats tsv and json keep such a pair.";

function consequences(item) {
  if (isTerm(item)) return [note("If you accept, it goes into the list of terms, and gets a vector in a build from that.")];
  if (!item.rules.flat().length) return [element("p", { className: "weak" }, `Accepting writes no rule: the pair has ${LEFT_OUT}`)];
  const list = (rules) => element("ul", { className: "rules", ...ofText() }, ...rules.map(([typed, added]) => element("li", {}, `${typed} → ${typed}, ${added}`)));
  const side = (rules, at) => element("div", {}, note(`Accept, or Only ${at ? "←" : "→"}, writes:`), list(rules));
  return [element("div", { className: "columns" }, ...item.rules.map(side))];
}

function card(item) {
  const counts = [item.word_count, item.entry_count].filter(Boolean).map((count) => whole(Number(count))).join(" and ");
  return [
    element("h3", { className: "pair" }, link(item.word), !isTerm(item) && " ↔ ", !isTerm(item) && link(item.entry)),
    element("p", {}, facts(item.kind, item.judge && `the judge reads them as: ${item.judge}`, counts && `${counts} uses`)),
    ...item.pieces.map((pieces) => quotation({ pieces })),
    ...consequences(item),
    note(item.decision ? `${DONE[item.decision]} earlier.` : `Undecided, it is ${item.if_undecided}.`),
  ];
}

function drawQueue() {
  const [item, ...next] = queue.items;
  const skipped = queue.passed && !queue.filters.holding ? `, ${whole(queue.passed)} of them skipped` : "";
  byId("left").textContent = `${whole(queue.left)} left${skipped}; ${whole(queue.decided)} decided.`;
  byId("next").replaceChildren(...next.slice(0, NEXT_SHOWN).map((one) => element("li", ofText(), pairName(one))));
  for (const id of Object.values(KEYS)) byId(id).ariaDisabled = id === "undo" ? !queue.done.length : !item;
  byId("forth").hidden = byId("back").hidden = queue.filters.kind === "term";
  return item ? card(item) : [element("h3", { className: "pair" }, "Nothing is left here."), note("Download the file below, or change the filters.")];
}

// After the last card, the skipped ones come round again.
function loadQueue() {
  queue.items = [];
  return filling(byId("card"), async (waiting) => {
    const fetched = () => ask("queue", { ...queue.filters, skip: queue.passed }, { waiting });
    let found = await fetched();
    if (!found.items.length && queue.passed) {
      queue.passed = 0;
      found = await fetched();
      byId("outcome").append(" That was the last, so here is another round.");
    }
    waiting("Asking");
    Object.assign(queue, found);
    return drawQueue();
  });
}

// Returns whether the decision was saved. It is not if another tab has decided the pair since.
async function save(item, decision) {
  byId("outcome").textContent = "Saving …";
  try {
    await ask("review", {}, { body: { word: item.word, entry: item.entry, kind: item.kind, decision, before: item.isDisputed ? null : item.decision } });
  } catch (fault) {
    item.isDisputed = fault.isOutdated;
    byId("outcome").textContent = `${fault.error} Nothing was saved.`;
    return false;
  }
  const change = Boolean(decision) - Boolean(item.decision);
  Object.assign(queue, { left: queue.left - change, decided: queue.decided + change });
  Object.assign(item, { decision, isDisputed: false });
  return true;
}

async function act(action) {
  const step = action === "undo" ? queue.done.at(-1) : queue.items[0] && { item: queue.items[0], before: queue.items[0].decision, isSkip: action === "skip" };
  if (!step || (["forth", "back"].includes(action) && isTerm(step.item))) return;
  const { item, before, isSkip } = step;
  if (!isSkip && !(await save(item, action === "undo" ? before : DECISIONS[action]))) return;
  if (action === "undo") queue.items = [queue.done.pop().item, ...queue.items.filter((one) => pairName(one) !== pairName(item))];
  else (queue.items.shift(), queue.done.push(step));
  if (isSkip) queue.passed = Math.max(queue.passed + (action === "undo" ? -1 : 1), 0);
  byId("outcome").textContent = `${DONE[DECISIONS[action] ?? action]} ${pairName(item)}.`;
  if (queue.items.length) byId("card").replaceChildren(...drawQueue().filter(Boolean));
  else await loadQueue();
}

// A key that is pressed while the last is being saved would decide an entry that no one has seen.
async function actOnce(action) {
  if (queue.isBusy) return;
  queue.isBusy = true;
  await act(action).finally(() => (queue.isBusy = false));
}

async function download() {
  const format = byId("format").value;
  await filling(byId("downloading"), async (waiting) => {
    await ask("queue", { kind: format === "terms" ? "term" : "" }, { waiting });
    offerFile("", `/api/download?${new URLSearchParams({ format, token })}`);
    const { pairs } = ["tsv", "json", "terms"].includes(format) ? { pairs: [] } : await ask("left-out", {});
    const names = pairs.map(([word, entry]) => pairName({ word, entry })).join("; ");
    return pairs.length ? [element("p", { className: "weak" }, `The file lacks ${names}, for ${LEFT_OUT}`)] : [];
  });
}

function listenToReview() {
  // The second click of a double click would land on a card that no one has seen.
  for (const action of Object.values(KEYS)) byId(action).onclick = (event) => event.detail > 1 || actOnce(action);
  const filtered = () => ({ review: 1, ...Object.fromEntries(FILTERS.map((id) => [id, byId(id).value.trim()])) });
  byId("filters").onchange = () => go(filtered(), { replace: true, quietly: true });
  byId("filters").onsubmit = (event) => (event.preventDefault(), byId("review-title").focus());
  byId("download").onclick = download;
  addEventListener("keydown", (event) => {
    const isTyping = event.target.tagName === "INPUT" || event.ctrlKey || event.metaKey || event.altKey;
    const action = KEYS[event.key?.toLowerCase()];
    if (!action || isTyping || byId("review-view").hidden) return;
    event.preventDefault(); // In a list of choices, the letter would pick another.
    if (!event.repeat) actOnce(action);
  });
}

async function showReview(given) {
  const filters = Object.fromEntries(FILTERS.map((id) => [id, (byId(id).value = given[id] ?? "")]));
  document.title = "Review · spembed";
  byId("review-file").textContent = model.review;
  if (JSON.stringify(filters) !== JSON.stringify(queue.filters) || !queue.items.length) {
    Object.assign(queue, { filters, passed: 0 });
    byId("format").value = filters.kind === "term" ? "terms" : byId("format").value.replace("terms", "solr");
    await loadQueue();
  }
  return byId("review-title");
}
